"""Key facts: which of some short claims an answer states, and which it denies."""

from plum_dataset.checkpoint import files_digest
from plum_dataset.pairing import ENCODER
from plum_metric.weights import BASE, CHECKER_WEIGHTS

MODELS = {"sentences": ENCODER, "checker": BASE}
# Raised whenever a change moves any verdict; tests/test_fixed_scores.py enforces it.
VERSION = 1


def signature() -> str:
    """Name all that the verdicts depend on, apart from the answers and the facts."""
    models = "|".join(f"{role}:{model.identity()}" for role, model in MODELS.items())
    weights = files_digest([CHECKER_WEIGHTS])
    return f"measure:facts-{VERSION}|{models}|weights:{weights}|precision:float32"
