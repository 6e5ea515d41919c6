"""Random selectors on random mailboxes, with a user who agrees to everything.

The wording is model-written, and the right messages are worked out here, apart from the product.
"""

from collections import Counter
from dataclasses import dataclass
from random import Random

import pytest

from tests.mailing import message
from uptake.mail.boxes.memory import Memory
from uptake.mail.reading.mime import parse

# Each person's name, and its Finnish ablative.
PEOPLE = {"Ingrid": "Ingridiltä", "Oskar": "Oskarilta", "Leena": "Leenalta", "Pauli": "Paulilta"}
TOPICS = {
    "en": ["boiler", "invoice", "holiday", "concert"],
    "fi": ["remontista", "laskusta", "lomasta", "konsertista"],
    "sv": ["pannan", "fakturan", "semestern", "konserten"],
}
SUBJECTS = {**TOPICS, "fi": ["remontti", "lasku", "loma", "konsertti"]}
STRANGE = ["zorblat", "quibbly", "marzipan", "promptly", "wednesdayish", "glorp", "huge", "vrxt"]
WORDING = {
    "en": {
        "from": ("from {}", "not from {}"),
        "about": ("about the {}", "that aren't about the {}"),
        "older": ("older than {} days", None),
        "unread": ("that are unread", "that I have read"),
        "flagged": ("that are flagged", "that aren't flagged"),
        "attachment": ("with attachments", "without an attachment"),
        "newsletter": ("that are newsletters", "that aren't newsletters"),
        "all": ["all messages {}", "everything {}", "the emails {}"],
        "joins": {"and": "{} {}", "or": "{} or {}", "except": "{} except the ones {}"},
        "first": "the first {} messages",
        "trash": ["delete {}", "please get rid of {}", "move {} to the trash"],
        "archive": ["archive {}", "put {} in the archive"],
        "S": ["mark {} as read"],
        "F": ["flag {}"],
        "yes": "yes",
    },
    "fi": {
        "from": ("{}", "jotka eivät ole {}"),
        "about": ("{}", None),
        "older": ("jotka ovat yli {} päivää vanhoja", None),
        "unread": ("jotka ovat lukematta", "jotka olen lukenut"),
        "flagged": ("jotka on liputettu", "joita ei ole liputettu"),
        "attachment": ("joissa on liite", "joissa ei ole liitettä"),
        "all": ["kaikki viestit {}", "viestit {}"],
        "joins": {"and": "{} {}", "or": "{} tai {}", "except": "{} paitsi ne {}"},
        "first": "{} ensimmäistä viestiä",
        "trash": ["poista {}", "siirrä {} roskakoriin"],
        "archive": ["arkistoi {}"],
        "S": ["merkitse {} luetuiksi"],
        "F": ["liputa {}"],
        "yes": "kyllä",
    },
    "sv": {
        "from": ("från {}", "som inte är från {}"),
        "about": ("om {}", "som inte handlar om {}"),
        "older": ("som är äldre än {} dagar", None),
        "unread": ("som är olästa", "som jag har läst"),
        "flagged": ("som är flaggade", "som inte är flaggade"),
        "attachment": ("med bilagor", "utan bilaga"),
        "all": ["alla mejl {}", "allt {}"],
        "joins": {"and": "{} {}", "or": "{} eller {}", "except": "{} utom de {}"},
        "first": "de {} första mejlen",
        "trash": ["radera {}", "släng {}"],
        "archive": ["arkivera {}"],
        "S": ["markera {} som lästa"],
        "F": ["flagga {}"],
        "yes": "ja",
    },
}
KINDS = ["from", "about", "older", "unread", "flagged", "attachment", "newsletter"]


@dataclass
class Mail:
    facts: dict
    key: str


