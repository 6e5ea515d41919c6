import pytest

from tests.mailing import message
from uptake.bus.errors import InputError
from uptake.mail.boxes.memory import Memory


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["list my unread mail"], "4 unread messages. Number 1, from Anna Berg"),
        (["how many messages from tom"], "You have 2 messages from Tom Okafor. Would"),
        (["what came in yesterday"], "2 messages from yesterday"),
        (["anything from monday"], "Choir rehearsal"),
        (["any mail from last week"], "4 messages from last week"),
        (["anything from tom since yesterday"], "one message from Tom Okafor since yesterday"),
        (["find the mail about the contracts"], "Contract renewal"),
        (["list my mail", "the second one"], "noodle"),
        (["list my mail", "go on", "read the last one"], "cake"),
        (["anything from tom", "read the second one"], "file server"),
        (["anything from priya", "read that one"], "noodle"),
        (["read the second one", "next", "next", "previous"], "third chart"),
        (["read the oldest message"], "cake"),
        (["read the one from kathryn"], "Our agreement"),
        (["read the one from steven"], "cake"),
        (["read the one from pre ya"], "noodle"),
        (["read the one from anna"], "Do you mean Anna Berg or Anna Lindqvist?"),
        (["read the one from anna", "lindkvist"], "library"),
        (["read the one from anna", "the second one"], "library"),
        (["read the one from anna about the rehearsal"], "library"),
        (["read the one from tom i mean priya"], "noodle"),
        (["delete it no wait read the one from miguel"], "summit"),
        (["read the one from zebedee"], "no mail from anyone called zebedee"),
        (["read the twelfth one"], "only 10 messages"),
        (["read the third one", "who sent it"], "tom.okafor@example.com"),
        (["read the second one", "say that again"], "noodle"),
        (["what is miguel's address"], "miguel@example.org"),
        (["what's the weather like in oslo"], "only help with your mail"),
        (["delete the one from tom"], "Which message"),
        (
            ["delete the one from tom", "the one about the server"],
            "Delete the message from Tom Okafor about Server",
        ),
        (
            ["list my mail", "delete the first one", "no the second one"],
            "Delete the message from Priya",
        ),
        (["delete it", "help"], "Answer yes or no, or ask for something else. Delete the message"),
        (
            ["delete it", "read the one from priya"],
            "I haven't deleted anything. Message from Priya",
        ),
        (["find the mail from priya and read it"], "noodle"),
        (["forward it to steve", "no, to miguel"], "to Miguel Santos, miguel@"),
        (["delete it", "go on then"], "plain yes or no"),
        (["undo"], "nothing to undo"),
    ],
)
def test_browsing(say, turns, expected):
    assert expected in say(*turns)


@pytest.mark.parametrize("nod", ["uh-huh", "yeah", "okay", "mm-hmm", "go on", ""])
def test_a_backchannel_does_not_stop_the_reading(say, nod):
    assert "Shall I go on?" in say("read the first one")
    if nod != "go on":
        assert say(nod, system_speaking=True) == ""
    assert "what you think. It has one attachment: budget.xlsx." in say(nod)


def test_reading_resumes_after_an_interruption(say):
    say("read the first one")
    assert say("stop", system_speaking=True) == "Okay, stopped."
    assert "what you think" in say("who sent it", "continue")


def test_a_second_act_waits_for_the_first_to_be_confirmed(say):
    assert say("read the second one", "delete it and read the next one").startswith("Delete the")
    assert "third chart" in say("yes")
    assert "platform 4" in say("delete it", "yes, and read the next one")
    assert len(say.subjects("trash")) == 2


def test_deleting_several_names_their_number(say):
    assert say("delete all messages from tom") == "Delete the 2 messages from Tom Okafor?"
    say("yes")
    assert len(say.subjects("trash")) == 2
    say("undo")
    assert say.subjects("trash") == []


def test_prompts_shorten_with_skill_and_grow_again_after_help(say):
    guidance = "You can say next"
    assert guidance in say("read the second one")
    assert guidance not in say("next", "next", "next", "next")
    assert guidance in say("help", "next")


def test_dictating_and_correcting(say):
    say("write to priya", "See you on Monday.", "I will bring nothing.", "scratch that")
    assert "priya@example.net. It says: See you on Monday. Call me." in say(
        "Call me. End of message"
    )
    say("change Monday to Tuesday", "add that it's raining", "the subject is Plans")
    assert "Your message to Miguel Santos" in say("send it to miguel instead")
    say("yes")
    assert say.bodies() == ["See you on Tuesday. Call me. it's raining"]
    assert (say.sent[0][0], say.sent[0][1]["subject"]) == ("miguel@example.org", "Plans")
    assert "can't take it back" in say("undo")


