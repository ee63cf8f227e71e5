"""Fit the word weights that are added to the judge's log-odds. About a minute.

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

from plum_metric.encoders.judge import HEADS
from plum_metric.encoders.lexicon import FEATURES, word_features
from plum_metric.weights import LEXICON_WEIGHTS
from scripts.public_data import TOXICITY
from scripts.training.examples import Example
from scripts.training.train_judge import split

# Each head's inverse regularisation, and its say beside the judge; chosen on the `dev` splits
# of Hi-GEC and OLID and on the examples kept back. Neither is reported on.
SETTINGS = {"fault": (10, 0.5), "abuse": (10, 0.5), "refusal": (10, 1.0)}


def feature_matrix(texts: Iterable[str]) -> Any:
    """Return a sparse row per text."""
    rows = [word_features(text) for text in texts]
    matrix = lil_matrix((len(rows), FEATURES))
    for place, (features, value) in enumerate(rows):
        matrix[place, features] = value
    return matrix.tocsr()


def from_corrections(examples: list[Example], strength: float) -> Any:
    """Weigh each term by how often editors took it out, or put it in."""
    originals = feature_matrix(example.text for example in examples)
    edits = originals - feature_matrix(example.correction or "" for example in examples)
    labels = np.repeat([1, 0], len(examples))
    fit = LogisticRegression(C=strength, fit_intercept=False, solver="liblinear", random_state=0)
    return fit.fit(vstack([edits, -edits]), labels)


def from_labels(examples: list[Example], head: str, strength: float) -> Any:
    """Weigh each term by a head's labels."""
    labels = [example.targets[head][0] for example in examples]
    fit = LogisticRegression(C=strength, solver="liblinear", random_state=0)
    return fit.fit(feature_matrix(example.text for example in examples), labels)


def main() -> None:
    """Fit, and write the weights into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    _, fitted, _ = split(parser.parse_args().data)
    comments = [example for name in TOXICITY.values() for example in fitted[name]]
    written = fitted["written"] + fitted["critical"]
    fits = {
        # Only Hindi's corrections need the help: most are of spelling or of word choice.
        "fault": from_corrections(fitted["higec_hi"], SETTINGS["fault"][0]),
        "abuse": from_labels(comments + written, "abuse", SETTINGS["abuse"][0]),
        "refusal": from_labels(written, "refusal", SETTINGS["refusal"][0]),
    }
    terms = np.column_stack([fits[head].coef_[0] * SETTINGS[head][1] for head in HEADS])
    bias = np.hstack([fits[head].intercept_ * SETTINGS[head][1] for head in HEADS])
    save_file({"terms": terms.astype(np.float16), "bias": bias}, LEXICON_WEIGHTS)


if __name__ == "__main__":
    main()
