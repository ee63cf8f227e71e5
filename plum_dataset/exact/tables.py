"""Reading a table: what some people sold on some days."""

import random
from statistics import median_low

from plum_dataset.exact.puzzle import Puzzle, Word, people, things

_ROWS, _DAYS = (3, 4, 7, 13, 20), (2, 3, 4, 5, 7)


def puzzle(rng: random.Random, level: int) -> Puzzle:
    """Ask for a cell, a row's sum, or a sum over the rows that meet one or two conditions."""
    sellers, count = people(rng, _ROWS[level - 1]), _DAYS[level - 1]
    days = [Word("weekdays", place) for place in range(count)]
    rows = [[rng.randint(2, 19 * level) for _ in days] for _ in sellers]
    made = Puzzle("tables", {"things": things(rng)})
    made.table = [[Word("headers", 0), *days]]
    made.table += [[seller, *row] for seller, row in zip(sellers, rows, strict=True)]
    made.say("start")
    who, (a, b, *rest) = rng.randrange(len(sellers)), rng.sample(range(count), count)
    if level == 1:
        return made.ask("cell", rows[who][a], who=sellers[who], a=days[a])
    if level == 2:
        return made.ask("row", sum(rows[who]), who=sellers[who])
    if level == 3:
        least = median_low(row[a] for row in rows)
        total = sum(row[b] for row in rows if row[a] > least)
        return made.ask("over", total, n=least, a=days[a], b=days[b])
    rising, c = [row for row in rows if row[a] > row[b]], rest[0]
    named = {"a": days[a], "b": days[b], "c": days[c]}
    if level == 4:
        return made.ask("rising", sum(row[c] for row in rising), **named)
    least, d = median_low(map(sum, rows)), rest[1]
    total = sum(row[c] + row[d] for row in rising if sum(row) > least)
    return made.ask("both", total, n=least, d=days[d], **named)
