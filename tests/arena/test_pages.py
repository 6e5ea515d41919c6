"""Both pages in headless Chromium, with a corpus whose words and acts are markup and formulas."""

import csv
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import uptake
from tests.conftest import toy_rows, write_rows
from tests.serving import UPTAKE, process

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium isn't installed")

MARKUP = "<img src=x onerror=alert(1)>$^$"
expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    rows = [
        row | {"text": f"={MARKUP} {row['text']}", "act": MARKUP} if row["act"] == "order" else row
        for row in toy_rows(40)
    ]
    return write_rows(tmp_path_factory.mktemp("pages") / "<b>corpus.jsonl", rows)


@pytest.fixture
def page():
    """A page that may reach nothing but files and loopback, and must raise no alert or error."""
    with sync_playwright() as playwright:
        browser, faults = playwright.chromium.launch(executable_path=CHROMIUM), []
        page = browser.new_page()
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", faults.append)
        page.route(
            lambda url: not url.startswith(("file:", "data:", "http://127.0.0.1")),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        yield page
        assert page.locator("img[src=x]").count() == 0
        assert faults == []
        browser.close()


def test_the_report(page, corpus, tmp_path):
    (tmp_path / "mine.py").write_text("def _asks(utterance, history):\n    return {'ask': 1}")
    agents = ["tbl", "linear", f"{tmp_path / 'mine.py'}:_asks"]
    uptake.hold_arena(
        uptake.Corpus(corpus),
        tmp_path / "out",
        agents=agents,
        deadlines_ms=[1000],
        policies=["all"],
    )
    page.goto((tmp_path / "out/report.html").as_uri())
    expect(page.locator("h1")).to_contain_text("<b>corpus.jsonl")
    expect(page.locator("h2").first).to_have_text("Which line-up to use")
    expect(page.get_by_text(f"={MARKUP} Open the").first).to_be_visible()
    assert page.locator("img").evaluate_all("all => all.map(i => i.naturalWidth > 0)") == [True] * 3
    cells = [
        cell
        for row in csv.reader((tmp_path / "out/disagreements.csv").open(encoding="utf-8"))
        for cell in row
    ]
    assert any(cell.startswith("'=<img") for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)


def test_the_workbench(page, corpus, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # or NiceGUI would take this for one of its own tests
    with process(UPTAKE, "workbench", corpus, "--no-browser", "--model", "mail-en") as server:
        link = server.stdout.readline().strip()
        assert page.goto(link.partition("?")[0]).status == 403
        page.goto(link)
        page.get_by_label("The user says").fill("read the one from anna")
        expect(page.get_by_text("sender: anna")).to_be_visible()

        page.get_by_label("Definitions").fill('[[feature]]\nname = "verb"\npattern = "(x"')
        page.get_by_role("button", name="Train").click()
        expect(page.get_by_text("bad pattern")).to_be_visible()
        page.get_by_label("Definitions").fill(
            "[[feature]]\nname = \"opener\"\npattern = '^1\\t(\\S+)'"
        )
        page.get_by_role("button", name="Train").click()
        expect(page.get_by_text("trained on <b>corpus.jsonl")).to_be_visible()

        page.get_by_label("The user says").fill(f"={MARKUP} Open the door.")
        expect(page.get_by_text(f"{MARKUP}, ").first).to_be_visible()
        page.locator(".q-slider").click(position={"x": 1, "y": 10})
        expect(page.get_by_text("Deadline: 0.2 ms")).to_be_visible()
        expect(page.get_by_text("no time to ask").first).to_be_visible()
        for tab, text in (("Rules", f": {MARKUP}"), ("Tree", "its opener is")):
            page.get_by_role("tab", name=tab).click()
            expect(page.get_by_text(text).first).to_be_visible()
        page.get_by_role("tab", name="Evaluation").click()
        page.get_by_role("button", name="Evaluate").click()
        expect(page.get_by_role("cell", name="together")).to_be_visible()

        page.get_by_label("A bundled name, or a folder").fill(str(tmp_path / "saved"))
        page.get_by_role("button", name="Save there").click()
        expect(page.get_by_text("Saved in")).to_be_visible()
        server.terminate()
        server.wait()
    assert MARKUP in uptake.BatchTagger(Path(tmp_path / "saved")).model.acts.leaves
