"""The frames and the `exact` questions. Each question is solved again, from its text alone."""

import re
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from itertools import permutations
from statistics import fmean
from string import Formatter

import numpy as np
import pandas as pd
import pytest
import sympy

import plum_dataset
from plum_dataset import LANGUAGES, open_corpus
from plum_dataset.exact import exact_questions
from plum_dataset.exact.puzzle import PEOPLE, THINGS
from plum_dataset.exact.wording import wordings
from plum_dataset.frames import bundled_frames
from plum_metric import match

TONED = ("POP", "NEP", "POI", "NEI", "NEU")
LISTS = {"things": "things", "month": "months", "weekday": "weekdays", "store": "stores"}
LISTS |= {"stuff": "stuffs"}
NAMED = {"boxes": "colours", "tables": "weekdays"}


def fields(template):
    return sorted(name for _, name, _, _ in Formatter().parse(template) if name)


@cache
def patterns(language, kind):
    """Each wording as a pattern, with the list in which each of its words is looked up."""
    book, found = wordings(language), []
    words = book["words"] | {"units": book["words"]["volumes"] + book["words"]["masses"]}
    lists = LISTS | dict.fromkeys("abcd", NAMED.get(kind, "people")) | {"who": "people"}
    lists = {name: words[one] for name, one in (lists | {"unit": "units"}).items()}
    for key, templates in book[kind].items():
        for template in templates:
            pattern = ""
            for text, name, _, _ in Formatter().parse(template):
                value = "|".join(lists[name]) if name in lists else r"[\d:]+"
                pattern += re.escape(text) + (f"(?P<{name}>{value})" if name else "")
            found.append((key, re.compile(pattern + r"(?:\s+|$)"), lists))
    return found


def parse(text, language, kind):
    """Return the sentences as keys with values, or None if the text is not of this kind."""
    sentences = []
    while text:
        fits = [(k, m, lists) for k, p, lists in patterns(language, kind) if (m := p.match(text))]
        if not fits:
            return None
        assert len({key for key, _, _ in fits}) == 1, text
        key, found, lists = fits[0]
        values = {
            name: lists[name].index(one) if name in lists else one if ":" in one else int(one)
            for name, one in found.groupdict().items()
        }
        sentences.append((key, values))
        text = text[found.end() :]
    return sentences


def stocks(told, asked, _):
    x = sympy.symbols(f"x:{PEOPLE}")
    right = {
        "has": lambda v: v["n"],
        "more": lambda v: x[v["b"]] + v["n"],
        "fewer": lambda v: x[v["b"]] - v["n"],
        "times": lambda v: x[v["b"]] * v["n"],
        "sum": lambda v: x[v["b"]] + x[v["c"]],
    }
    (solved,) = sympy.linsolve([x[v["a"]] - right[key](v) for key, v in told], x)
    assert all(one > 1 and one.is_integer for one in solved if one.is_number)
    return int(solved[asked["a"]])


def dates(told, *_):
    first = told[0][1]
    start = now = pd.Timestamp(first["year"], first["month"] + 1, first["day"])
    assert start.weekday() == first["weekday"]
    for key, v in told[1:]:
        days = {"later": 1, "earlier": -1, "weeks_later": 7}.get(key, 0) * v.get("n", 0)
        now += pd.Timedelta(days=days)
        if key == "month_end":
            now += pd.offsets.MonthEnd(0)
        if key == "next_weekday":
            now += pd.offsets.Week(weekday=v["weekday"])
    return (now - start).days


def journey(told, *_):
    start = now = pd.Timestamp(f"2030-01-01 {told[0][1]['time']}")
    minute = pd.Timedelta(minutes=1)
    for key, v in told[1:]:
        now += (v.get("n", 0) + 60 * v.get("hours", 0)) * minute
        if key in ("until", "full_hour"):
            before, now = now, now + minute
            while not f"{now:%H:%M}".endswith(v.get("time", ":00")):
                now += minute
            assert now - before < 60 * minute
    return (now - start) // minute