def mailbox(rng, language):
    box, mails = Memory(), []
    for number in range(rng.randint(8, 20)):
        facts = {kind: rng.random() < 0.4 for kind in KINDS}
        facts |= {"from": rng.choice([*PEOPLE]), "about": rng.randrange(4), "older": 3 * number}
        word, name = SUBJECTS[language][facts["about"]], facts["from"]
        subject, body = (word, "123") if rng.random() < 0.6 else ("456", word)
        headers = {"List_Id": "<news.example.com>"} if facts["newsletter"] else {}
        data = message(f"{name} <{name}@example.com>", subject, body, 3 * number, **headers)
        if facts["attachment"]:
            made = parse(data)
            made.add_attachment(b"x", "application", "pdf", filename="a.pdf")
            data = made.as_bytes()
        flags = "F" * facts["flagged"] + "S" * (not facts["unread"])
        mails.append(Mail(facts, box.store("inbox", data, flags)))
    return box, mails


def condition(rng, language, kind, may_negate):
    """Give a condition's words, and the test that a message must pass."""
    wordings = WORDING[language][kind]
    negated = bool(may_negate and wordings[1] and rng.random() < 0.35)
    value = {"from": rng.choice([*PEOPLE]), "about": rng.randrange(4)}.get(kind, True)
    if kind == "older":
        days = rng.choice((4, 10, 20))
        return wordings[0].format(days), lambda mail: mail.facts[kind] > days
    said = TOPICS[language][value] if kind == "about" else value
    said = PEOPLE[value] if (kind, language) == ("from", "fi") else said
    return wordings[negated].format(said), lambda mail: (mail.facts[kind] == value) != negated


def selector(rng, language, mails):
    """Give a selector's words, and the keys that it describes."""
    wording = WORDING[language]
    if rng.random() < 0.08:
        count = rng.randint(2, 5)
        return wording["first"].format(count), {mail.key for mail in mails[:count]}
    join = rng.choice([None, *wording["joins"]])
    kinds = sorted(rng.sample([kind for kind in KINDS if kind in wording], 2), key=KINDS.index)
    kinds = [kinds[0]] * 2 if join == "or" and kinds[0] == "from" else kinds
    # What a "not" covers in "not A or B" is open to doubt, so only the second may have one there.
    said, first = condition(rng, language, kinds[0], join in (None, "except"))
    more, second = condition(rng, language, kinds[1], join != "or")
    fits = {
        None: first,
        "and": lambda mail: first(mail) and second(mail),
        "or": lambda mail: first(mail) or second(mail),
        "except": lambda mail: first(mail) and not second(mail),
    }[join]
    said = wording["joins"][join].format(said, more) if join else said
    return rng.choice(wording["all"]).format(said), {mail.key for mail in mails if fits(mail)}


def outcome(talker, language, seed, strange):
    """Make one request, and say whether it was `done`, or `refused` with nothing changed."""
    rng = Random(f"{language} {seed}")
    box, mails = mailbox(rng, language)
    said, described = selector(rng, language, mails)
    change = rng.choice(["trash", "trash", "archive", "S", "F"])
    words = rng.choice(WORDING[language][change]).format(said).split()
    for _ in range(strange):
        words.insert(rng.randint(0, len(words)), rng.choice(STRANGE))
    before = {key: (held.folder, held.flags) for key, held in box.held.items()}
    talker(box, language)(" ".join(words), *[WORDING[language]["yes"]] * 3)
    after = {key: (held.folder, held.flags) for key, held in box.held.items()}
    wanted = dict(before)
    for key in described:
        folder, flags = before[key]
        marked = "".join(sorted({*flags, change}))
        wanted[key] = (folder, marked) if change in "SF" else (change, flags)
    assert after in (wanted, before), " ".join(words)
    return "done" if after == wanted else "refused"


@pytest.mark.parametrize(("language", "requests"), [("en", 400), ("fi", 150), ("sv", 150)])
def test_exactly_the_messages_described_change_or_none(talker, language, requests):
    plain = Counter(outcome(talker, language, seed, 0) for seed in range(requests))
    assert plain["done"] > 0.85 * requests
    for seed in range(requests):
        outcome(talker, language, seed, 1 + seed % 2)