def test_words_that_may_end_the_dictation_are_asked_about_and_never_lost(say):
    assert say("reply", "hello", "that's all thanks") == "Is that the end of the message?"
    say("read the next one when you can", "that's all thanks", "yes", "yes")
    assert say.bodies() == ["hello that's all thanks read the next one when you can"]


def test_a_reply_is_threaded_and_a_forward_has_the_original(say):
    say("reply to tom saying thanks", "yes", "forward it to catherine", "yes")
    (_, reply), (to, forward) = say.sent
    assert (reply["subject"], reply["in-reply-to"]) == (
        "Re: Conference slides",
        "<demo-2@example.org>",
    )
    assert to == "c.walsh@example.com"
    assert next(forward.iter_attachments()).get_content()["message-id"] == "<demo-2@example.org>"


@pytest.mark.parametrize(
    "turns",
    [
        ["send an email to Bo.Ek@example.se"],
        ["send an email to bo dot ek at example dot se"],
        ["write a new message", "b o dot e k at example dot s e"],
        ["write to zebedee", "spell it", "bravo oscar dot", "e as in echo k", "at example dot se"],
        ["write a new message", "let me spell it", "x y", "no", "b o dot e k at example dot se"],
    ],
)
def test_an_address_can_be_typed_said_or_spelled(say, turns):
    say(*turns, "hello there", "end of message", "yes")
    assert [to for to, _ in say.sent] == ["bo.ek@example.se"]


def test_a_draft_outlasts_a_change_of_subject_and_a_cancel(say):
    assert "isn't sent" in say("tell priya that lunch is off", "read the one from miguel")
    assert say.subjects("drafts") == ["lunch is off"]
    assert "lunch is off" in say("send my draft")
    say("cancel", "yes", "undo")
    assert "Shall I save it" in say("goodbye")
    say("yes")
    assert say.last.ended
    assert (say.subjects("drafts"), say.sent) == (["lunch is off"], [])
    with pytest.raises(InputError, match="goodbye"):
        say("hello")


def test_an_empty_mailbox(talker):
    say = talker(Memory())
    assert "Your inbox is empty" in say.assistant.greeting.text
    for turn in ("read it", "next", "delete it", "reply", "list my mail", "delete them all"):
        assert "no " in say(turn)


def test_a_reply_goes_to_reply_to_and_says_so(talker):
    mail = message("Shop <no-reply@example.com>", "Order", Reply_To="help@example.net")
    assert "help@example.net" in talker(Memory([(mail, "")]))("reply saying where is it")


@pytest.mark.parametrize(
    ("language", "turns", "expected"),
    [
        ("fi", ["onko mikolta viestejä"], "Kumpi heistä: Mikko Virtanen vai Mikko Koskinen?"),
        ("fi", ["onko mikolta viestejä", "koskinen"], "yksi viesti Mikko Koskiselta"),
        ("fi", ["onks mikalta tullu meiliä"], "yksi viesti Mika Rannalta"),
        ("fi", ["montako viestiä pekalta"], "2 viestiä Pekka Lahdelta"),
        ("fi", ["lue sadun viesti"], "nuudelipaikka"),
        ("fi", ["listaa viestit eiliseltä"], "2 viestiä eiliseltä"),
        ("fi", ["listaa viestit", "lue toka"], "nuudelipaikka"),
        ("fi", ["lue viesti lipusta"], "raiteelta"),
        ("fi", ["lue budjettiviesti"], "Budjettiluonnos"),
        ("fi", ["välitä se mikko koskiselle"], "Se menee Mikko Koskiselle"),
        ("fi", ["kirjoita sadulle että tulen pian", "joo"], "Lähetetty Satu Mäkelälle."),
        ("fi", ["poista se", "älä poista sitä"], "En poistanut"),
        (
            "fi",
            ["onko lukemattomia viestejä riikalta"],
            "ei ole lukemattomia viestejä Riikka Niemeltä",
        ),
        ("sv", ["vad kom i måndags"], "ett meddelande från i måndags"),
        ("sv", ["läs annas mejl"], "Menar du Anna Berg eller Anna Lindqvist?"),
        ("sv", ["läs mejlet om biljetten"], "spår 4"),
        ("sv", ["läs budgetmejlet"], "Budgetförslaget"),
        ("sv", ["kolla om christoffer har skrivit"], "Kristoffer Lund"),
        ("sv", ["lista mina mejl", "läs det andra"], "nudelställe"),
        ("sv", ["har jag några olästa mejl från erik"], "ett oläst meddelande från Erik Åkesson"),
        (
            "sv",
            ["markera alla mejl från erik som lästa", "ja"],
            "2 meddelanden som lästa",
        ),
        ("sv", ["radera det", "radera inte det"], "inte raderat"),
    ],
)
def test_finnish_and_swedish(talker, language, turns, expected):
    assert expected in talker(language=language)(*turns)
