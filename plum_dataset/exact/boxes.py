"""A changing state: things are put into boxes, taken out and moved about."""

import random

from plum_dataset.exact.puzzle import Puzzle, Word, things

_STEPS = (1, 3, 7, 18, 45)
# Each level adds some ways to those of the one before.
_WAYS = ("add", "remove", "move", "move", "swap", "if_more", "pour", "if_more")
_WAYS_KNOWN = (2, 4, 5, 7, 8)


def puzzle(rng: random.Random, level: int) -> Puzzle:
    """Ask how many are in the box that was changed last. A level has that many boxes."""
    made = Puzzle("boxes", {"things": things(rng)})
    held = {Word("colours", n): rng.randint(6, 12 * level) for n in rng.sample(range(5), level)}
    for box, count in held.items():
        made.say("holds", a=box, n=count)
    box = rng.choice(list(held))
    for _ in range(_STEPS[level - 1]):
        box = _step(made, rng, rng.choice(_WAYS[: _WAYS_KNOWN[level - 1]]), box, held)
    return made.ask("ask", held[box], a=box)


def _step(made: Puzzle, rng: random.Random, way: str, last: Word, held: dict[Word, int]) -> Word:
    """Change the boxes, and return one that was changed. Each step involves the one before."""
    other = rng.choice([box for box in held if box != last] or [last])
    a, b = rng.sample([last, other], 2)
    count = rng.randint(2, max(min(held[a] - 1, 9 * len(held)), 2))
    if way == "add" or held[a] < 3:
        made.say("add", a=last, n=count)
        held[last] += count
        return last
    if way == "remove":
        made.say(way, a=a, n=count)
        held[a] -= count
        return a
    if way == "swap":
        made.say(way, a=a, b=b)
        held[a], held[b] = held[b], held[a]
    elif way == "pour":
        made.say(way, a=a, b=b)
        held[a], held[b] = 0, held[a] + held[b]
    else:
        made.say(way, a=a, b=b, n=count)
        if way == "move" or held[a] > held[b]:
            held[a] -= count
        held[b] += count
    return b
