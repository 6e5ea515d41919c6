"""What is asked for is what is done, or else the assistant says that it can't."""

from datetime import date

import pytest

from scripts.mail.errands import FOLDER, Errands, Run
from tests.mailing import TODAY, message
from uptake.grammars.lexicon import Lexicon
from uptake.mail.boxes.base import MailError, Query
from uptake.mail.boxes.memory import Memory
from uptake.mail.requests import dates

ANNA, DAVID = "Anna Berg <anna@example.com>", "David Cole <david@example.com>"
MARIA, BANK = "Maria Ruiz <maria@example.com>", "Northbank <codes@northbank.example>"
CLUB = "Garden Club <news@garden.example>"


@pytest.fixture
def box():
    box = Memory()
    second = {"Cc": DAVID, "Message_ID": "<2@x>", "References": "<1@x>"}
    for folder, flags, data in [
        ("inbox", "", message(BANK, "Sign-in", "Your code is 48A1-77, for 10 minutes.", minute=9)),
        ("inbox", "F", message(ANNA, "Keys", "A plumber comes at two.", Cc=MARIA)),
        ("inbox", "S", message(DAVID, "Boiler", "It leaks.", 2, Message_ID="<1@x>")),
        ("sent", "S", message("me@example.org", "Re: Boiler", "How badly?", 1, **second)),
        ("inbox", "", message(DAVID, "Re: Boiler", "A bucket a day.", 1, 5, References="<2@x>")),
        ("inbox", "", message(MARIA, "Party", "Do come.", 5)),
        ("inbox", "S", message(CLUB, "March", days_ago=40, List_Id="<g>")),
        ("inbox", "S", message(ANNA, "Snow", days_ago=74)),
        ("Work", "S", message(MARIA, "Plans", days_ago=3)),
        ("junk", "", message("Prize <win@example.net>", "You won", days_ago=2)),
        ("trash", "S", message(MARIA, "Recipe", days_ago=8)),
    ]:
        box.store(folder, data, flags)
    return box


@pytest.fixture
def say(talker, box):
    return talker(box)


def moved(say, folder):
    return {*say.subjects(folder)} - {"Plans", "Recipe"}


@pytest.mark.parametrize(
    ("turns", "folder", "subjects"),
    [
        (
            ["delete everything except the ones from anna berg"],
            "trash",
            "Sign-in|Re: Boiler|Boiler|Party|March",
        ),
        (["delete everything that's not from david"], "trash", "Sign-in|Keys|Party|March|Snow"),
        (["delete all the spam"], "trash", "You won"),
        (["delete all emails older than a month"], "trash", "March|Snow"),
        (["delete the first three"], "trash", "Sign-in|Keys|Re: Boiler"),
        (["delete the newsletter"], "trash", "March"),
        (["read the first one", "delete the party email"], "trash", "Party"),
        (["anything from anna", "delete the ones that aren't flagged"], "trash", "Snow"),
        (["keep anna's and david's and delete the rest"], "trash", "Sign-in|Party|March"),
        (["delete everything from david except the newest"], "trash", "Boiler"),
        (["delete the one from david", "both"], "trash", "Re: Boiler|Boiler"),
        (["show me the spam folder", "delete everything"], "trash", "You won"),
        (["archive it"], "archive", "Sign-in"),
        (["move my oldest email to the archive"], "archive", "Snow"),
        (["archive the boiler thread"], "archive", "Re: Boiler|Boiler"),
        (["archive the mail from anna i mean maria"], "archive", "Party"),
        (["move it to the work folder"], "Work", "Sign-in"),
        (["move the one from maria", "work"], "Work", "Party"),
    ],
)
def test_the_messages_described_are_moved(say, turns, folder, subjects):
    say(*turns, "yes")
    assert moved(say, folder) == {*subjects.split("|")}
    say("undo")
    assert moved(say, folder) == set()


def test_a_bulk_read_back_says_what_was_understood_how_many_and_whose(say):
    assert say("delete all read mail except the newsletters") == (
        "Delete the 2 read messages, except those from a mailing list "
        "(1 from David Cole and 1 from Anna Berg)?"
    )


@pytest.mark.parametrize(
    "turns",
    [["restore the recipe from maria"], ["move it back"], ["show me the trash", "put it back"]],
)
def test_what_an_earlier_run_deleted_can_be_restored(say, turns):
    say(*turns, "yes")
    assert "Recipe" in say.subjects("inbox")
    assert say.subjects("trash") == []


def unread(say):
    return {each.subject for each in say.box.envelopes("inbox", say.box.find(Query(unread=True)))}


def test_marks_go_by_date_and_by_the_list(say):
    say("mark everything older than today as read", "yes")
    assert unread(say) == {"Sign-in", "Keys"}
    say("undo", "anything from david or maria", "mark them all as read", "yes")
    assert unread(say) == {"Sign-in", "Keys"}


