"""The workbench's page. Whatever comes from a corpus or a model is shown as text."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from nicegui import run, ui

from uptake.agents.arbiter.arbiter import POLICIES
from uptake.agents.training.examples import Progress
from uptake.agents.training.settings import Settings
from uptake.bus.errors import UptakeError
from uptake.evaluation.report import Report
from uptake.recognition.catalogue import bundled
from uptake.workbench import timeline
from uptake.workbench.session import Workbench, presets

T = TypeVar("T")

_DEADLINES = (0.2, 0.5, 1, 2, 3, 5, 10, 20, 50, 100)
_AGENTS = list(Settings().agents)
_CODE = "font: 12px monospace; white-space: pre"
_FIELD = "outlined dense"


class Page:
    """The page in one browser tab. `lock` keeps tabs from using the session at the same time."""

    def __init__(self, session: Workbench, lock: asyncio.Lock, corpus: str) -> None:
        self._session, self._lock, self._step, self._done = session, lock, "", 0.0
        ui.colors(primary="#0072b2")
        with ui.header().classes("items-baseline gap-4"):
            ui.label("Uptake workbench").classes("text-lg font-medium")
            ui.label().bind_text_from(session, "name", "Model: {}".format)
        with (
            ui.left_drawer(value=True, bordered=True)
            .props("width=400 behavior=desktop")
            .classes("gap-3")
        ):
            self._training(corpus)
        with ui.tabs().props("align=left no-caps") as tabs:
            race, rules, tree, scores = map(ui.tab, ("Race", "Rules", "Tree", "Evaluation"))
        with ui.tab_panels(tabs, value=race, animated=False).classes("w-full"):
            with ui.tab_panel(race):
                self._racing()
            self._rules, self._tree = ui.tab_panel(rules), ui.tab_panel(tree)
            with ui.tab_panel(scores):
                with ui.row().classes("items-center"):
                    self._split = ui.toggle(["val", "test"], value="val").props("no-caps")
                    ui.button("Evaluate", on_click=self._evaluate)
                self._scores = ui.column().classes("w-full")
        ui.timer(0.01, self._show_model, once=True)

    def _training(self, corpus: str) -> None:
        files = presets()
        _heading("1. Corpus")
        hint = "A file or folder. Leave it empty for simulated mail dialogues"
        self._corpus = (
            ui.input("Corpus", value=corpus).props(f'{_FIELD} hint="{hint}"').classes("w-full")
        )
        with ui.row().classes("items-center"):
            self._language = (
                ui.select(["en", "fi", "sv"], value="en", label="Language")
                .props(_FIELD)
                .classes("w-28")
            )
            self._spoken = ui.checkbox("Without case or punctuation")
        _heading("2. Features for bayes and tree")
        preset = (
            ui.select(list(files), value="default", label="Start from")
            .props(_FIELD)
            .classes("w-full")
        )
        self._features = (
            ui.textarea("Definitions", value=files["default"])
            .props(f"outlined rows=11 spellcheck=false input-style='{_CODE}'")
            .classes("w-full")
        )
        preset.on_value_change(lambda event: self._features.set_value(files[event.value]))
        _heading("3. Train")
        self._agents = (
            ui.select(_AGENTS, value=list(_AGENTS), multiple=True, label="Agents")
            .props(_FIELD)
            .classes("w-full")
        )
        ui.button("Train", on_click=self._train)
        with ui.column().classes("w-full gap-1").bind_visibility_from(self, "_step"):
            ui.label().bind_text_from(self, "_step")
            ui.linear_progress(show_value=False).bind_value_from(self, "_done")
        _heading("Models")
        self._folder = (
            ui.input("A bundled name, or a folder", autocomplete=bundled())
            .props(_FIELD)
            .classes("w-full")
        )
        with ui.row():
            ui.button("Open", on_click=self._open).props("outline")
            ui.button("Save there", on_click=self._save).props("outline")

    def _racing(self) -> None:
        field = f"{_FIELD} debounce=250"
        self._before = (
            ui.input("The system said", value="Shall I delete it?").props(field).classes("w-full")
        )
        self._text = (
            ui.input("The user says", value="well i suppose so").props(field).classes("w-full")
        )
        with ui.row().classes("w-full items-center no-wrap"):
            shown = ui.label().classes("w-36 shrink-0")
            self._deadline = ui.slider(min=0, max=len(_DEADLINES) - 1, value=7).props(
                "markers snap"
            )
            shown.bind_text_from(
                self._deadline, "value", lambda n: f"Deadline: {_DEADLINES[n]:g} ms"
            )
            self._policy = (
                ui.select(list(POLICIES), value="all", label="Policy")
                .props(_FIELD)
                .classes("w-48 shrink-0")
            )
        for control in (self._before, self._text, self._deadline, self._policy):
            control.on_value_change(self._race)
        self._timeline = ui.column().classes("w-full mt-4")

    async def _race(self) -> None:
        deadline_ms, session = _DEADLINES[self._deadline.value or 0], self._session
        said = self._before.value, self._text.value, deadline_ms, self._policy.value
        if decision := await self._work(lambda: session.race(*said)):
            with self._timeline.clear():
                timeline.draw(decision, session.recognizer.agents, deadline_ms)
                more = [
                    f"Reason: {decision.reason}.",
                    f"Candidates: {', '.join(decision.candidates)}.",
                ]
                more += [f"{name}: {value}." for name, value in decision.slots.items()]
                ui.label(" ".join(more))
                key = "Blue agrees with the decision, amber doesn't, and red is the deadline."
                ui.label(key).classes("text-gray-600")

    async def _train(self) -> None:
        session, choices = (
            self._session,
            (self._features.value, self._agents.value, self._language.value),
        )
        await self._work(lambda: session.train(self._opened_corpus(), *choices, self._steps))
        await self._show_model()

    async def _open(self) -> None:
        await self._work(lambda: self._session.open(self._folder.value))
        await self._show_model()

    async def _save(self) -> None:
        if path := await self._work(lambda: self._session.save(self._folder.value)):
            ui.notify(f"Saved in {path}")

    async def _evaluate(self) -> None:
        split = self._split.value
        if report := await self._work(
            lambda: self._session.evaluate(self._opened_corpus(), split, self._steps)
        ):
            with self._scores.clear():
                _scores(report, generated=not self._corpus.value.strip())

    async def _show_model(self) -> None:
        with self._rules.clear():
            search = ui.input("Search the rules").props(f"{_FIELD} clearable").classes("w-full")
            ui.label(
                "The first of TBL's rule lists. A later rule overrules an earlier one."
            ).classes("text-gray-600")
            table = _table(("n", "rule", "gain"), self._session.rules(), words=2)
            search.bind_value_to(table, "filter")
        with self._tree.clear():
            if branches := self._session.tree():
                ui.label("The busiest tests, with how many training utterances pass each.").classes(
                    "text-gray-600"
                )
                ui.tree(branches).props("dense").expand([branches[0]["id"]])
            else:
                ui.label("This model has no tree.")
        await self._race()

    def _opened_corpus(self) -> Any:
        return self._session.corpus(self._corpus.value, self._spoken.value, self._steps)

    def _steps(self, name: str) -> Progress:
        self._step, self._done = name, 0.0
        return lambda done: setattr(self, "_done", done)

    async def _work(self, task: Callable[[], T]) -> T | None:
        """Run something slow in a thread, and show its error if it has one."""
        async with self._lock:
            try:
                return await run.io_bound(task)
            except UptakeError as error:
                ui.notify(
                    str(error), type="negative", multi_line=True, close_button=True, timeout=20_000
                )
                return None
            finally:
                self._step = ""


def _scores(report: Report, generated: bool) -> None:
    note = " They are generated, and say little about real speech." * generated
    ui.label(f"{report.n:,} utterances in {report.dialogues:,} dialogues.{note}").classes(
        "text-gray-600"
    )
    names = ("line-up", "accuracy", "95% interval", "macro-F1", "calibration error")
    rows = [
        (
            name,
            f"{s.accuracy:.1%}",
            "{:.1%} to {:.1%}".format(*s.interval),
            f"{s.macro_f1:.1%}",
            "" if s.ece is None else f"{s.ece:.3f}",
        )
        for name, s in {"together": report, **report.agents}.items()
    ]
    _table(names, [dict(zip(names, row, strict=True)) for row in rows])
    names = ("act", "utterances", "precision", "recall", "F1")
    acts = [
        (act, s.n, *map("{:.1%}".format, (s.precision, s.recall, s.f1)))
        for act, s in report.acts.items()
    ]
    _table(names, [dict(zip(names, row, strict=True)) for row in acts])


def _table(names: Sequence[str], rows: list[dict[str, object]], words: int = 1) -> ui.table:
    columns = [
        {"name": name, "label": name, "field": name, "align": "left" if place < words else "right"}
        for place, name in enumerate(names)
    ]
    table = ui.table(
        columns=columns, rows=rows, row_key=names[0], pagination=20 if len(rows) > 20 else None
    )
    return table.props("dense flat bordered wrap-cells").classes("w-full")


def _heading(text: str) -> None:
    ui.label(text).classes("font-medium text-primary mt-1")
