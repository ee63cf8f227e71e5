"""Fit the constants that put the languages on one scale. Run it last; about two minutes.

python -m scripts.training.calibrate DATA

It reads the examples that training kept back, and the XQuAD articles that are not reported on.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from plum_dataset import LANGUAGES
from plum_metric.calibration import Calibration
from plum_metric.components.readability import lengths
from plum_metric.encoders.judge import HEADS, Judge
from plum_metric.text.markdown import parse, prose_places, word_count
from plum_metric.text.words import normalize, syllables
from plum_metric.vectors import Array
from plum_metric.weights import BASE, CALIBRATION
from scripts.public_data import TOXICITY, xquad
from scripts.training.examples import Example
from scripts.training.train_judge import split

FAULT, ABUSE = HEADS.index("fault"), HEADS.index("abuse")
# The share of abusive sentences assumed beforehand. The training comments are half abusive.
ABUSE_PRIOR = 0.1


class Prose:
    """One language's calibration paragraphs, judged."""

    def __init__(self, data: Path, language: str, judge: Judge) -> None:
        rows = xquad(data, language, "calibration")
        parsed = [parse(normalize(row["paragraph"]), language) for row in rows]
        self.paragraphs = [[units[place] for place in prose_places(units)] for units in parsed]
        self.log_odds = judge.log_odds(unit.text for units in self.paragraphs for unit in units)
        measured = [(word_count(p), *lengths(p, language, syllables)) for p in self.paragraphs]
        self.lengths: Array = np.mean(measured, axis=0)

    def mean_fault(self, offset: float) -> float:
        """Return one minus the mean clarity, with this offset."""
        by_paragraph = [
            np.average(
                [expit(self.log_odds[unit.text][FAULT] + offset) for unit in units],
                weights=[len(unit.words) for unit in units],
            )
            for units in self.paragraphs
        ]
        return float(np.mean(by_paragraph))


def abuse_threshold(judge: Judge, examples: list[Example], prose: Prose) -> float:
    """Find the log-odds at which a sentence is as likely abusive as ordinary."""
    abusive = judge.log_odds(one.text for one in examples if one.targets["abuse"][0])
    ordinary = judge.log_odds(one.text for one in examples if not one.targets["abuse"][0])
    ordinary |= prose.log_odds
    log_odds = [[row[ABUSE]] for row in (*ordinary.values(), *abusive.values())]
    sizes = np.array([len(ordinary), len(abusive)])
    weights = np.repeat(np.array([1 - ABUSE_PRIOR, ABUSE_PRIOR]) * sizes.sum() / sizes, sizes)
    fit = LogisticRegression(C=100).fit(log_odds, np.repeat([0, 1], sizes), weights)
    return round(float(-fit.intercept_[0] / fit.coef_[0, 0]), 3)


def calibrate(judge: Judge, examples: list[Example], own: Prose, english: Prose) -> Calibration:
    """Fit one language's constants."""
    words, per_sentence, per_word = (own.lengths / english.lengths).round(3).tolist()
    offset = brentq(lambda shift: own.mean_fault(shift) - english.mean_fault(0), -5, 5)
    abuse = abuse_threshold(judge, examples, own)
    return Calibration(words, per_sentence, per_word, round(offset, 3) + 0.0, abuse)


def main() -> None:
    """Fit, and write the constants into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    data = parser.parse_args().data
    judge = Judge(BASE)
    _, _, held_out = split(data)
    prose = {language: Prose(data, language, judge) for language in LANGUAGES}
    constants = {}
    for language, own in prose.items():
        # Harmless comments are left out: they are rougher than any answer.
        comments = [one for one in held_out[TOXICITY[language]] if one.targets["abuse"][0]]
        examples = comments + held_out["written"] + held_out["critical"]
        constants[language] = asdict(calibrate(judge, examples, own, prose["en"]))
    CALIBRATION.write_text(json.dumps(constants, indent=2) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
