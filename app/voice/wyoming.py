"""Wyoming: the mail assistant as a handle service, which Home Assistant can talk to."""

import asyncio
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from time import monotonic

from wyoming.asr import Transcript
from wyoming.event import Event
from wyoming.handle import Handled, NotHandled
from wyoming.info import Attribution, Describe, HandleModel, HandleProgram, Info
from wyoming.server import AsyncEventHandler, AsyncServer

from uptake.bus.errors import UptakeError
from uptake.mail.assistant import MailAssistant

MOST_CONVERSATIONS = 100
IDLE_S = 300.0


class MailService:
    """The mail assistant as a Wyoming service.

    Home Assistant connects anew for each turn, and names the conversation in its context.

    `begin` makes the assistant for a new conversation. Turns are taken one at a time, so the
    assistants may share a mailbox.
    """

    def __init__(self, begin: Callable[[], MailAssistant], language: str = "en") -> None:
        self._begin, self._lock = begin, asyncio.Lock()
        self._conversations: dict[str, tuple[MailAssistant, float]] = {}
        about = Attribution("Uptake", ""), True, "Reads and answers e-mail", version("uptake")
        model = HandleModel(f"mail-{language}", *about, [language])
        self.info = Info(handle=[HandleProgram("uptake-mail", *about, [model])])

    async def run(self, uri: str) -> None:
        """Serve at tcp://HOST:PORT or unix://PATH, until cancelled."""
        await AsyncServer.from_uri(uri).run(partial(_Handler, self))

    async def answer(self, transcript: Transcript) -> Handled | NotHandled:
        """Take one turn of a conversation."""
        name = str((transcript.context or {}).get("conversation_id"))
        async with self._lock:
            try:
                text, waits = await asyncio.to_thread(self._turn, name, transcript.text)
            except UptakeError as error:
                return NotHandled(str(error), transcript.context)
        return Handled(text, transcript.context, continue_conversation=waits)

    def _turn(self, name: str, text: str) -> tuple[str, bool]:
        now, known = monotonic(), self._conversations
        # A question that has been left open must not catch some later, unrelated yes.
        for other, (_, heard) in list(known.items()):
            if now - heard > IDLE_S or (name not in known and len(known) >= MOST_CONVERSATIONS):
                known.pop(other)[0].close()
        assistant = known.pop(name)[0] if name in known else self._begin()
        known[name] = assistant, now
        response = assistant.hear(text)
        if response.ended:
            known.pop(name)[0].close()
        greets = response.says[0].prompt == "greeting" and response.state == "browsing"
        return assistant.greeting.text if greets else response.text, not response.ended


class _Handler(AsyncEventHandler):
    def __init__(
        self, service: MailService, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        super().__init__(reader, writer)
        self._service = service

    async def handle_event(self, event: Event) -> bool:
        if Describe.is_type(event.type):
            await self.write_event(self._service.info.event())
        elif Transcript.is_type(event.type) and "text" in event.data:
            await self.write_event(
                (await self._service.answer(Transcript.from_event(event))).event()
            )
        return True
