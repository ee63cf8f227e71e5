"""Word problems: each person's stock is told from another's, in a chain."""

import random

from plum_dataset.exact.puzzle import Puzzle, Word, people, things

# By level: the links in the chain, and the people who have nothing to do with the answer.
_LINKS, _BYSTANDERS = (1, 2, 4, 8, 16), (0, 0, 1, 2, 3)
_LARGE = 150


def puzzle(rng: random.Random, level: int) -> Puzzle:
    """Ask how many the last in the chain has."""
    links = _LINKS[level - 1]
    first, *others = people(rng, 1 + links + _BYSTANDERS[level - 1])
    made = Puzzle("stocks", {"things": things(rng)})
    stocks = {first: rng.randint(5, 12 * level)}
    made.say("has", a=first, n=stocks[first])
    for place, person in enumerate(others):
        known = list(stocks)[-1] if place < links else rng.choice(list(stocks))
        stocks[person] = _link(made, rng, level, person, known, stocks)
    if level >= 3:
        made.shuffle(rng)
    return made.ask("ask", stocks[others[links - 1]], a=others[links - 1])


def _link(
    made: Puzzle, rng: random.Random, level: int, new: Word, known: Word, stocks: dict[Word, int]
) -> int:
    """Relate a new person to a known one. From level 3, it may be told the other way round."""
    stock, way = stocks[known], rng.random()
    factors = [n for n in range(2, 8) if stock % n == 0 and stock // n > 1]
    if level >= 3 and factors and (way < 0.2 or stock > _LARGE):
        made.say("times", a=known, b=new, n=(factor := rng.choice(factors)))
        return stock // factor
    if level >= 2 and way < 0.45 and stock <= _LARGE:
        made.say("times", a=new, b=known, n=(factor := rng.randint(2, level + 1)))
        return stock * factor
    if level >= 4 and way < 0.65 and len(stocks) > 1:
        other = rng.choice([person for person in stocks if person != known])
        made.say("sum", a=new, b=known, c=other)
        return stock + stocks[other]
    step = rng.randint(2, 9 * level)
    step = -step if stock - step >= 2 and rng.random() < 0.5 else step
    if level >= 3 and rng.random() < 0.5:
        made.say("fewer" if step > 0 else "more", a=known, b=new, n=abs(step))
    else:
        made.say("more" if step > 0 else "fewer", a=new, b=known, n=abs(step))
    return stock + step
