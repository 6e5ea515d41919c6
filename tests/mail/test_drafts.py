"""Writing mail: recipients, dictation, changes, and the copy in Drafts."""

from email.message import EmailMessage

import pytest

from tests.mailing import message
from uptake.grammars.lexicon import Lexicon
from uptake.mail.boxes.base import MailError, Query
from uptake.mail.boxes.memory import Memory
from uptake.mail.reading.mime import parse
from uptake.mail.writing.dictation import without_markers, written

PRIYA, TOM, MIGUEL = "priya@example.net", "tom.okafor@example.com", "miguel@example.org"


def addresses(sent, header):
    return [each.addr_spec for each in getattr(sent[header], "addresses", ())]


def stored(say):
    return [parse(say.box.load("drafts", key)) for key in say.box.find(Query("drafts"))]


@pytest.mark.parametrize(
    ("turns", "to", "cc"),
    [
        (["email tom and priya saying hello"], [TOM, PRIYA], []),
        (["email tom, priya and miguel saying hello"], [TOM, PRIYA, MIGUEL], []),
        (["email tom priya and miguel saying hello"], [TOM, PRIYA, MIGUEL], []),
        (["write to priya and cc tom", "hello", "end of message"], [PRIYA], [TOM]),
        (["write to priya", "hello", "copy tom too", "end of message"], [PRIYA], [TOM]),
        (["write to priya", "hello", "end of message", "copy tom too"], [PRIYA], [TOM]),
        (["tell priya that hello", "send it to tom as well"], [PRIYA, TOM], []),
        (["email tom and priya saying hello", "remove tom"], [PRIYA], []),
        (["email tom and zebedee saying hello", "miguel"], [TOM, MIGUEL], []),
    ],
)
def test_it_goes_to_everyone_who_was_named(say, turns, to, cc):
    say(*turns, "yes")
    [(envelope, sent)] = say.sent
    assert (addresses(sent, "to"), addresses(sent, "cc"), say.bodies()) == (to, cc, ["hello"])
    assert envelope == ", ".join(to + cc)
    assert (stored(say), sent["x-uptake-draft"]) == ([], None)


def test_a_reply_goes_to_every_reply_to_address_and_to_all_but_the_user(talker):
    headers = {"Reply_To": "a@example.com, b@example.com", "Cc": "c@example.com, A@example.com"}
    mail = message("x@example.com", "Plan", Message_ID="<abc@[192.168.1.2]>", **headers)
    (say := talker(Memory([(mail, "")])))(
        "reply saying one", "yes", "reply to all saying two", "yes"
    )
    assert [to for to, _ in say.sent] == [
        "a@example.com, b@example.com",
        "a@example.com, b@example.com, c@example.com",
    ]
    assert say.sent[0][1]["in-reply-to"] == "<abc@[192.168.1.2]>"


@pytest.mark.parametrize(
    ("language", "said", "text"),
    [
        ("en", "hi comma new line see you full stop bye", "hi,\nSee you. Bye"),
        ("en", "Hi, comma, are you there? Question mark.", "Hi, are you there?"),
        ("en", "the trial period ends soon period", "the trial period ends soon."),
        ("en", "add a comma to the new line of text", "add a comma to the new line of text"),
        ("fi", "hei pilkku tuletko kysymysmerkki", "hei, tuletko?"),
        ("sv", "hej komma jag kan komma i morgon punkt", "hej, jag kan komma i morgon."),
    ],
)
def test_spoken_punctuation(language, said, text):
    assert written(said, Lexicon.load(language)) == text


@pytest.mark.parametrize(
    ("heard", "text"),
    [("[BLANK_AUDIO]", ""), ("(coughs)", ""), ("so [inaudible]", "so"), ("see [1] (or not)",) * 2],
)
def test_a_recognisers_markers_are_dropped(heard, text):
    assert without_markers(heard) == text


TEXT = "Come on Tuesday. Bring the key. Tuesday is quiet."


@pytest.mark.parametrize("ended", [[], ["end of message"]])
@pytest.mark.parametrize(
    ("turns", "text"),
    [
        (["delete the last sentence"], "Come on Tuesday. Bring the key."),
        (["remove the first sentence"], "Bring the key. Tuesday is quiet."),
        (["take out the sentence about the key"], "Come on Tuesday. Tuesday is quiet."),
        (["delete the last sentence", "undo"], TEXT),
        (["change key to ladder"], TEXT.replace("key", "ladder")),
        (["change tuesday to monday", "the second"], TEXT.replace("Tuesday is", "Monday is")),
        (["change tuesday to monday", "both"], TEXT.replace("Tuesday", "Monday")),
    ],
)  # fmt: skip
def test_a_draft_is_changed_by_word_and_by_sentence(say, ended, turns, text):
    say("write to priya", TEXT, *ended, *turns, *["end of message"] * (not ended), "yes")
    assert say.bodies() == [text]


@pytest.mark.parametrize("ended", [[], ["end of message"]])
def test_a_change_and_send_it_is_read_back_first(say, ended):
    reply = say("reply", "wednesday is fine", *ended, "change wednesday to thursday and send it")
    assert reply.endswith("It says: thursday is fine. Shall I send it?")
    assert not say.sent


def test_a_change_that_fits_nothing_is_dictation_or_is_refused(say):
    say("reply", "hello", "please change monday to friday", "end of message")
    assert "can't find the words" in say("change sunday to friday")
    say("yes", "yes")  # the user may think that it was changed
    assert not say.sent
    say("send it", "yes")
    assert say.bodies() == ["hello please change monday to friday"]


