"""Units: water or flour comes and goes, in small, middling and large measures."""

import random

from plum_dataset.exact.puzzle import Puzzle, Word

_STEPS = (0, 2, 4, 9, 18)


def puzzle(rng: random.Random, level: int) -> Puzzle:
    """Ask what is left, in the smallest unit. Each unit is a thousand of the one before."""
    kind = rng.randrange(2)
    units = [Word(("volumes", "masses")[kind], place) for place in range(3)]
    made = Puzzle("units", {"store": Word("stores", kind), "stuff": Word("stuffs", kind)})
    size, count = 2 if level >= 4 else 1, rng.randint(2, 9 if level != 3 else 60)
    made.say("start", n=count, unit=units[size])
    total = count * 1000**size
    for step in range(_STEPS[level - 1]):
        size = step % 2 if level == 2 else rng.randrange(2)
        count = rng.randint(2, 4 * level) if size else rng.randint(2, 95) * (10 if level < 4 else 1)
        amount, times = count * 1000**size, rng.randint(2, 4 * level)
        values: dict[str, int | Word] = {"n": count, "unit": units[size]}
        way = rng.randrange(min(level + 1, 5)) if level >= 3 else rng.randrange(2)
        if way == 3 and level >= 4 and not size:
            made.say("each_second", minutes=times, **values)
            total += amount * 60 * times
        elif way == 4 and total > amount * 60 * 2:
            made.say("each_minute", hours=2, **values)
            total -= amount * 60 * 2
        elif way >= 2 and total > amount * times:
            made.say("take_times", times=times, **values)
            total -= amount * times
        else:
            is_taken = way == 1 and total > amount
            made.say("take" if is_taken else "add", **values)
            total += -amount if is_taken else amount
    return made.ask("ask", total, unit=units[0])
