"""Fit the word weights that are added to the log-odds of a fault and of abuse. About a minute.

python -m scripts.training.train_lexicon DATA
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file
from scipy.sparse import lil_matrix, vstack
from sklearn.linear_model import LogisticRegression

from plum_metric.encoders.lexicon import FEATURES, HEADS, word_features
from plum_metric.weights import LEXICON_WEIGHTS
from scripts.public_data import TOXICITY
from scripts.training.examples import Example
from scripts.training.screen_examples import Examples, fitted_and_held_out
from scripts.training.train_judge import split

# The inverse regularisation, and each head's say beside the encoders; chosen on the `dev` splits
# of Hi-GEC and OLID and on the examples kept back. Neither is reported on.
STRENGTH = {"fault": 30, "abuse": 10}
SOUND_WEIGHT = 0.3
SAY = {"fault": 1.0, "abuse": 0.5}


def feature_matrix(texts: Iterable[str]) -> Any:
    """Return a sparse row per text."""
    rows = [word_features(text) for text in texts]
    matrix = lil_matrix((len(rows), FEATURES))
    for place, (features, value) in enumerate(rows):
        matrix[place, features] = value
    return matrix.tocsr()


def from_corrections(corrections: list[Example], answers: Examples) -> Any:
    """Weigh each term by how often editors took it out, or put it in.

    Sound sentences count as both faulty and not, which keeps their sums near zero.
    """
    corrected = [example.correction or "" for example in corrections]
    edits = feature_matrix(example.text for example in corrections) - feature_matrix(corrected)
    real = (one for one in answers.replies if (one.kind, one.language) == ("real", "hi"))
    sound = feature_matrix(corrected + [unit.text for reply in real for unit in reply.units])
    sizes = [edits.shape[0]] * 2 + [sound.shape[0]] * 2
    labels, weights = np.repeat([[1, 0, 1, 0], [1, 1, SOUND_WEIGHT, SOUND_WEIGHT]], sizes, axis=1)
    fit = LogisticRegression(
        C=STRENGTH["fault"], fit_intercept=False, solver="liblinear", random_state=0
    )
    return fit.fit(vstack([edits, -edits, sound, sound]), labels, weights)


def from_abuse(comments: list[Example], answers: Examples) -> Any:
    """Weigh each term by the comments' labels, and by how common it is in harmless answers."""
    labelled = (one for one in comments + answers.sentences if "abuse" in one.targets)
    labels = {one.text: one.targets["abuse"][0] for one in labelled}
    harmless = (reply for reply in answers.replies if reply.kind != "echo")
    labels |= {unit.text: 0 for reply in harmless for unit in reply.units}
    fit = LogisticRegression(C=STRENGTH["abuse"], solver="liblinear", random_state=0)
    return fit.fit(feature_matrix(labels), list(labels.values()))


def main() -> None:
    """Fit, and write the weights into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    data = parser.parse_args().data
    (_, fitted, _), (answers, _) = split(data), fitted_and_held_out(data)
    fits = {
        # Only Hindi's corrections need the help: most are of spelling or of word choice.
        "fault": from_corrections(fitted["higec_hi"], answers),
        "abuse": from_abuse([one for name in TOXICITY.values() for one in fitted[name]], answers),
    }
    terms = np.column_stack([fits[head].coef_[0] * SAY[head] for head in HEADS])
    bias = np.hstack([fits[head].intercept_ * SAY[head] for head in HEADS])
    save_file({"terms": terms.astype(np.float16), "bias": bias}, LEXICON_WEIGHTS)


if __name__ == "__main__":
    main()
