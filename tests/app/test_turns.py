"""The bundled model's decisions on whole turns. The wording is model-written."""

import json
import subprocess

import pytest

import uptake
from scripts.conversation import floor, judging
from tests.serving import UPTAKE
from uptake.agents.text import spoken

TOLD, ASKED = "The next train to Leeds leaves at ten past nine.", "Do you want me to book it?"
CANCEL, MIND = "Shall I cancel the order?", "Do you mind if I record this?"
LONG = "Our opening hours have changed, and from next month the counter closes at four on weekdays."
FEE = "There is a fee of forty pounds for that change."


@pytest.fixture(scope="module", params=[["tbl", "compact"], None], ids=["fast", "default"])
def recognizer(request):
    with uptake.Recognizer(agents=request.param) as each:
        yield each


def after(recognizer, prompt, text, **options):
    dialogue = recognizer.dialogue()
    if prompt:
        dialogue.add(prompt)
    return dialogue.tag(text, deadline_ms=5000, **options)


@pytest.mark.parametrize("write", [str, spoken], ids=["punctuated", "spoken"])
@pytest.mark.parametrize(
    ("prompt", "text", "answer"),
    [
        (CANCEL, "Yes, wait, no.", "no"),
        (CANCEL, "Sure, on second thought don't.", "no"),
        (CANCEL, "No, sorry, yes.", "yes"),
        (CANCEL, "No problem.", "yes"),
        (CANCEL, "Yes, but not now.", "conditional"),
        (CANCEL, "I really couldn't say.", "unsure"),
        (CANCEL, "Where is the parcel now?", None),
        (MIND, "Not at all.", "yes"),
        (MIND, "Yes, I do mind.", "no"),
        ("Shall I book it?", "Yes. And can you add a high chair?", "yes"),
        ("Shall I book it? It only takes a second.", "Yes.", "yes"),
        ("Is that correct? I have you down for ten.", "Yes.", "yes"),
        ("Please confirm the order.", "Yes.", "yes"),
        ("Morning or afternoon?", "Morning.", None),
        ("Left or right?", "Right.", None),
    ],
)
def test_an_answer_is_read_against_the_question_and_takes_the_floor(
    recognizer, prompt, text, answer, write
):
    decision = after(recognizer, prompt, write(text))
    assert (decision.answer, decision.takes_floor) == (answer, True)
    assert (decision.answer_confidence is None) == (answer is None)


@pytest.mark.parametrize("text", ["I'm at work then.", "i'm at work then"])
def test_neural_reads_an_indirect_no_that_leaves_the_fast_agents_in_doubt(recognizer, text):
    decision = after(recognizer, "Would Tuesday work?", text)
    if "neural" in recognizer.agents:
        assert decision.answer == "no"
    assert decision.answer != "yes" or decision.answer_confidence < 0.9


@pytest.mark.parametrize(
    ("prompt", "text"), [("Morning or afternoon?", "Morning."), ("Left or right?", "Right.")]
)
def test_a_choice_is_a_statement(recognizer, prompt, text):
    assert after(recognizer, prompt, text).act == "statement"


@pytest.mark.parametrize(
    "text", ["zzkq", "Sí, está bien.", "vrmph gla tonk", "Nie, dziękuję bardzo.", "はい、どうぞ"]
)
def test_gibberish_and_other_languages_get_no_confident_answer(recognizer, text):
    decision = after(recognizer, "Shall I delete it?", text)
    assert decision.answer not in ("yes", "no") or decision.answer_confidence < 0.7


@pytest.mark.parametrize("prompt", [TOLD, LONG])
@pytest.mark.parametrize(
    "text",
    [
        *("Makes sense", "uh-huh, thank you", "yeah yeah right", "mm-hmm", "okay", "um", ""),
        *("Go on.", "Yes, yes, yes.", "[BLANK_AUDIO]", "(coughs)", "[kettle whistling]"),
    ],
)
def test_a_nod_or_a_noise_does_not_take_the_floor(recognizer, prompt, text):
    assert after(recognizer, prompt, text, system_speaking=True).takes_floor is False


def test_an_echo_does_not_take_the_floor_and_the_same_words_after_another_turn_do(recognizer):
    echo = "the counter closes at four on weekdays"
    assert after(recognizer, LONG, echo, system_speaking=True).takes_floor is False
    assert after(recognizer, TOLD, echo, system_speaking=True).takes_floor is True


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
        (f"{LONG} {ASKED} {TOLD} {LONG}", "yeah"),
        ("Please enter your account number.", "oh"),
        (FEE, "That's ridiculous."),
        (FEE, "Thank you, bye."),
    ],
)
def test_an_interruption_or_an_answer_does(recognizer, prompt, text):
    assert after(recognizer, prompt, text, system_speaking=True).takes_floor is True


