"""LiveKit Agents: keep talking through nods, and tag each of the user's turns."""

from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from livekit import rtc
from livekit.agents import Agent, ModelSettings, llm, stt

from uptake.bus.validation import DEADLINE_MS
from uptake.bus.values import Decision
from uptake.voice.listener import Listener, Recognizing, only_nods

TURN_HANDLING: Any = {"interruption": {"mode": "vad", "min_words": 1}}
"""For AgentSession. An interruption then needs a word, and the filter withholds those of a nod."""

_TRANSCRIPTS = (
    stt.SpeechEventType.INTERIM_TRANSCRIPT,
    stt.SpeechEventType.PREFLIGHT_TRANSCRIPT,
    stt.SpeechEventType.FINAL_TRANSCRIPT,
)


class UptakeAgent(Agent):
    """A LiveKit Agent that talks on through nods. Use it as it is, or as a base for yours.

    `decision` is the Decision on the user's latest turn.
    """

    def __init__(
        self, recognizer: Recognizing, *, deadline_ms: float = DEADLINE_MS, **options: Any
    ) -> None:
        super().__init__(**options)
        self._listener = Listener(recognizer, deadline_ms)
        self._interrupting = False
        self.decision: Decision | None = None

    async def stt_node(
        self, audio: AsyncIterable[rtc.AudioFrame], model_settings: ModelSettings
    ) -> AsyncIterator[stt.SpeechEvent]:
        """Pass the transcripts on, except for nods while the agent talks."""
        async for event in Agent.default.stt_node(self, audio, model_settings):
            if event.type not in _TRANSCRIPTS or not await self._withholds(event):
                yield event

    async def on_user_turn_completed(
        self, turn_ctx: llm.ChatContext, new_message: llm.ChatMessage
    ) -> None:
        """Tag the turn, in `decision` and in the message's `extra["uptake"]`."""
        self._catch_up(turn_ctx)
        self._listener.speaking = False
        decision = self.decision = await self._listener.hear(new_message.text_content or "", True)
        if decision:
            shown = ("act", "confidence", "takes_floor", "expects_reply")
            new_message.extra["uptake"] = {name: getattr(decision, name) for name in shown}

    async def _withholds(self, event: stt.SpeechEvent) -> bool:
        final = event.type == stt.SpeechEventType.FINAL_TRANSCRIPT
        text = event.alternatives[0].text if event.alternatives else ""
        self._listener.speaking = self.session.agent_state == "speaking"
        nods = False
        # Once an interim transcript has gone through, its final one must follow, whatever it says.
        if self._listener.speaking and text and not self._interrupting:
            nods = only_nods(await self._listener.hear(text, False))
        self._interrupting = not final and (self._interrupting or bool(text and not nods))
        return nods

    def _catch_up(self, context: llm.ChatContext) -> None:
        for item in reversed(context.items):
            if isinstance(item, llm.ChatMessage):
                if item.role == "assistant":
                    self._listener.system_said(item.text_content or "")
                return