def test_all_can_be_marked_in_a_large_inbox_if_few_lack_the_mark(talker):
    box = Memory([(message(ANNA, str(n)), "S" * (n > 2)) for n in range(250)])
    (say := talker(box))("mark everything as read", "yes")
    assert unread(say) == set()


def test_undo_after_a_mark_that_failed_claims_nothing(say, monkeypatch):
    def fail(*_):
        raise MailError("server_refused", reason="Over quota")

    monkeypatch.setattr(say.box, "flag", fail)
    assert say("flag it") == "The mail server refused to do that. It said: Over quota."
    assert say("undo") == "There is nothing to undo."


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["which email says something about a plumber"], "It is from Anna Berg, about Keys"),
        (["emails from before monday"], "3 messages from before Monday"),
        (["messages from december twenty eighth"], "one message from 28 December 2024"),
        (["show me my flagged emails"], "one flagged message"),
        (["do i have any drafts"], "no messages in Drafts"),
        (["did i send anything to david"], "one message in Sent to David Cole"),
        (["anything from david or maria"], "3 messages from David Cole or from Maria Ruiz"),
        (
            ["anything from anna with an attachment"],
            "no messages from Anna Berg with an attachment",
        ),
        (["anything about the plans"], "There is one in Work"),
        (["read the one about the plans"], "about Plans"),
        (["what's in the work folder"], "one message in Work"),
        (["read the one from zebedee", "delete it"], "Which message"),
        (["is it flagged"], "is not flagged"),
        (["did i delete the recipe"], "is in Trash"),
        (["don't mark it as read"], "I won't"),
        (["read the first one", "spell that"], "4 8 A 1 dash 7 7."),
        (["read the first one", "spell that", "next"], "plumber"),
        (["delete the one from david", "read the one from maria"], "Do come"),
        (["mark it", "read the one from maria"], "Do come"),
        (["just a second"], "Take your time"),
        (["zzkq blorp"], "didn't catch"),
        (["[BLANK_AUDIO]"], "didn't catch"),
        (["empty the trash"], "I can't empty Trash"),
        (["unsubscribe from the garden club"], "I can't unsubscribe"),
        (["block david"], "I can't block"),
        (["summarise it"], "I can't summarise"),
        (["move it to the holiday folder"], "no folder called holiday"),
    ],
)
def test_answers_say_back_what_was_understood(say, turns, expected):
    assert expected in say(*turns)


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (["read first aid"], "bandages"),
        (["anything from may"], "one message from May Oku"),
        (["whats in the inbox"], "You have 2 messages"),
        (["tell frank the van is booked"], "no address for frank"),
        (["flag the one from may okumura"], "called okumura"),
        (["can you delete messages"], "Which message"),
    ],
)
def test_names_and_subjects_may_be_ordinary_words(talker, turns, expected):
    aid = message("May Oku <may@example.com>", "First aid course", "Bring bandages.", 1)
    assert expected in talker(Memory([(aid, ""), (message(BANK, "Code"), "")]))(*turns)


@pytest.mark.parametrize(
    "turn",
    [
        "restore everything in the trash except the newest one",
        "bring all the mail in the trash back",
    ],
)
def test_the_folder_that_mail_is_restored_from_is_not_where_it_goes(say, turn):
    say("delete the first three", "yes", turn, "yes")
    assert moved(say, "trash") <= {"Sign-in"}


@pytest.mark.parametrize(
    "first",
    ["read the one from zorblat", "take the keys mail out of wibble", "unsubscribe from it"],
)
def test_what_follows_a_request_that_failed_is_dropped(say, first):
    say(f"{first} and archive it", "yes")
    assert moved(say, "archive") == set()


def test_a_senders_name_may_begin_with_a_word_of_the_request(talker):
    shop = message("Talking Books <shop@example.com>", "Your order", "Posted.", 1)
    other = message(BANK, "Audit", "We check the books.")
    say = talker(Memory([(shop, ""), (other, "")]))
    assert "from Talking Books about Your order?" in say("anything from talking books", "delete it")


def test_a_request_of_another_domain_is_no_search(say):
    assert "only help with your mail" in say("what's the weather like in oslo")


def test_a_thread_is_read_oldest_first_with_the_users_own_reply(say):
    heard = " ".join(map(say, ["read the whole thread about the boiler", "yes", "yes"]))
    assert heard.index("It leaks") < heard.index("How badly") < heard.index("A bucket")


def test_text_that_was_left_out_can_be_asked_for(talker):
    body = "Fine.\n\nOn 3 March 2025 at 10:00, Sam <me@example.org> wrote:\n> Is the shed locked?"
    say = talker(Memory([(message(ANNA, "Re: Shed", body), "")]))
    assert "locked" not in say("read it")
    assert "Is the shed locked?" in say("read the whole message")


