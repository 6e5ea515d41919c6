"""The dialogue manager: moves in, prompts out. It knows no language, recogniser or terminal.

1. A move that the open question takes goes to the flow that asked it.
2. An aside (help, a repeat, a nod, something not understood) is answered, and the question is put
   again.
3. Any other command drops the flow and starts its own. One in doubt is first asked about.
4. The later acts of a turn wait until the flow before them has ended.
"""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from uptake.grammars.language import Language
from uptake.mail.addressing import Addresser
from uptake.mail.boxes.base import INBOX, Mailbox, MailError, Outbox
from uptake.mail.browsing import Browser
from uptake.mail.changes import Changes
from uptake.mail.moves import Flow, Move, Question, Say, Unable
from uptake.mail.references import Finder
from uptake.mail.writing import Writer

_SKILLED = 4  # commands in a row that were understood


class Manager:
    """The dialogue manager of one dialogue.

    `state` names the grammar for the next turn. `skilled` asks for the short prompts.
    """

    def __init__(
        self,
        mailbox: Mailbox,
        language: Language,
        stop_words: frozenset[str],
        outbox: Outbox | None = None,
        sender: str | None = None,
        today: Callable[[], date] = date.today,
    ) -> None:
        self._mailbox = mailbox
        finder = Finder(mailbox, language, stop_words, today)
        browser = self._browser = Browser(mailbox, finder, language)
        changes = Changes(mailbox, browser)
        addresser = Addresser(finder, language.spelling)
        writer = self.writer = Writer(
            mailbox, outbox, sender, browser, changes, addresser, language
        )
        self._flows: dict[str, Callable[[Move], Flow[None]]] = {
            **dict.fromkeys(("list", "search"), browser.find),
            **dict.fromkeys(("next", "previous"), browser.step),
            **dict.fromkeys(("send", "save", "correct"), writer.resume),
            "read": browser.read,
            "continue": browser.go_on,
            "details": browser.details,
            "contact": browser.contact,
            "reply": writer.reply,
            "forward": writer.forward,
            "compose": writer.compose,
            "spell": writer.compose,
            "delete": changes.delete,
            "mark": changes.mark,
            "undo": changes.undo,
            "cancel": self._cancel,
            "goodbye": self._leave,
        }
        self._flow: Flow[None] | None = None
        self._question: Question | None = None
        self._doubted: Move | None = None
        self._waiting: deque[Move] = deque()
        self._says: list[Say] = []
        self._last: list[Say] = []
        self._streak = 0
        self.ended = False

    @property
    def state(self) -> str:
        """Name the dialogue's state."""
        state = self._question.state if self._question else "browsing"
        # The user may pass over the doubt, and answer the question before it.
        return "confirming" if self._doubted and state in ("browsing", "reading") else state

    @property
    def skilled(self) -> bool:
        """Say whether the user has lately needed no guidance."""
        return self._streak >= _SKILLED

    def open_question(self) -> list[Say]:
        """Give the question that waits for an answer, if there is one."""
        if self._doubted:
            return [Say("did_you_mean", act=self._doubted.act)]
        return [self._question.say] if self._question else []

    def open(self) -> list[Say]:
        """Greet the user. Raises MailError if the mailbox can't be read."""
        self._mailbox.arrivals()
        self._last = [say for say in self._browser.overview() if isinstance(say, Say)]
        return self._last

    def hear(self, moves: Sequence[Move]) -> list[Say]:
        """Take a turn's moves."""
        self._says = []
        if self.state in ("browsing", "reading") and moves[0].act != "repeat":
            self._announce_arrivals()
        self._take(moves[0])
        self._waiting.extend(moves[1:])
        while self._waiting and not self._doubted and (not self._question or self._question.offer):
            if self._question:
                self._says.pop()
                self._flow = self._question = None
            self._take(self._waiting.popleft())
        return self._says or [Say("ready")]

    def _take(self, move: Move) -> None:
        doubted, self._doubted, question = self._doubted, None, self._question
        if doubted and move.act == "reject":
            return self._aside(Say("try_again"), skill=-2)
        if doubted and move.act == "accept":
            move = replace(doubted, sure=True)
        elif doubted and move.act not in (*self._flows, "inform"):
            self._doubted = doubted
            return self._says.append(Say("did_you_mean", act=doubted.act))
        meant = move.slots.get("action") if move.act == "accept" else None
        if meant and question and meant != question.about:
            if move.joined and question.offer:  # "yes, and then delete it", asked about reading
                self._waiting.appendleft(Move(meant, move.text))
            else:  # "yes, delete it", asked about sending
                move = Move(meant, move.text)
        if not move.sure:
            self._doubted = move
            self._says.append(Say("did_you_mean", act=move.act))
        elif question and move.act in question.takes:
            self._run(move)
        elif move.act in self._flows or (move.act == "inform" and (move.slots or move.rest)):
            self._begin(move)
        else:
            self._answer_aside(move)
        return None

    def _begin(self, move: Move) -> None:
        if self._question:
            self._waiting.clear()
            self._says += filter(None, [self._question.dropped])
        if move.act == "inform":  # "the second one", or "and from Bob?"
            move = replace(move, act="read" if "position" in move.slots else "search")
        self._streak += 1
        self._flow = self._flows[move.act](move)
        self._run(None)

    def _run(self, answer: Move | None) -> None:
        """Run the flow up to its next question, or its end."""
        assert self._flow
        start, self._question = len(self._says), None
        try:
            step = self._flow.send(answer)  # type: ignore[arg-type]
            while isinstance(step, Say):
                self._says.append(step)
                step = next(self._flow)
            self._says.append(step.say)
            self._question = step
        except StopIteration:
            pass
        except (Unable, MailError) as error:
            self._says.append(error.say if isinstance(error, Unable) else Say(error.prompt))
            self._waiting.clear()  # "it" in the next act would mean something else
        self._last = self._says[start:] or self._last

    def _answer_aside(self, move: Move) -> None:
        if move.act == "repeat":
            self._says += self._last
        elif move.act == "help":
            self._aside(Say("help", state=self.state), skill=-self._streak)
        elif move.act in ("greeting", "thanks"):
            self._aside(Say(move.act))
        elif move.act in ("backchannel", "accept", "reject"):
            self._aside(None if self._question else Say("ready"))
        else:
            outside = move.act == "out_of_scope" and not self._question
            self._aside(Say("out_of_scope" if outside else "not_understood"), skill=-2)

    def _aside(self, say: Say | None, skill: int = 0) -> None:
        self._streak = max(min(self._streak, _SKILLED + 2) + skill, 0)
        self._says += filter(None, [say, self._question.say if self._question else None])

    def _announce_arrivals(self) -> None:
        with suppress(MailError):  # whatever the user asked for will meet the fault, and explain it
            keys = self._mailbox.arrivals()
            for message in self._mailbox.envelopes(INBOX, keys[:1]):
                self._says.append(Say("arrived", count=len(keys), message=message))

    def _cancel(self, _: Move) -> Flow[None]:
        self._waiting.clear()
        yield Say("cancelled")

    def _leave(self, move: Move) -> Flow[None]:
        if not move.exact:
            say = Say("did_you_mean", act="goodbye")
            if (
                yield Question("confirming", say, frozenset(("accept", "reject", "goodbye")))
            ).act == "reject":
                raise Unable("ready")
        yield from self.writer.leave()
        self.ended = True
        yield Say("goodbye")
