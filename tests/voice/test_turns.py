import pytest

import uptake
from scripts.conversation import floor

TOLD, ASKED = "The next train to Leeds leaves at ten past nine.", "Do you want me to book it?"


@pytest.fixture(scope="module", params=[["tbl", "linear"], ["tbl", "linear", "neural"]], ids=len)
def recognizer(request):
    with uptake.Recognizer(agents=request.param) as each:
        yield each


def after(recognizer, prompt, text, **options):
    dialogue = recognizer.dialogue()
    if prompt:
        dialogue.add(prompt)
    return dialogue.tag(text, deadline_ms=5000, **options)


@pytest.mark.parametrize("prompt", [TOLD, None])
@pytest.mark.parametrize(
    "text", ["Makes sense", "uh-huh, thank you", "yeah yeah right", "mm-hmm", "okay", "um", ""]
)
def test_a_nod_does_not_take_the_floor(recognizer, prompt, text):
    assert after(recognizer, prompt, text, system_speaking=True).takes_floor is False


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        *(
            (p, t)
            for p in (TOLD, None)
            for t in ("Wait", "no", "yeah but I meant Friday", "okay stop", "whoa")
        ),
        *((p, t) for p in (ASKED, "do you want me to book it") for t in ("yes", "yeah", "no")),
        (ASKED, "mm-hmm"),
    ],
)
def test_an_interruption_or_an_answer_does(recognizer, prompt, text):
    assert after(recognizer, prompt, text, system_speaking=True).takes_floor is True


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tell me which room you mean.", True),
        ("which room do you mean", True),
        ("I found two lamps. Which one?", True),
        ("Please choose a room.", True),
        ("I need to know the time first.", True),
        ("The lights are on.", False),
        ("Turn left at the next junction.", False),
        ("Okay, done.", False),
    ],
)
def test_expects_reply(recognizer, text, expected):
    assert after(recognizer, None, text, speaker="system").expects_reply is expected


def test_an_interim_transcript_grows_into_an_interruption_and_only_the_last_is_kept(recognizer):
    dialogue = recognizer.dialogue()
    dialogue.add(TOLD)
    growing = ["makes", "makes sense", "yeah", "yeah but", "yeah but i meant"]
    floors = [dialogue.tag(text, final=False, deadline_ms=5000).takes_floor for text in growing]
    assert floors == [False, False, False, True, True]
    dialogue.tag("yeah but i meant friday")
    assert [turn.text for turn in dialogue.history] == [TOLD, "yeah but i meant friday"]


def test_the_threshold_is_adjustable_and_other_tag_sets_have_no_turn_decisions():
    turn = [("", uptake.Utterance("mm-hmm"))]
    assert next(uptake.BatchTagger(floor_threshold=0).tag(turn)).takes_floor
    assert next(uptake.BatchTagger("mail-en").tag(turn)).takes_floor is None
    with pytest.raises(uptake.InputError, match="from 0 to 1"):
        uptake.BatchTagger(floor_threshold=25)


def test_stop_requests_are_seldom_missed():
    assert len(floor.missed(floor.stops())) <= 0.01 * len(floor.stops())