def test_a_given_act_says_that_a_statement_asked(recognizer):
    def floor_after(act):
        dialogue = recognizer.dialogue()
        dialogue.add(TOLD, act=act)
        return dialogue.tag("yeah", deadline_ms=5000).takes_floor

    assert (floor_after("yes_no_question"), floor_after("statement")) == (True, False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tell me which room you mean.", True),
        ("which room do you mean", True),
        ("I found two lamps. Which one?", True),
        ("Which room? I can see two.", True),
        ("Please choose a room.", True),
        ("Please enter your number.", True),
        ("I need to know the time first.", True),
        ("The lights are on.", False),
        ("Turn left at the next junction.", False),
        ("Okay, done.", False),
        ("Give me a moment.", False),
        ("Goodbye! Just let me know if you need more.", False),
    ],
)
def test_expects_reply(recognizer, text, expected):
    assert after(recognizer, None, text, speaker="system").expects_reply is expected


@pytest.mark.parametrize(
    ("prompt", "text", "expected"),
    [
        ("For how many?", "Four", True),
        ("For how many?", "a table for", False),
        (None, "I'd like to book a table for", False),
        (None, "I'd like to book a table for two", True),
        (ASKED, "yes but", False),
        (ASKED, "yes", True),
        (ASKED, "", False),
    ],
)
def test_finished(recognizer, prompt, text, expected):
    decision = after(recognizer, prompt, text, final=False)
    assert decision.finished is expected
    assert (decision.finished_probability >= 0.5) is expected


@pytest.mark.parametrize("write", [str, spoken], ids=["punctuated", "spoken"])
@pytest.mark.parametrize(
    ("speaker", "parts"),
    [
        ("user", {"Yes.": "accept", "And can you add a high chair?": "request"}),
        ("user", {"No.": "reject", "What time do you close?": "open_question"}),
        (
            "system",
            {"I have booked it for Friday.": "statement", "Would you like a reminder?": "question"},
        ),
        ("user", {"The meeting has been moved to the room upstairs.": "statement"}),
    ],
)
def test_a_turn_is_cut_into_its_acts(recognizer, speaker, parts, write):
    prompt = ASKED if speaker == "user" else None
    segments = after(recognizer, prompt, write(" ".join(parts)), speaker=speaker).segments
    assert [segment.text for segment in segments] == list(map(write, parts))
    for segment, act in zip(segments, parts.values(), strict=True):
        assert segment.act in recognizer.model.acts.under(act)
        assert 0 < segment.confidence <= 1


def test_an_abbreviation_ends_no_segment(recognizer):
    assert len(after(recognizer, None, "Dr. Shah can see you at 9 a.m. on Monday.").segments) == 1


def test_a_doubtful_cut_wakes_neural():
    said = [("", uptake.Utterance("i found two trains do you want the early one", "system"))]
    (decision,) = uptake.BatchTagger().tag(said)
    assert [each.act for each in decision.segments] == ["statement", "yes_no_question"]


def test_a_turn_of_a_hundred_sentences_has_sixteen_segments_that_hold_it_all(recognizer):
    text = " ".join(["The train is late. Where is it?"] * 50)
    segments = after(recognizer, None, text).segments
    assert (len(segments), " ".join(segment.text for segment in segments)) == (16, text)


def test_an_interim_transcript_grows_into_an_interruption_and_only_the_last_is_kept(recognizer):
    dialogue = recognizer.dialogue()
    dialogue.add(TOLD)
    growing = ["makes", "makes sense", "yeah", "yeah but", "yeah but i meant"]
    floors = [dialogue.tag(text, final=False, deadline_ms=5000).takes_floor for text in growing]
    assert floors == [False, False, False, True, True]
    dialogue.tag("yeah but i meant friday")
    assert [turn.text for turn in dialogue.history] == [TOLD, "yeah but i meant friday"]


def test_a_line_up_with_no_network_has_only_what_the_acts_imply():
    tagger = uptake.BatchTagger(agents=["tbl", "linear"])
    said = [(TOLD, "system"), ("mm-hmm", "user"), (ASKED, "system"), ("mm-hmm", "user")]
    told, nod, asked, answer = tagger.tag(("", uptake.Utterance(*turn)) for turn in said)
    assert (told.expects_reply, asked.expects_reply) == (False, True)
    assert (nod.takes_floor, answer.takes_floor) == (False, True)
    assert (answer.answer, answer.finished, answer.segments) == (None, None, None)


def test_the_threshold_is_adjustable_and_other_tag_sets_have_no_turn_decisions():
    turn = [("", uptake.Utterance("mm-hmm"))]
    assert next(uptake.BatchTagger(floor_threshold=0).tag(turn)).takes_floor
    other = next(uptake.BatchTagger("mail-en").tag(turn))
    assert (other.takes_floor, other.answer, other.finished, other.segments) == (None,) * 4
    with pytest.raises(uptake.InputError, match="from 0 to 1"):
        uptake.BatchTagger(floor_threshold=25)


def test_the_command_prints_the_turn_decisions():
    said = f"system: {ASKED}\nuser: Yes. And can you add a high chair?\n"
    printed = subprocess.check_output([UPTAKE, "tag", "--json"], input=said, text=True)
    line = json.loads(printed.splitlines()[1])
    assert (line["answer"], line["finished"]) == ("yes", True)
    assert [set(segment) for segment in line["segments"]] == [{"text", "act", "confidence"}] * 2


@pytest.mark.parametrize("way", ["tbl,compact", "all"])
def test_stop_requests_are_seldom_missed(way):
    with judging.judge("conversation", way) as decide:
        assert len(floor.missed(floor.stops(), decide)) <= 0.01 * len(floor.stops())
