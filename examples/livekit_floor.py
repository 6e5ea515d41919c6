"""Let a LiveKit agent talk through nods. A scripted STT and a mute speaker stand in for a room."""

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Any

from livekit import rtc
from livekit.agents import DEFAULT_API_CONNECT_OPTIONS, AgentSession, llm, stt
from livekit.agents.voice import io

import uptake
from uptake.voice.livekit import TURN_HANDLING, UptakeAgent


class Assistant(UptakeAgent):
    """Your agent."""

    def __init__(self, recognizer: uptake.Recognizer) -> None:
        super().__init__(recognizer, instructions="Be brief.")
        self.turns: asyncio.Queue[llm.ChatMessage] = asyncio.Queue()

    async def on_user_turn_completed(
        self, turn_ctx: llm.ChatContext, new_message: llm.ChatMessage
    ) -> None:
        """Tag the turn, and then do with it what you like."""
        await super().on_user_turn_completed(turn_ctx, new_message)
        self.turns.put_nowait(new_message)


async def main() -> None:
    """Print the first turn that interrupts a long speech."""
    with uptake.Recognizer() as recognizer:
        handling = {**TURN_HANDLING, "turn_detection": "stt", "endpointing": {"min_delay": 0.05}}
        session = AgentSession(
            stt=(script := Script()), vad=None, turn_handling=handling, aec_warmup_duration=0
        )
        session.input.audio, session.output.audio = Silence(label="microphone"), Speaker()
        await session.start(agent := Assistant(recognizer))
        speech = session.say("The ticket comes with a number of conditions.", audio=endless())
        while session.agent_state != "speaking":
            await asyncio.sleep(0.01)
        for text in ("yeah yeah right", "makes sense", "yeah but i meant friday"):
            print(f"interrupted: {speech.interrupted}; the user says {text!r}")
            await script.say(text)
        turn = await agent.turns.get()
        print(f"interrupted: {speech.interrupted}; {turn.text_content!r} is {turn.extra['uptake']}")
        await session.aclose()


class Script(stt.STT):
    """An STT that hears what it is told to, a word at a time."""

    def __init__(self) -> None:
        super().__init__(capabilities=stt.STTCapabilities(streaming=True, interim_results=True))
        self.events: asyncio.Queue[stt.SpeechEvent] = asyncio.Queue()

    async def say(self, text: str) -> None:
        """Hear one utterance."""
        kinds, words = stt.SpeechEventType, text.split()
        heard = [(kinds.INTERIM_TRANSCRIPT, " ".join(words[:n])) for n in range(1, len(words))]
        for kind, each in [*heard, (kinds.FINAL_TRANSCRIPT, text), (kinds.END_OF_SPEECH, "")]:
            self.events.put_nowait(stt.SpeechEvent(kind, alternatives=[stt.SpeechData("en", each)]))
            await asyncio.sleep(0.1)

    def stream(self, **_: Any) -> stt.RecognizeStream:
        """Open the stream."""
        return _Stream(stt=self, conn_options=DEFAULT_API_CONNECT_OPTIONS)

    async def _recognize_impl(self, *_: Any, **__: Any) -> stt.SpeechEvent:
        raise NotImplementedError


class _Stream(stt.RecognizeStream):
    async def _run(self) -> None:
        while True:
            self._event_ch.send_nowait(await self._stt.events.get())


class Silence(io.AudioInput):
    """A microphone."""

    async def __anext__(self) -> rtc.AudioFrame:
        await asyncio.sleep(0.02)
        return rtc.AudioFrame.create(16000, 1, 320)


class Speaker(io.AudioOutput):
    """A speaker that plays until it is interrupted."""

    def __init__(self) -> None:
        super().__init__(label="speaker", capabilities=io.AudioOutputCapabilities(pause=False))

    async def capture_frame(self, frame: rtc.AudioFrame) -> None:
        """Play a frame."""
        await super().capture_frame(frame)
        self.on_playback_started(created_at=time.time())

    def flush(self) -> None:
        """End a segment."""
        super().flush()

    def clear_buffer(self) -> None:
        """Fall silent."""
        self.on_playback_finished(playback_position=0.0, interrupted=True)


async def endless() -> AsyncIterator[rtc.AudioFrame]:
    """Yield the agent's speech."""
    async for frame in Silence(label="voice"):
        yield frame


if __name__ == "__main__":
    asyncio.run(main())
