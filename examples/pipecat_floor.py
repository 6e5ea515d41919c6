"""Let a Pipecat bot talk through nods. Scripted frames stand in for a transport and an STT."""

import asyncio

from loguru import logger
from pipecat.frames.frames import BotStartedSpeakingFrame, TranscriptionFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMUserAggregator,
    LLMUserAggregatorParams,
)
from pipecat.tests.utils import SleepFrame, run_test
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies

import uptake
from uptake.voice.pipecat import DialogueActTagger, FloorTurnStartStrategy


async def main() -> None:
    """Print what reaches the LLM's context."""
    with uptake.Recognizer() as recognizer:
        strategies = UserTurnStrategies(
            start=[FloorTurnStartStrategy(recognizer)],
            stop=[SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0.05)],
        )
        context = LLMContext()
        user = LLMUserAggregator(
            context, params=LLMUserAggregatorParams(user_turn_strategies=strategies)
        )
        frames = [BotStartedSpeakingFrame()]
        for text in ("yeah yeah right", "makes sense", "stop"):
            frames += [TranscriptionFrame(text, "user", "", finalized=True), SleepFrame(0.2)]
        await run_test(
            Pipeline([DialogueActTagger(recognizer), user]), frames_to_send=frames, start_timeout=30
        )
        print([message["content"] for message in context.get_messages()])


if __name__ == "__main__":
    logger.remove()
    asyncio.run(main())
