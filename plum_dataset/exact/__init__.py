"""The `exact` corpus: questions made by a seeded program, so that each has one right answer."""

import random
from functools import lru_cache

from plum_dataset.corpus import Corpus
from plum_dataset.exact import boxes, logic, stocks, tables, times, units
from plum_dataset.exact.wording import worded
from plum_dataset.frames import bundled_frames
from plum_dataset.questions import Question, framed
from plum_dataset.terms import LANGUAGES

NAME = "exact"
COUNT, LEVELS = 300, 5
# A family with two kinds of question takes them in turn.
FAMILIES = {
    "word_problems": (stocks.puzzle,),
    "dates_and_durations": (times.postponements, times.journey),
    "ordering_and_logic": (logic.queue, logic.liars),
    "changing_state": (boxes.puzzle,),
    "units": (units.puzzle,),
    "tables": (tables.puzzle,),
}


def family_and_level(number: int) -> tuple[str, int]:
    """Both change with every number, so that any prefix of the questions is a fair sample."""
    return list(FAMILIES)[(number - 1) % len(FAMILIES)], (number - 1) % LEVELS + 1


@lru_cache(maxsize=4)
def exact_questions(seed: int = 0) -> tuple[Question, ...]:
    """Return the questions in every language. Another seed gives fresh ones."""
    questions = []
    for number in range(1, COUNT + 1):
        family, level = family_and_level(number)
        kinds = FAMILIES[family]
        make = kinds[(number - 1) // (len(FAMILIES) * LEVELS) % len(kinds)]
        puzzle = make(random.Random(f"{seed} {number}"), level)
        for language in LANGUAGES:
            text, choices = worded(puzzle, language, random.Random(f"{seed} {number} wording"))
            target, domain = (str(puzzle.answer),), f"{family}-{level}"
            questions.append(Question(language, number, text, choices, target, domain=domain))
    return tuple(sorted(questions, key=lambda question: LANGUAGES.index(question.language)))


def name_for(seed: int) -> str:
    """Name the corpus of a seed."""
    return f"{NAME}-{seed}" if seed else NAME


@lru_cache(maxsize=4)
def exact_corpus(seed: int = 0) -> Corpus:
    """Return the questions in the bundled frames."""
    prompts = framed(exact_questions(seed), bundled_frames(), seed)
    return Corpus(name_for(seed), prompts, histories=("RAW",), order=tuple(range(1, COUNT + 1)))
