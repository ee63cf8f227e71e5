"""Dates and durations: an event that keeps being moved, and a journey with stops."""

import random
from calendar import monthrange
from datetime import date, timedelta

from plum_dataset.exact.puzzle import Puzzle, Word

_STEPS = (2, 3, 5, 10, 20)


def postponements(rng: random.Random, level: int) -> Puzzle:
    """Ask how many days late the event is. From level 3, that takes a calendar."""
    made = Puzzle("dates")
    start = now = date(2031, 1, 1) + timedelta(rng.randrange(2900))
    month, weekday = Word("months", start.month - 1), Word("weekdays", start.weekday())
    made.say("start", weekday=weekday, day=start.day, month=month, year=start.year)
    for step in range(_STEPS[level - 1]):
        last = now.replace(day=monthrange(now.year, now.month)[1])
        count = rng.randint(2, 9 * level)
        if level >= 3 and step % 4 == 1 and now != last:
            made.say("month_end")
            now = last
        elif level >= 3 and step % 4 == 3:
            ahead = rng.randint(1, 6)
            now += timedelta(ahead)
            made.say("next_weekday", weekday=Word("weekdays", now.weekday()))
        elif level >= 2 and rng.random() < 0.4:
            made.say("weeks_later", n=(weeks := rng.randint(2, 3 * level)))
            now += timedelta(weeks=weeks)
        else:
            is_earlier = level >= 2 and (now - start).days - count >= 2 and rng.random() < 0.5
            made.say("earlier" if is_earlier else "later", n=count)
            now += timedelta(-count if is_earlier else count)
    return made.ask("ask", (now - start).days)


def journey(rng: random.Random, level: int) -> Puzzle:
    """Ask how many minutes it takes. From level 3, that takes the time on the clock."""
    made = Puzzle("journey")
    start = now = rng.randrange(6 * 60, 12 * 60, 5 if level < 4 else 1)
    made.say("start", time=_clock(start))
    for step in range(_STEPS[level - 1] | 1 if level > 1 else 2):
        minutes = rng.randint(1, 8) * 5 if level == 1 else rng.randint(2, 59)
        if step % 2 == 0 and level >= 2 and rng.random() < 0.6:
            made.say("ride_long", hours=(hours := rng.randint(2, 4)), n=minutes)
            minutes += 60 * hours
        elif step % 2 == 0:
            made.say("ride", n=minutes)
        elif level >= 3 and step % 4 == 1:
            made.say("until", time=_clock(now + minutes))
        elif level >= 3 and now % 60:
            made.say("full_hour")
            minutes = -now % 60
        else:
            made.say("stop", n=minutes)
        now += minutes
    return made.ask("ask", now - start)


def _clock(minutes: int) -> str:
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"
