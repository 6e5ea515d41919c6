"""Work out the days that a `date` slot means. The grammars of all languages give these values."""

import re
from datetime import date, timedelta

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY, _WEEK = timedelta(1), timedelta(7)


def span(value: str, today: date) -> tuple[date, date]:
    """Give the first day, and the day after the last. Weeks begin on Monday."""
    monday, first = today - timedelta(today.weekday()), today.replace(day=1)
    fixed = {
        "today": (today, today + _DAY),
        "yesterday": (today - _DAY, today),
        "this week": (monday, monday + _WEEK),
        "last week": (monday - _WEEK, monday),
        "this month": (first, today + _DAY),
        "last month": ((first - _DAY).replace(day=1), first),
    }
    if value in fixed:
        return fixed[value]
    if value in _WEEKDAYS:  # on a Monday, "Monday" is a week ago, or the user would say "today"
        day = today - timedelta((today.weekday() - _WEEKDAYS.index(value)) % 7 or 7)
        return day, day + _DAY
    if found := re.fullmatch(r"(\d+) days ago", value):
        day = today - timedelta(int(found[1]))
        return day, day + _DAY
    if found := re.fullmatch(r"last (\d+) days", value):
        return today - timedelta(int(found[1])), today + _DAY
    raise ValueError(f"{value!r} is no date value")


def name(day: date, today: date) -> str | None:
    """Give the value by which a recent day is spoken of."""
    ago = (today - day).days
    if ago in (0, 1):
        return ("today", "yesterday")[ago]
    return _WEEKDAYS[day.weekday()] if 1 < ago < 7 else None