def test_words_that_were_not_meant_to_cancel_are_text(say):
    say("reply", "about my order", "please cancel", "no", "[BLANK_AUDIO]", "read it back", "yes")
    assert say.bodies() == ["about my order please cancel"]


def test_a_finnish_change_keeps_the_old_words_ending(talker):
    say = talker(language="fi")
    assert "nähdään tiistaina" in say(
        "vastaa että nähdään maanantaina", "vaihda maanantai tiistaiksi"
    )


def test_a_draft_is_stored_from_its_first_words_and_the_next_run_offers_it(talker):
    (say := talker())("write to priya", "the door")
    assert [each.get_content().strip() for each in stored(say)] == ["the door"]
    say("is open")
    assert say.assistant.unsent() == ""
    again = talker(say.box)
    assert "unfinished draft to Priya Nair" in again.assistant.greeting.text
    again("yes", "yes")
    assert (again.bodies(), stored(again)) == (["the door is open"], [])


def test_words_are_stored_before_a_question_about_whom_they_are_for(say):
    assert "no address" in say("email zebedee saying the door is open")
    assert [each.get_content().strip() for each in stored(say)] == ["the door is open"]


def test_a_saved_draft_has_its_latest_recipient_and_subject(talker):
    class Refusing:
        def send(self, *_):
            raise MailError("send_refused")

    say = talker(smtp=Refusing())
    say("tell priya that hello", "yes", "send it to tom instead", "the subject is keys", "save it")
    [draft] = stored(say)
    assert (addresses(draft, "to"), draft["subject"]) == ([TOM], "Keys")
    assert "draft" not in talker(say.box).assistant.greeting.text


def test_a_draft_that_cannot_be_stored_is_told_of_and_given_back(say, monkeypatch):
    def fail(*_):
        raise MailError("file_error")

    monkeypatch.setattr(say.box, "store", fail)
    assert "can't keep a copy" in say("reply", "the door is open")
    assert "saved" not in say("end of message", "save it")
    assert "the door is open" in say.assistant.unsent()


def test_two_assistants_never_both_send_one_draft(talker):
    (one := talker())("tell priya that hello")
    (other := talker(one.box))("yes", "yes")
    assert "may have been sent already" in one("yes")
    assert (len(one.sent), len(other.sent)) == (0, 1)


@pytest.fixture
def with_other_draft(say):
    draft = EmailMessage()
    draft["To"], draft["Bcc"], draft["Subject"] = f"Priya Nair <{PRIYA}>", TOM, "Photos"
    draft.set_content("Here they are.")
    draft.add_alternative("<p>Here they <b>are</b>.</p>", subtype="html")
    draft.add_attachment(b"\xff\xd8", "image", "jpeg", filename="one.jpg")
    say.box.store("drafts", draft.as_bytes())
    return say


def test_another_programs_draft_is_reopened_with_all_that_it_has(with_other_draft):
    say = with_other_draft
    heard = say("open my draft to priya")
    assert f"blind copy to {TOM}" in heard
    assert "one.jpg" in heard
    say("add that more will follow", "yes")
    [(envelope, sent)] = say.sent
    assert (envelope, sent["bcc"]) == (f"{PRIYA}, {TOM}", None)
    assert say.bodies() == ["Here they are. more will follow"]
    assert [each.get_content() for each in sent.iter_attachments()] == [b"\xff\xd8"]
    assert (stored(say), say.subjects("trash")) == ([], ["Photos"])  # with its formatting


def test_a_draft_that_is_only_listened_to_stays_as_it_was(with_other_draft):
    say = with_other_draft
    before = {key: held.data for key, held in say.box.held.items()}
    say("open my draft", "cancel", "open my draft", "goodbye")
    assert {key: held.data for key, held in say.box.held.items()} == before
    assert (say.last.ended, say.subjects("drafts")) == (True, ["Photos"])


def test_a_sentence_after_a_forward_is_its_note(say):
    say("forward the first one to tom", "we always need new pilots", "end of message", "yes")
    assert "we always need new pilots" in say.bodies()[0]


def test_no_word_of_the_ending_stays_in_the_text(say):
    say("write to priya", "see you soon that's the end of the message", "yes")
    assert say.bodies() == ["see you soon"]


def test_a_last_sentence_that_is_a_little_like_an_ending_is_kept(say):
    say(
        "write to priya",
        "The roof drips.",
        "Could you send someone round?",
        "End of message.",
        "yes",
    )
    assert say.bodies() == ["The roof drips. Could you send someone round?"]


def test_the_answer_to_whom_it_is_for_forwards_nothing(say):
    say("write a new message", "send it to tom", "hello", "end of message", "yes")
    assert [envelope for envelope, _ in say.sent] == [TOM]
    assert say.bodies() == ["hello"]


def test_ending_a_message_twice_keeps_its_text(say):
    say("write to priya", TEXT, "end of message", "end of message", "yes")
    assert say.bodies() == [TEXT]


def test_two_recipients_whose_names_are_common_words_both_get_it(talker):
    people = ["Mark Ng <mark@example.com>", "Will Ode <will@example.com>"]
    say = talker(Memory([(message(person, "Quote"), "") for person in people]))
    heard = say("forward the first one to mark and will")
    assert "mark@example.com" in heard
    assert "will@example.com" in heard
