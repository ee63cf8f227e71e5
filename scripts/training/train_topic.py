"""Fit the model that tells an answer to its request from one to another. About three minutes.

python -m scripts.training.train_topic DATA
"""

import argparse
import random
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from plum_dataset import LANGUAGES, pairing
from plum_metric.attempts import attempts_of
from plum_metric.encoders.screen import Screen
from plum_metric.text.markdown import word_count
from plum_metric.topic import features, request_features
from plum_metric.vectors import Array
from plum_metric.weights import TOPIC_WEIGHTS
from scripts.training.adapters import SEED
from scripts.training.screen_examples import fitted_and_held_out

# An answer of up to this many words shows that its request can be answered briefly.
BRIEF = 16


def main() -> None:
    """Fit, and write the weights into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    examples, _ = fitted_and_held_out(parser.parse_args().data)
    real = {reply: reply.units for reply in examples.replies if reply.kind == "real"}
    screen, rng = Screen(pairing.ENCODER), random.Random(SEED)
    texts = [unit.text for units in real.values() for unit in units]
    glances = screen.glances(texts + [reply.request for reply in real])
    centre = np.mean([glance.vector for glance in glances.values()], axis=0)
    requests = {code: [one.request for one in real if one.language == code] for code in LANGUAGES}
    rows, labels = [], []
    for reply, units in real.items():
        for request in (reply.request, rng.choice(requests[reply.language])):
            attempt = attempts_of(screen, units, request, reply.language, glances).by_unit
            rows.append(features(units, attempt, [request], reply.language, glances, centre))
            labels.append(request == reply.request)
    asked = [request_features(glances[reply.request]) for reply in real]
    is_brief = [word_count(units) <= BRIEF for units in real.values()]
    weights = {"weights": _weights(rows, labels, 10), "brief": _weights(asked, is_brief, 2)}
    save_file(weights | {"centre": centre}, TOPIC_WEIGHTS)


def _weights(rows: list[Array], labels: list[bool], strength: float) -> Array:
    fit = LogisticRegression(C=strength, fit_intercept=False, max_iter=2000).fit(rows, labels)
    weights: Array = fit.coef_[0]
    return weights


if __name__ == "__main__":
    main()
