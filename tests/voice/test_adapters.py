import asyncio
import runpy
from pathlib import Path

import pytest
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.tests.utils import run_test
from wyoming.client import AsyncClient
from wyoming.info import Describe, Info

import uptake
from scripts.mail.dovecot import free_port
from tests.serving import FAST, UPTAKE, process
from tests.waiting import until
from uptake.voice.pipecat import DialogueActTagger, FloorTurnStartStrategy, MailProcessor

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(name):
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def heard(text, kind=frames.TranscriptionFrame):
    return kind(text, "user", "")


@pytest.fixture(scope="module")
def recognizer():
    with uptake.Recognizer(agents=FAST) as each:
        yield each


def test_pipecat_transcripts_are_annotated_in_context(recognizer):
    sent = [
        frames.LLMContextAssistantTurnFrame("Shall I book it?", ""),
        heard("yeah", frames.InterimTranscriptionFrame),
        heard("yeah"),
        frames.LLMContextAssistantTurnFrame("It leaves at nine.", ""),
        heard("yeah"),
    ]
    down, _ = asyncio.run(
        run_test(DialogueActTagger(recognizer), frames_to_send=sent, start_timeout=30)
    )
    acts = [frame.metadata["uptake"].act for frame in down if "uptake" in frame.metadata]
    assert acts == ["accept", "accept", "backchannel"]


@pytest.mark.parametrize(
    ("speaking", "frame", "starts"),
    [
        (True, heard("yeah yeah right"), False),
        (True, frames.VADUserStartedSpeakingFrame(), False),
        (True, heard("no"), True),
        (True, heard("yeah but", frames.InterimTranscriptionFrame), True),
        (False, heard("yeah"), True),
        (False, frames.VADUserStartedSpeakingFrame(), True),
    ],
)
def test_the_pipecat_strategy(recognizer, speaking, frame, starts):
    async def started():
        strategy, events = FloorTurnStartStrategy(recognizer), []
        strategy.add_event_handler("on_user_turn_started", lambda *_: events.append(1))
        for each in [*[frames.BotStartedSpeakingFrame()] * speaking, frame]:
            await strategy.process_frame(each)
        return bool(events)

    assert asyncio.run(started()) == starts


def test_the_pipecat_example_keeps_nods_from_the_llm(capsys):
    asyncio.run(example("pipecat_floor")["main"]())
    assert capsys.readouterr().out.endswith("['stop']\n")


class Room(FrameProcessor):
    """Plays each speech, and says the user's next turn during it or after it."""

    def __init__(self, turns):
        super().__init__()
        self.turns, self.spoken = list(turns), []

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        if isinstance(frame, frames.TTSSpeakFrame):
            self.spoken.append(frame.text)
            text, early = self.turns.pop(0) if self.turns else ("", False)
            start, stop = frames.VADUserStartedSpeakingFrame(), frames.BotStoppedSpeakingFrame()
            for each in (
                frames.BotStartedSpeakingFrame(),
                *((start, stop) if early else (stop, start)),
                heard(text),
            ):
                await self.push_frame(each, FrameDirection.UPSTREAM)


def test_the_pipecat_mail_processor_takes_no_yes_that_began_before_the_question_ended():
    room = Room([("delete it", False), ("yes", True), ("yes", False), ("goodbye", False)])
    with uptake.MailAssistant() as assistant:
        pipeline = Pipeline([MailProcessor(assistant), room])
        running = run_test(pipeline, frames_to_send=[], send_end_frame=False, start_timeout=30)
        asyncio.run(asyncio.wait_for(running, 60))
    assert [text.split()[0] for text in room.spoken] == [
        "Hello.",
        "Delete",
        "Delete",
        "I",
        "Goodbye.",
    ]


def test_the_livekit_example_talks_through_nods_and_tags_the_turn(capsys):
    asyncio.run(asyncio.wait_for(example("livekit_floor")["main"](), 60))
    *before, last = capsys.readouterr().out.splitlines()
    assert [line.split(";")[0] for line in before] == ["interrupted: False"] * 3
    assert last.startswith("interrupted: True; 'yeah but i meant friday' is {'act'")


def test_wyoming_conversations_are_kept_apart_across_connections():
    uri, ask = f"tcp://127.0.0.1:{free_port()}", example("wyoming_mail")["ask"]

    async def describe():
        try:
            async with AsyncClient.from_uri(uri) as client:
                await client.write_event(Describe().event())
                return Info.from_event(await client.read_event())
        except ConnectionRefusedError:
            return None

    def say(text, conversation):
        return asyncio.run(ask(uri, text, conversation))

    with process(UPTAKE, "wyoming", "--uri", uri):
        until(lambda: asyncio.run(describe()))
        assert asyncio.run(describe()).handle[0].models[0].languages == ["en"]
        assert "10 messages" in say("hello", "a").text
        assert say("delete the one from priya", "a").continue_conversation
        assert "Trash" not in say("yes", "b").text
        assert "Trash" in say("yes", "a").text
        assert say("goodbye", "a").continue_conversation is False
