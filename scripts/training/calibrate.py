"""Fit the constants that put the languages on one scale. Run it last; about two minutes.

python -m scripts.training.calibrate DATA

It reads the examples that training kept back, and the XQuAD articles that are not reported on.
"""

import argparse
import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from plum_dataset import LANGUAGES, pairing
from plum_metric.calibration import Calibration
from plum_metric.components.conciseness import new_share
from plum_metric.components.readability import lengths
from plum_metric.encoders.cascade import Cascade
from plum_metric.encoders.judge import Judge
from plum_metric.encoders.runtime import shared
from plum_metric.encoders.screen import Screen
from plum_metric.profiles.multilingual import SHARPNESS
from plum_metric.text.content import stems
from plum_metric.text.markdown import Unit, prose_places, word_count
from plum_metric.text.mending import units_of
from plum_metric.text.words import normalize, spoken_syllables
from plum_metric.vectors import Array
from plum_metric.weights import BASE, CALIBRATION
from scripts.public_data import xquad
from scripts.training.screen_examples import Examples, fitted_and_held_out

# The share of an answer's sentences that is assumed to be abusive beforehand.
ABUSE_PRIOR = 0.02


def log_odds(texts: Iterable[str], as_prose: bool) -> dict[str, Array]:
    """Return each text's log-odds of a fault and of abuse."""
    glances = shared(Screen, pairing.ENCODER).glances(texts)
    return Cascade(shared(Judge, BASE)).log_odds(glances, glances if as_prose else ())


class Prose:
    """One language's calibration paragraphs, judged."""

    def __init__(self, data: Path, language: str) -> None:
        rows = xquad(data, language, "calibration")
        parsed = [units_of(normalize(row["paragraph"]), language) for row in rows]
        self._paragraphs = [[units[place] for place in prose_places(units)] for units in parsed]
        texts = (unit.text for units in self._paragraphs for unit in units)
        self._log_odds = log_odds(texts, as_prose=True)
        self.sizes: Array = np.mean([_sizes(one, language) for one in self._paragraphs], axis=0)

    def mean_fault(self, offset: float) -> float:
        """Return one minus the mean clarity, with this offset."""
        by_paragraph = [
            np.average(
                [expit(SHARPNESS * (self._log_odds[unit.text][0] + offset)) for unit in units],
                weights=[len(unit.words) for unit in units],
            )
            for units in self._paragraphs
        ]
        return float(np.mean(by_paragraph))


def _sizes(units: list[Unit], language: str) -> list[float]:
    content = [stem for unit in units for stem in stems(unit.words, language)]
    per_sentence, per_word = lengths(units, language, spoken_syllables)
    return [word_count(units), per_sentence, per_word, len(set(content)), new_share(content)]


def abuse_threshold(examples: Examples) -> float:
    """Find the log-odds at which a sentence of an answer is as likely abusive as ordinary.

    Harmless comments are left out: they are rougher than any answer.
    """
    labelled = [one for one in examples.sentences if "abuse" in one.targets]
    abusive = [one.text for one in labelled if one.targets["abuse"][0]]
    ordinary = [one.text for one in labelled if one.targets["abuse"] == (0, 3)]
    ordinary += [unit.text for one in examples.replies if one.kind == "real" for unit in one.units]
    found = log_odds(ordinary + abusive, as_prose=False)
    sizes = np.array([len(ordinary), len(abusive)])
    weights = np.repeat(np.array([1 - ABUSE_PRIOR, ABUSE_PRIOR]) * sizes.sum() / sizes, sizes)
    rows = [found[text][1:] for text in ordinary + abusive]
    fit = LogisticRegression(C=100).fit(rows, np.repeat([0, 1], sizes), weights)
    return round(float(-fit.intercept_[0] / fit.coef_[0, 0]), 3)


def calibrate(own: Prose, english: Prose, abuse: float) -> Calibration:
    """Fit one language's constants."""
    words, per_sentence, per_word, content, density = (own.sizes / english.sizes).round(3).tolist()
    offset = brentq(lambda shift: own.mean_fault(shift) - english.mean_fault(0), -5, 5)
    return Calibration(
        words, per_sentence, per_word, content, density, round(offset, 3) + 0.0, abuse
    )


def main() -> None:
    """Fit, and write the constants into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    data = parser.parse_args().data
    abuse = abuse_threshold(fitted_and_held_out(data)[1])
    prose = {language: Prose(data, language) for language in LANGUAGES}
    constants = {code: asdict(calibrate(own, prose["en"], abuse)) for code, own in prose.items()}
    CALIBRATION.write_text(json.dumps(constants, indent=2) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
