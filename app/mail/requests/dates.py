"""Work out the days that a date in a request means, from the lexicon's values for its words."""

import calendar
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from uptake.grammars.lexicon import ORDINAL

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
RELATIONS = ("before", "after", "since", "until")
_UNITS = ("day", "week", "month", "year")
VALUES = (
    *(*WEEKDAYS, *MONTHS, *_UNITS),
    *("today", "yesterday", "weekend", "this", "last", "past", "ago", "start"),
)
_DAY, _WEEK = timedelta(1), timedelta(7)


@dataclass(frozen=True)
class Period:
    """The days from `since` up to `before`, of which either may be open.

    `name` is its values, such as "last week", if it was named with no relation.
    """

    since: date | None
    before: date | None
    name: str = ""

    @property
    def last(self) -> date | None:
        """Give its last day."""
        return self.before and self.before - _DAY


def period(
    values: Sequence[str], today: date, relation: str = "", day_first: bool = True
) -> Period:
    """Read a date, perhaps under one of the RELATIONS. Raises ValueError if it is none.

    A date without a year is the latest one that has begun. Weeks begin on Monday.
    """
    try:
        first, end = _days(values, today, bool(relation), day_first)
    except OverflowError as error:
        raise ValueError(error) from None
    if "start" in values:
        if not relation:
            raise ValueError("the start of a period has no end")
        end = first + _DAY
    return {
        "before": Period(None, first),
        "until": Period(None, end),
        "since": Period(first, None),
        "after": Period(end, None),
    }.get(relation, Period(first, end, " ".join(values)))


def between(first: Sequence[str], last: Sequence[str], today: date, day_first: bool) -> Period:
    """Read a range, with both its ends. In "March 3 to 5", one end lends the other its month."""
    months = [value for value in (*first, *last) if value in MONTHS]
    first, last = ([*each, *months[:1]] if _is_bare(each) else each for each in (first, last))
    start, stop = (period(each, today, "", day_first) for each in (first, last))
    assert start.since
    assert stop.last
    if start.since > stop.last:  # on a Wednesday, "Monday to Friday" is last week's
        if "ago" in last:
            return Period(stop.since, start.before)
        start = period(first, stop.last, "", day_first)
    if start.since and start.since > stop.last:
        raise ValueError("the range ends before it begins")
    return Period(start.since, stop.before)


def name(day: date, today: date) -> str | None:
    """Give the value by which a recent day is spoken of."""
    ago = (today - day).days
    if ago in (0, 1):
        return ("today", "yesterday")[ago]
    return WEEKDAYS[day.weekday()] if 1 < ago < 7 else None


def _is_bare(values: Sequence[str]) -> bool:
    return len(values) == 1 and values[0].lstrip(ORDINAL).isdigit() and len(values[0]) < 4


def _days(values: Sequence[str], today: date, point: bool, day_first: bool) -> tuple[date, date]:
    """Give the first day, and the day after the last. For a `point`, "a week ago" is one day."""
    numbers = [int(v.lstrip(ORDINAL)) for v in values if v.lstrip(ORDINAL).isdigit()]
    words = {value for value in values if not value.lstrip(ORDINAL).isdigit()} - {"start"}
    weekdays, months, units = (
        [each for each in names if each in words] for names in (WEEKDAYS, MONTHS, _UNITS)
    )
    if max(map(len, (weekdays, months, units))) > 1:
        raise ValueError(f"{values} is more than one date")
    if months or (numbers and not units):
        return _calendar(words, numbers, months, today, day_first)
    if weekdays or "weekend" in words:
        number = WEEKDAYS.index(weekdays[0] if weekdays else "saturday")
        if units == ["week"]:
            week = [value for value in values if value not in (*WEEKDAYS, "weekend")]
            day = _days(week, today, False, day_first)[0] + timedelta(number)
        else:  # on a Monday, "Monday" is a week ago, or the user would say "today"
            ago = (today.weekday() - number) % 7
            day = today - timedelta(ago or 7 * (bool(weekdays) and "this" not in words))
            day -= _WEEK * (not weekdays and ago < 2 and "last" in words)
        return day, day + _DAY * (1 if weekdays else 2)
    if units and len(numbers) < 2 and "yesterday" not in words:
        point |= "today" in words  # "a week ago today"
        back = _earlier(today, numbers[0] if numbers else int("this" not in words), units[0])
        if "past" in words or (numbers and "last" in words):
            return back, today + _DAY
        if point and words.isdisjoint(("this", "last")):
            return back, back + _DAY
        if words.isdisjoint(("this", "last", "ago")):
            raise ValueError(f"{values} is a length of time, and no date")
        return _whole(back, units[0])
    if len(words) != 1 or numbers:
        raise ValueError(f"{values} is no date")
    [word] = words
    day = {"today": today, "yesterday": today - _DAY}.get(word) or date.fromisoformat(word)
    return day, day + _DAY


def _calendar(
    words: set[str], numbers: list[int], months: list[str], today: date, day_first: bool
) -> tuple[date, date]:
    """Read a day of a month, a month or a year."""
    years, days = [n for n in numbers if n > 1900], [n for n in numbers if n <= 1900]
    month = MONTHS.index(months[0]) + 1 if months else 0
    if len(days) == 2 and not month and day_first:
        month = days.pop()
    if "year" in words and words & {"this", "last"}:
        years.append(today.year - ("last" in words))
    if len(days) > 1 or len(years) > 1 or words & {"day", "week", "month", "ago", "past"}:
        raise ValueError("there are too many numbers for one date")
    if not (month or days):
        return _whole(date(years[0], 1, 1), "year")
    if years:
        first = date(years[0], month, days[0] if days else 1)
    else:
        latest = _earlier(today, int("last" in words and not days), "month")
        first = _latest(latest, month, days[0] if days else 1)
    return (first, first + _DAY) if days else _whole(first, "month")


def _latest(limit: date, month: int, day: int) -> date:
    """Find the latest date up to a limit that has this day, and this month unless that is 0."""
    for back in range(100):  # far enough for the 29th of February
        near = _earlier(limit, back, "month")
        fits = month in (0, near.month) and day <= calendar.monthrange(near.year, near.month)[1]
        if fits and near.replace(day=day) <= limit:
            return near.replace(day=day)
    raise ValueError(f"no month {month} has a day {day}")


def _earlier(day: date, count: int, unit: str) -> date:
    if unit in ("day", "week"):
        return day - count * (_DAY if unit == "day" else _WEEK)
    year, month = divmod(day.year * 12 + day.month - 1 - count * (12 if unit == "year" else 1), 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _whole(day: date, unit: str) -> tuple[date, date]:
    """Give the calendar's day, week, month or year that a day is in."""
    first = {
        "week": day - timedelta(day.weekday()),
        "month": day.replace(day=1),
        "year": day.replace(month=1, day=1),
    }.get(unit, day)
    return first, _earlier(first, -1, unit)