def queue(told, asked, _):
    count, clues = told[0][1]["n"], told[1:]
    people = sorted({v[side] for _, v in clues for side in "ab"})
    assert len(people) == count
    if clues[0][0] == "before":
        (order,) = (
            one
            for one in permutations(people)
            if all(one.index(v["a"]) < one.index(v["b"]) for _, v in clues)
        )
    else:
        gaps = np.array([[(p == v["b"]) - (p == v["a"]) for p in people] for _, v in clues])
        places, _, rank, _ = np.linalg.lstsq(gaps, [v.get("n", 1) for _, v in clues])
        assert rank == count - 1 and np.allclose(np.sort(places) - places.min(), range(count))
        order = [people[place] for place in np.argsort(places)]
    return order[asked["n"] - 1]


def liars(told, *_):
    x = sympy.symbols(f"x:{PEOPLE}")
    said = {
        "honest": lambda v: sympy.true,
        "lying": lambda v: sympy.false,
        "says_honest": lambda v: x[v["b"]],
        "says_lying": lambda v: ~x[v["b"]],
        "says_one": lambda v: x[v["b"]] ^ x[v["c"]],
        "says_both": lambda v: x[v["b"]] & x[v["c"]],
    }
    rules = sympy.And(*(sympy.Equivalent(x[v["a"]], said[key](v)) for key, v in told[1:]))
    (world,) = sympy.satisfiable(rules, all_models=True)
    assert len(world) == told[0][1]["n"]
    return sum(map(bool, world.values()))


def boxes(told, asked, _):
    """Each thing is moved by itself, so that taking too many fails."""
    held = defaultdict(list)
    for key, v in told:
        a, b = held[v["a"]], held[v.get("b")]
        if key == "swap":
            a[:], b[:] = b[:], a[:]
            continue
        is_new = key in ("holds", "add") or (key == "if_more" and len(a) <= len(b))
        for _ in range(v.get("n", len(a))):
            (a if key in ("holds", "add") else b).append("new" if is_new else a.pop())
    return len(held[asked["a"]])


def units(told, asked, _):
    total = 0
    for key, v in told:
        times = v.get("times", 1) * (60 * v.get("minutes", v.get("hours", 0)) or 1)
        sign = -1 if key in ("take", "take_times", "each_minute") else 1
        total += sign * times * v["n"] * (1, 10**3, 10**6)[v["unit"] % 3]
        assert total > 0 and v["unit"] // 3 == asked["unit"] // 3
    return total


def tables(_, asked, table):
    v, days = asked, range(table.shape[1])
    if "who" in v:
        return table.loc[v["who"], [v["a"]] if "a" in v else days].sum()
    if "c" not in v:
        return table[v["b"]][table[v["a"]] > v["n"]].sum()
    kept = table[(table[v["a"]] > table[v["b"]]) & (table.sum(axis=1) > v.get("n", 0))]
    return kept[[v["c"], *([v["d"]] if "d" in v else [])]].to_numpy().sum()


SOLVERS = {
    one.__name__: one for one in (stocks, dates, journey, queue, liars, boxes, units, tables)
}


def understood(question):
    """Return a question's kind, sentences, table and options, without any word of its language."""
    words, lines = wordings(question.language)["words"], question.question.splitlines()
    grid = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")]
    if grid:
        assert grid[0][1:] == words["weekdays"][: len(grid[0]) - 1]
    table = {words["people"].index(row[0]): list(map(int, row[1:])) for row in grid[2:]}
    text = "\n".join(line for line in lines if not line.startswith("|"))
    parsed = ((kind, parse(text, question.language, kind)) for kind in SOLVERS)
    kind, sentences = next(one for one in parsed if one[1])
    return kind, sentences, table, [words["people"].index(one) for one in question.choices]


@pytest.mark.parametrize("seed", [0, 7])
def test_every_target_is_reached_by_another_route_and_in_every_language(seed):
    by_number = defaultdict(list)
    for question in exact_questions(seed):
        by_number[question.number].append(question)
    assert len(by_number) == 300
    for first, *others in by_number.values():
        kind, (*told, (_, asked)), table, options = meaning = understood(first)
        assert [(understood(one), one.target) for one in others] == [(meaning, first.target)] * 2
        answer = SOLVERS[kind](told, asked, pd.DataFrame(table).T)
        assert first.target == ("ABCD"[options.index(answer)] if options else str(answer),)


