"""Pipecat: annotate transcripts, start a user's turn only when it is one, and read mail."""

import asyncio
from typing import Any

from pipecat.frames.frames import (
    BotStartedSpeakingFrame,
    BotStoppedSpeakingFrame,
    EndWorkerFrame,
    Frame,
    InterimTranscriptionFrame,
    LLMContextAssistantTurnFrame,
    StartFrame,
    TranscriptionFrame,
    TTSSpeakFrame,
    VADUserStartedSpeakingFrame,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.turns.user_start.base_user_turn_start_strategy import BaseUserTurnStartStrategy

from uptake.bus.validation import DEADLINE_MS
from uptake.bus.values import MAX_CHARACTERS
from uptake.mail.assistant import MailAssistant
from uptake.voice.listener import Listener, Recognizing, only_nods

KEY = "uptake"
"""Where a transcript's metadata has its Decision."""

_TRANSCRIPTS = (TranscriptionFrame, InterimTranscriptionFrame)


async def _follow(listener: Listener, frame: Frame) -> None:
    """Keep up with the conversation, and annotate a transcript that isn't yet."""
    if isinstance(frame, BotStartedSpeakingFrame | BotStoppedSpeakingFrame):
        listener.speaking = isinstance(frame, BotStartedSpeakingFrame)
    elif isinstance(frame, LLMContextAssistantTurnFrame):
        listener.system_said(frame.text)
    elif isinstance(frame, _TRANSCRIPTS) and KEY not in frame.metadata:
        frame.metadata[KEY] = await listener.hear(frame.text, isinstance(frame, TranscriptionFrame))


class DialogueActTagger(FrameProcessor):
    """Puts a Decision in each transcript's `metadata["uptake"]`. It goes just after the STT."""

    def __init__(
        self, recognizer: Recognizing, deadline_ms: float = DEADLINE_MS, **options: Any
    ) -> None:
        super().__init__(**options)
        self._listener = Listener(recognizer, deadline_ms)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        """Annotate a frame, and pass it on."""
        await super().process_frame(frame, direction)
        await _follow(self._listener, frame)
        await self.push_frame(frame, direction)


class FloorTurnStartStrategy(BaseUserTurnStartStrategy):
    """A strategy that starts the user's turn only on words that take the floor.

    Use it as the only start strategy. When the bot is silent, any speech starts a turn. It uses a
    DialogueActTagger's decision if there is one.
    """

    def __init__(
        self, recognizer: Recognizing, deadline_ms: float = DEADLINE_MS, **options: Any
    ) -> None:
        super().__init__(**options)
        self._listener, self._in_turn = Listener(recognizer, deadline_ms), False

    async def handle_user_turn_started(self) -> None:
        """Note that all further words belong to the turn, nods too."""
        self._in_turn = True

    async def handle_user_turn_stopped(self) -> None:
        """Note that the turn is over."""
        self._in_turn = False

    async def process_frame(self, frame: Frame) -> None:
        """Start a turn, or keep a nod out of the next one."""
        listener = self._listener
        await _follow(listener, frame)
        if self._in_turn:
            return
        if isinstance(frame, _TRANSCRIPTS) and frame.text.strip():
            if listener.speaking and only_nods(frame.metadata[KEY]):
                await self.trigger_reset_aggregation()
            else:
                await self.report_user_turn_started()
        elif isinstance(frame, VADUserStartedSpeakingFrame) and not listener.speaking:
            await self.report_user_turn_started()


class MailProcessor(FrameProcessor):
    """The mail assistant, between the STT and the TTS. It needs no LLM and no aggregator."""

    def __init__(self, assistant: MailAssistant, **options: Any) -> None:
        super().__init__(**options)
        self._assistant, self._speaking = assistant, False
        self._early = False  # the user began to speak before the bot had finished

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        """Answer final transcripts, and pass all else on."""
        await super().process_frame(frame, direction)
        if isinstance(frame, TranscriptionFrame):
            await self._answer(frame.text)
            return
        if isinstance(frame, InterimTranscriptionFrame):
            return
        await self.push_frame(frame, direction)
        if isinstance(frame, StartFrame):
            await self._say(self._assistant.greeting.text)
        elif isinstance(frame, BotStartedSpeakingFrame | BotStoppedSpeakingFrame):
            self._speaking = isinstance(frame, BotStartedSpeakingFrame)
        elif isinstance(frame, VADUserStartedSpeakingFrame):
            self._early = self._speaking

    async def _answer(self, text: str) -> None:
        early, self._early = self._early or self._speaking, False
        if not text.strip():
            return
        hear = self._assistant.hear  # in a thread, since a mail server may be slow
        response = await asyncio.to_thread(hear, text[:MAX_CHARACTERS], system_speaking=early)
        if response.text:
            if self._speaking:
                await self.broadcast_interruption()
            await self._say(response.text)
        elif not self._speaking:  # the words came early, and the bot has finished since
            await self._say(self._assistant.reminder())
        if response.ended:
            await self.push_frame(EndWorkerFrame())

    async def _say(self, text: str) -> None:
        if text:
            # From now, and not from when the sound starts, or a yes could come before its question.
            self._speaking = True
            await self.push_frame(TTSSpeakFrame(text))
