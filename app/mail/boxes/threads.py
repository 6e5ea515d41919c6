"""Gather a message's thread from the folders of a mailbox."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from uptake.mail.boxes.base import DRAFTS, JUNK, TRASH, Envelope, Mailbox
from uptake.mail.boxes.headers import Head
from uptake.mail.boxes.matching import Listing, folded

Place = tuple[str, str]
"""A folder and a key."""
Related = Callable[[str, set[bytes], set[str]], Listing]
"""Lists at least those messages of a folder that have or name any of some Message-IDs, or whose
`topic` is among some topics."""

_reply = re.compile(r"(?:\s*(?:re|vs|sv|aw)(?:\[\d+\])?\s*:)+\s*", re.IGNORECASE).match


def topic(head: Head) -> str:
    """Give a subject, folded, without its "Re:"."""
    return folded(head.subject[found.end() :] if (found := _reply(head.subject)) else head.subject)


def ids(head: Head) -> list[bytes]:
    """List the Message-IDs that a message has or names."""
    return [each for each in (head.id, *head.references) if each]


def gather(box: Mailbox, start: Place, head: Head, related: Related) -> list[Envelope]:
    """List a message's thread, oldest first, with one copy of each message."""
    folders = [folder for folder in box.folders() if folder not in (TRASH, JUNK, DRAFTS)]
    pool, members = {start: head}, {start}
    asked_ids: set[bytes] = set()
    asked_topics = {""}
    while True:
        new_ids = {each for place in members for each in ids(pool[place])} - asked_ids
        new_topics = {topic(pool[place]) for place in members} - asked_topics
        if not (new_ids or new_topics):
            break
        asked_ids |= new_ids
        asked_topics |= new_topics
        for folder in folders:
            pool |= {(folder, key): each for key, each in related(folder, new_ids, new_topics)}
        members = _connected(start, pool)
    copies: dict[Hashable, Place] = {}
    for place, each in pool.items():
        if place in members:
            copies.setdefault((each.id, each.sender.address, each.time), place)
    places = sorted(
        copies.values(), key=lambda place: (pool[place].time, len(pool[place].references))
    )
    return box.envelopes_at(places)


def _connected(start: Place, pool: dict[Place, Head]) -> set[Place]:
    neighbours: dict[Place | bytes, list[Place | bytes]] = defaultdict(list)
    for one, other in _links(pool):
        neighbours[one].append(other)
        neighbours[other].append(one)
    reached: set[Place | bytes] = set()
    waiting: list[Place | bytes] = [start]
    while waiting:
        if (node := waiting.pop()) not in reached:
            reached.add(node)
            waiting += neighbours[node]
    return {node for node in reached if isinstance(node, tuple)}


def _links(pool: dict[Place, Head]) -> Iterator[tuple[Place, Place | bytes]]:
    """Join each message to the IDs that it has or names, or else to what it seems to answer."""
    earlier: dict[str, list[Place]] = defaultdict(list)
    for place, head in sorted(pool.items(), key=lambda each: (each[1].time, len(each[1].subject))):
        yield from ((place, each) for each in ids(head))
        same = earlier[about := topic(head)]
        if about and _reply(head.subject) and not head.references:
            answered = (other for other in reversed(same) if _correspond(head, pool[other]))
            if other := next(answered, None):
                yield place, other
        same.append(place)


def _correspond(one: Head, other: Head) -> bool:
    """Say whether each one's sender took part in the other. All mail shares the user's address."""
    return one.sender.address in _parties(other) and other.sender.address in _parties(one)


def _parties(head: Head) -> Iterable[str]:
    return (person.address for person in (head.sender, *head.recipients))
