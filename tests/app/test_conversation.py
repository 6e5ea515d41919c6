"""The bundled model on wordings of many kinds. They are model-written, and few are in training."""

import pytest

import uptake
from uptake.agents.text import spoken

OFFERS = [
    "Do you want me to book it?",
    "Shall I put the heating on?",
    "Would you like fries with that?",
    "Is this the address you meant?",
    "Have you already paid the invoice?",
    "Should we move the dentist to Thursday?",
    "Are you calling about your broadband?",
    "Can I take a message?",
    "Did the parcel arrive?",
    "Does Tuesday suit you?",
]
REMARKS = [
    "The train leaves at ten past nine.",
    "I went to see my sister last weekend.",
    "Your balance is forty pounds.",
    "So the first thing we did was strip the wallpaper.",
    "It has been raining since Monday.",
    "There are three options on the menu.",
    "The engineer will come between eight and twelve.",
    "My car broke down on the way here.",
]
HISTORIES = [
    [],
    *[[text] for text in (*OFFERS[:3], *REMARKS[:3], "Where to?", "Hello!", "um", "Goodbye.")],
    [*REMARKS, *OFFERS],
]
QUESTIONS = ("yes_no_question", "open_question")
WORDINGS = {
    ("command",): [
        "Turn the lights off in the garage.",
        "Read me the last paragraph.",
        "Delete that.",
        "Please be quiet.",
        "Hang on a minute.",
        "Could you open the blinds?",
        "Remind me to water the tomatoes.",
        "Don't send that yet.",
        "Put the kettle on.",
        "Stop the music.",
    ],
    QUESTIONS: [
        "Can you hear me?",
        "Are you still on the call?",
        "Is the pharmacy open on Sundays?",
        "Did my sister ring?",
        "Do they allow dogs?",
        "Where did I leave my keys?",
        "How far is the nearest garage?",
        "Why is it so slow?",
        "Who sent that?",
        "Am I audible?",
    ],
    ("repeat_request",): ["Sorry, say that again?", "Could you repeat the last bit?", "Pardon?"],
    ("statement",): [
        "My brother lives in Glasgow.",
        "The printer has been jammed all week.",
        "I think it was last March.",
        "We got home rather late.",
    ],
    ("reject",): ["No thank you.", "Nope.", "No, that's the wrong one.", "Definitely not."],
    ("unsure",): ["I'm really not sure.", "I haven't a clue.", "Maybe, I don't know."],
    ("greeting",): ["Hello there!", "Good afternoon to you.", "Hi, how's it going?"],
    ("goodbye",): ["Bye for now.", "See you tomorrow.", "Okay, goodbye then."],
    ("thanks",): ["Thanks ever so much.", "Thank you, that helps.", "Thanks a million."],
    ("apology",): ["Sorry, my fault entirely.", "I do apologize.", "I'm terribly sorry."],
    ("suggestion",): ["Let's eat out tonight.", "Why don't we ask Tom?", "Maybe we should walk."],
}

pytestmark = pytest.mark.parametrize("write", [str, spoken], ids=["punctuated", "spoken"])


@pytest.fixture(scope="module", params=["tbl,compact", None], ids=["fast", "all"])
def act_of(request):
    tagger = uptake.BatchTagger(agents=request.param)

    def tag(text, history, write):
        turns = [uptake.Utterance(write(said), "system") for said in history]
        turns.append(uptake.Utterance(write(text), "user"))
        return list(tagger.tag(("", turn) for turn in turns))[-1].act

    return tag


def misses(act_of, write, texts, histories, acts):
    cases = [
        (text, history, act_of(text, history, write)) for text in texts for history in histories
    ]
    return [case for case in cases if case[2] not in acts], len(cases)


def test_yeah_accepts_an_offer_and_nods_along_to_a_remark(act_of, write):
    assert act_of("yeah", [OFFERS[0]], write) == "accept"
    assert misses(act_of, write, ["yeah"], [[r] for r in REMARKS], ["backchannel"])[0] == []


@pytest.mark.parametrize(("prompts", "act"), [(OFFERS, "accept"), (REMARKS, "backchannel")])
def test_other_nods_depend_on_what_they_follow(act_of, write, prompts, act):
    nods = ["Yeah.", "Yep.", "Okay.", "Uh-huh.", "mhm", "Mm hmm.", "Oh, yeah.", "Sure."]
    wrong, total = misses(act_of, write, nods, [[prompt] for prompt in prompts], [act])
    assert len(wrong) <= 0.05 * total, wrong


def test_stop_is_a_command_after_any_history(act_of, write):
    assert misses(act_of, write, ["Stop.", "stop", "STOP!"], HISTORIES, ["command"])[0] == []


def test_can_you_hear_me_is_a_question_after_any_history(act_of, write):
    assert misses(act_of, write, ["Can you hear me?"], HISTORIES, QUESTIONS)[0] == []


def test_wordings_of_every_act(act_of, write):
    found = [misses(act_of, write, texts, HISTORIES[:8], acts) for acts, texts in WORDINGS.items()]
    wrong = [case for cases, _ in found for case in cases]
    assert len(wrong) <= 0.1 * sum(total for _, total in found), wrong