def test_with_no_index_yet_a_search_says_so_and_a_change_waits(say, monkeypatch):
    def find(query, find=say.box.find):
        if query.body:
            raise MailError("not_indexed")
        return find(query)

    monkeypatch.setattr(say.box, "find", find)
    say = type(say)(say.recognizer, say.box)
    assert "only in the subjects. You have 2 messages" in say("anything about the boiler")
    assert "can't search it yet" in say("delete everything that doesn't mention the plumber")


def test_a_turn_has_one_deadline_and_its_n_best_list_reaches_the_recogniser(say, monkeypatch):
    dialogue, calls = say.assistant._dialogue, []

    def tag(text, tag=dialogue.tag, **options):
        calls.append(options)
        return tag(text, **options)

    monkeypatch.setattr(dialogue, "tag", tag)
    say("find the mail from maria and read it and then flag it")
    assert len(calls) == 3
    assert calls[0]["deadline_ms"] <= 5000 / 3
    assert "Do come" in say(
        "", nbest=[("red thumb won from maria", 0.5), ("read the one from maria", 0.4)]
    )
    assert len(calls[-1]["nbest"]) == 2


@pytest.mark.parametrize(
    ("language", "said", "relation", "since", "before"),
    [
        ("en", "a month", "before", None, (2025, 2, 12)),
        ("en", "monday", "after", (2025, 3, 11), None),
        ("en", "last month", "", (2025, 2, 1), (2025, 3, 1)),
        ("en", "the last two weeks", "", (2025, 2, 26), (2025, 3, 13)),
        ("en", "tuesday last week", "", (2025, 3, 4), (2025, 3, 5)),
        ("en", "the 29th of february", "", (2024, 2, 29), (2024, 3, 1)),
        ("en", "april", "", (2024, 4, 1), (2024, 5, 1)),
        ("en", "march first twenty twenty three", "until", None, (2023, 3, 2)),
        ("en", "2025-01-05", "since", (2025, 1, 5), None),
        ("fi", "kahdeskymmeneskahdeksas joulukuuta", "", (2024, 12, 28), (2024, 12, 29)),
        ("fi", "3 2", "", (2025, 2, 3), (2025, 2, 4)),
        ("fi", "kahta viikkoa", "before", None, (2025, 2, 26)),
        ("sv", "den tjugoåttonde december", "", (2024, 12, 28), (2024, 12, 29)),
        ("sv", "i fjol", "", (2024, 1, 1), (2025, 1, 1)),
    ],
)
def test_dates(language, said, relation, since, before):
    lexicon = Lexicon.load(language)
    values = lexicon.values("dates", said.split(), numbers=True)
    found = dates.period(values, TODAY, relation, lexicon.day_first)
    assert (found.since, found.before) == (since and date(*since), before and date(*before))


@pytest.mark.parametrize(
    "said", ["3 4", "february 30", "two weeks", "monday tuesday", "9999 years ago"]
)
def test_what_is_no_one_date_is_refused(said):
    values = Lexicon.load("en").values("dates", said.split(), numbers=True)
    with pytest.raises(ValueError, match=r"date|day|year"):
        dates.period(values, TODAY, day_first=False)


@pytest.mark.parametrize(
    ("language", "turns", "expected"),
    [
        (
            "fi",
            ["poista kaikki paitsi sadun viesti"],
            "Poistetaanko 9 viestiä, paitsi viestit Satu",
        ),
        ("fi", ["merkitse kaikki luetuiksi"], "Merkitäänkö luetuiksi 10 viestiä"),
        ("fi", ["lue viesti lipusta"], "Pohjolan Raiteelta"),
        ("fi", ["arkistoi se"], "Siirretty arkistoon"),
        ("sv", ["radera allt som inte är från erik"], "8 meddelanden inte från Erik"),
        ("sv", ["arkivera det"], "till Arkiv"),
    ],
)
def test_finnish_and_swedish(talker, language, turns, expected):
    assert expected in talker(language=language)(*turns)


@pytest.mark.parametrize("language", ["en", "fi", "sv"])
@pytest.mark.parametrize("name", sorted({each.name for each in FOLDER.iterdir()} - {"hard"}))
def test_errands_that_it_was_mended_on_get_done_and_none_goes_wrong(recognizers, language, name):
    errands = Errands.load(name, language)
    runs = (Run(errands, errand, language) for errand in errands.errand)
    verdicts = [run.outcome(recognizers(language)).verdict for run in runs]
    assert "wrong" not in verdicts
    assert verdicts.count("done") >= 0.9 * len(verdicts)
