"""Tell the events of an iCalendar file in plain words, by the listener's clock."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any

from msgspec import Struct

from uptake.grammars.language import Invitations, fill

_LONGEST = 500_000  # characters
_MOST_RULES = 12
_RULE = re.compile(r"\s*+(?:R|E\s*X)\s*R\s*U\s*L\s*E", re.IGNORECASE)
_YEARLY = re.compile(
    r"RRULE(?=.*FREQ=YEARLY)(?=.*BYMONTH=)"
    r"(?:[:;](?:FREQ=YEARLY|BYMONTHDAY=[\d,-]{1,30}|(?!FREQ)[A-Z]+=[\w+-]+))++"
)


class Event(Struct, frozen=True):
    """An event: the words for what, when and where it is, and the sender's description of it."""

    summary: str
    description: str = ""


def events(text: str, wording: Invitations, most: int) -> list[Event]:
    """Tell the first events of a calendar. One that can't be read is told as such."""
    try:
        calendars = _parsed(text) if len(text) <= _LONGEST else []
        listed = [
            (event, each.get("method", "")) for each in calendars for event in each.walk("VEVENT")
        ]
        found = [_event(event, str(method).upper(), wording) for event, method in listed[:most]]
    except Exception:  # icalendar and dateutil fail on damaged files in many undeclared ways
        found = []
    return found or [Event(wording.unreadable)]


def _parsed(text: str) -> list[Any]:
    import icalendar
    from icalendar.timezone import tzp

    text = "\n".join(_lines(text))
    tzp.use(tzp.name)  # or an earlier sender's zone of the same name would stand for this one's
    return list(icalendar.Calendar.from_ical(text.encode(), multiple=True))


def _lines(text: str) -> Iterator[str]:
    """Yield whole lines, with only those rules of repetition that are quick to work out.

    A zone whose offset changes every second would take hours. An event's rule isn't worked out.
    """
    unfolded = re.sub(r"\n[ \t]", "", re.sub(r"[\r\n]+", "\n", text))
    rules = 0
    for line in map(str.strip, unfolded.split("\n")):
        if _RULE.match(line):
            rules += 1
            if rules > _MOST_RULES or not _YEARLY.fullmatch(line):
                line = "RRULE:FREQ=YEARLY;COUNT=1"
        yield line


def _event(event: Any, method: str, wording: Invitations) -> Event:
    title, place = (str(_first(event, name) or "").strip() for name in ("summary", "location"))
    said = [_kind(event, method, wording) + (fill(wording.title, title=title) if title else "")]
    if start := _first(event, "dtstart"):
        when = _when(start.dt, _end(event, start.dt), wording)
        said.append(when[0].upper() + when[1:])
        if "TZID" in start.params and isinstance(start.dt, datetime) and not start.dt.tzinfo:
            said.append(wording.other_zone)
    if "rrule" in event:
        said.append(wording.repeats)
    if place:
        said.append(fill(wording.place, place=place))
    notes = (str(_first(event, name) or "") for name in ("comment", "description"))
    return Event("\n\n".join(said), "\n\n".join(notes).strip())


def _first(event: Any, name: str) -> Any:
    value = event.get(name)
    return value[0] if isinstance(value, list) else value


def _kind(event: Any, method: str, wording: Invitations) -> str:
    if method == "REPLY":
        if not (guest := _first(event, "attendee")):
            return wording.answer
        answers = {
            "ACCEPTED": wording.accepted,
            "DECLINED": wording.declined,
            "TENTATIVE": wording.tentative,
        }
        answer = answers.get(guest.params.get("PARTSTAT", "").upper(), wording.answer)
        return fill(answer, name=guest.params.get("CN") or guest.rpartition(":")[2])
    if method == "CANCEL" or str(event.get("status", "")).upper() == "CANCELLED":
        return wording.cancellation
    return {"REQUEST": wording.invitation, "COUNTER": wording.proposal}.get(method, wording.event)


def _end(event: Any, start: date) -> date:
    end, duration = _first(event, "dtend"), _first(event, "duration")
    found: date = end.dt if end else start + duration.dt if duration else start
    return found if isinstance(found, datetime) == isinstance(start, datetime) else start


def _when(start: date, end: date, wording: Invitations) -> str:
    if not (isinstance(start, datetime) and isinstance(end, datetime)):
        last = end - timedelta(1)  # the end is the day after
        if last <= start:
            return fill(wording.all_day, day=_day(start, wording))
        return fill(wording.span, start=_day(start, wording), end=_day(last, wording))
    start, end = start.astimezone(), end.astimezone()
    if end <= start:
        return _moment(start, wording)
    if end.date() != start.date():
        return fill(wording.span, start=_moment(start, wording), end=_moment(end, wording))
    times = {"start": _clock(start, wording), "end": _clock(end, wording)}
    return fill(wording.between, day=_day(start, wording), **times)


def _moment(time: datetime, wording: Invitations) -> str:
    return fill(wording.at, day=_day(time, wording), start=_clock(time, wording))


def _day(day: date, wording: Invitations) -> str:
    weekday, month = wording.weekdays[day.weekday()], wording.months[day.month - 1]
    return fill(wording.day, weekday=weekday, day=day.day, month=month, year=day.year)


def _clock(time: datetime, wording: Invitations) -> str:
    return fill(wording.clock, hour=time.hour, minute=f"{time.minute:02}")