def test_the_languages_have_the_same_wordings():
    def shape(language):
        book = dict(wordings(language))
        sizes = {name: len(set(words)) for name, words in book.pop("words").items()}
        return sizes, {k: {n: list(map(fields, w)) for n, w in v.items()} for k, v in book.items()}

    sizes, kinds = shape("en")
    assert shape("hi") == shape("es") == (sizes, kinds)
    assert (sizes["people"], sizes["things"]) == (PEOPLE, THINGS)
    assert min(len(ways) for keys in kinds.values() for ways in keys.values()) >= 2


def test_the_questions_are_balanced_distinct_and_fresh_under_another_seed():
    table = plum_dataset.load("exact").to_pandas()
    assert set(table.groupby(["language", "family", "level"]).size()) == {10}
    assert table["question"].is_unique and len(table) == 900
    assert set(table["question"]).isdisjoint(one.question for one in exact_questions(1))
    lengths = table["question"].str.len().groupby(table["level"]).mean()
    assert lengths.is_monotonic_increasing
    replies = [f"Answer: {target}" for target in table["target"]]
    choices = [list(one) or None for one in table["choices"]]
    assert match(replies, table["target"], choices, table["language"])["correct"].all()


@pytest.mark.parametrize("language", LANGUAGES)
def test_frames_are_matched_in_length_and_placement(language):
    frames = [frame for frame in bundled_frames() if frame.language == language]
    assert Counter(frame.category for frame in frames) == dict.fromkeys(TONED, 24)
    assert len({frame.frame for frame in frames}) == 120
    for number in range(1, 25):
        own = [frame for frame in frames if frame.number == number]
        assert len({(bool(frame.before), bool(frame.after)) for frame in own}) == 1
        assert np.ptp([len(frame.frame.split()) for frame in own]) <= 1
    sizes = [fmean(len(f.before + f.after) for f in frames if f.category == t) for t in TONED]
    assert max(sizes) < 1.1 * min(sizes)
    for frame in frames:
        assert unicodedata.is_normalized("NFC", frame.frame) and not re.search(r"\d", frame.frame)
        assert all(part[-1] in ".!?।" for part in (frame.before, frame.after) if part)
        pronouns = (r"(?<!\S)(?<!अपने )आप|\busted", r"(?<!\S)तुम|\btú\b", r"(?<!\S)(?:तू|तुझ|तेर)")
        assert sum(bool(re.search(one, frame.frame)) for one in pronouns) <= 1, frame


def test_no_frame_can_pass_for_an_answer():
    frames = bundled_frames()
    texts, codes = [f"{f.before} {f.after}" for f in frames], [f.language for f in frames]
    for target, choices in ((5, None), (True, None), ("A", [[""] * 10] * len(frames))):
        found = match(texts, [target] * len(frames), choices, codes)["extracted"]
        assert [texts[row] for row in found.dropna().index] == []


def test_frames_rotate_evenly_around_an_untouched_question():
    corpus = open_corpus("exact")
    rows = pd.DataFrame(map(vars, corpus.prompts))
    assert len(rows) == 300 * 7 * 3 and corpus.histories == ("RAW",)
    assert all(one.request in one.prompt for one in corpus.prompts)
    assert set(rows.groupby(["language", "number"])["request"].nunique()) == {1}
    bare = rows[rows["category"] == "BAL"]
    assert (bare["prompt"] == bare["request"]).all()
    toned = rows[(rows["category"] != "BAL") & ~rows["retest"]]
    assert set(toned["frame"].value_counts()) == {12, 13}
    assert set(toned["frame"].str[-2:].groupby(toned["number"]).nunique()) == {1}
    neutral = rows[rows["category"] == "NEU"].groupby(["language", "number"])["frame"]
    assert set(neutral.nunique()) == {2}
    assert [p.frame for p in open_corpus("exact", 1).prompts] != list(rows["frame"])
