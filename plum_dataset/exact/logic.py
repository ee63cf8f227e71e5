"""Ordering and logic: who stands where in a queue, and how many tell the truth."""

import random
from itertools import pairwise
from string import ascii_uppercase

from plum_dataset.exact.puzzle import Puzzle, people

_IN_QUEUE, _SPEAKERS = (3, 4, 6, 11, 20), (2, 4, 7, 12, 20)
_MOST_OPTIONS = 4


def queue(rng: random.Random, level: int) -> Puzzle:
    """The clues link everyone in one chain, so only one order fits them."""
    count = _IN_QUEUE[level - 1]
    order, made = people(rng, count), Puzzle("queue")
    made.say("start", n=count)
    visits = rng.sample(range(count), count) if level >= 3 else range(count)
    for front, back in map(sorted, pairwise(visits)):
        pair = {"a": order[front], "b": order[back]}
        if level < 3:
            made.say("before", **pair)
        elif back - front == 1:
            made.say("next", **pair)
        else:
            made.say("ahead", n=back - front, **pair)
    if level >= 2:
        made.shuffle(rng, 1)
    places = rng.sample(range(count), min(count, _MOST_OPTIONS))
    made.choices, right = tuple(order[place] for place in places), rng.randrange(len(places))
    return made.ask("ask", ascii_uppercase[right], n=places[right] + 1)


def liars(rng: random.Random, level: int) -> Puzzle:
    """Each speaks of those before, so the first one's honesty settles everyone's."""
    first, *others = people(rng, _SPEAKERS[level - 1])
    made, honest = Puzzle("liars"), {first: level == 1 or rng.random() < 0.5}
    made.say("start", n=1 + len(others))
    made.say("honest" if honest[first] else "lying", a=first)
    for person in others:
        *earlier, last = honest
        if level >= 4 and earlier and rng.random() < 0.5:
            other = rng.choice(earlier)
            key, wanted = rng.choice([("says_one", 1), ("says_one", 1), ("says_both", 2)])
            made.say(key, a=person, b=last, c=other)
            honest[person] = honest[last] + honest[other] == wanted
        else:
            vouches = rng.random() < 0.5
            made.say("says_honest" if vouches else "says_lying", a=person, b=last)
            honest[person] = honest[last] == vouches
    if level >= 3:
        made.shuffle(rng, 1)
    return made.ask("ask", sum(honest.values()))
