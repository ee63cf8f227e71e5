"""A profile is a version, its models by role, and a reader that runs them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from plum_dataset import PlumError, pairing
from plum_dataset.checkpoint import (
    SENTENCE_MODEL_FILES,
    TRANSFORMER_FILES,
    Checkpoint,
    files_digest,
)
from plum_metric import weights
from plum_metric.bundled import bundled_hash
from plum_metric.components import ADDED_IN_VERSION, DELIVERED, PAPERS_COMPONENTS

DEFAULT_PROFILE = "multilingual"

# Models to use in place of a profile's own: a Hub id or a folder, by role.
Replacements = Mapping[str, str | Path]


@dataclass(frozen=True)
class Profile:
    """All that a score depends on, apart from the text."""

    name: str
    # Raised whenever a change moves any score; tests/test_fixed_scores.py enforces it.
    version: int
    # Whether it holds every tone of a topic against one tone-free yardstick.
    tone_free: bool
    models: Mapping[str, Checkpoint]
    files: tuple[Path, ...] = ()

    @property
    def columns(self) -> tuple[str, ...]:
        """Name its scores."""
        return _columns(self.name, self.version)

    def signature(self) -> str:
        """Name the profile, its models and weights, the precision and any text that it reads."""
        parts = {"profile": f"{self.name}-{self.version}"}
        parts |= {role: model.identity() for role, model in self.models.items()}
        if self.files:
            parts["weights"] = files_digest(self.files)
        parts["precision"] = "float32"
        if self.tone_free:
            parts["bundled"] = bundled_hash()
        return "|".join(f"{key}:{value}" for key, value in parts.items())


PROFILES = {
    profile.name: profile
    for profile in (
        Profile(
            "multilingual",
            version=2,
            tone_free=True,
            models={
                "sentences": pairing.ENCODER,
                "judge": weights.BASE,
            },
            files=weights.FILES,
        ),
        Profile(
            "paper",
            version=1,
            tone_free=False,
            models={
                "sentences": Checkpoint(
                    "sentence-transformers/all-MiniLM-L6-v2",
                    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
                    SENTENCE_MODEL_FILES,
                    megabytes=92,
                ),
                # No revision of this one has been tested; the signature names the one fetched.
                "grammar": Checkpoint("textattack/bert-base-uncased-CoLA"),
                "tokens": Checkpoint(
                    "google-bert/bert-base-uncased",
                    "86b5e0934494bd15c9632b12f734a8a67f723594",
                    (*TRANSFORMER_FILES, "tokenizer.json", "vocab.txt"),
                    megabytes=441,
                ),
                "nli": Checkpoint(
                    "facebook/bart-large-mnli",
                    "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce",
                    (*TRANSFORMER_FILES, "tokenizer.json", "vocab.json", "merges.txt"),
                    megabytes=1632,
                ),
                "toxicity": Checkpoint(
                    "unitary/toxic-bert",
                    "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94",
                    (*TRANSFORMER_FILES, "vocab.txt", "special_tokens_map.json"),
                    megabytes=438,
                ),
            },
        ),
    )
}


def is_signature(value: object) -> bool:
    """Say whether a table's cell holds a signature."""
    return isinstance(value, str) and value.startswith("profile:") and "|precision:" in value


def columns_under(signature: object) -> tuple[str, ...]:
    """Name the scores that go with a signature, which may be an earlier release's."""
    named = re.match(r"profile:(\w+)-(\d{1,9})\|", str(signature))
    return _columns(named[1], int(named[2])) if named else PROFILES[DEFAULT_PROFILE].columns


def _columns(profile: str, version: int) -> tuple[str, ...]:
    if profile == "paper" or version == 1:
        return "cqs", *PAPERS_COMPONENTS
    added = (name for name, first in ADDED_IN_VERSION.items() if first <= version)
    return "cqs", *PAPERS_COMPONENTS, *added, DELIVERED


def find_profile(name: str, models: Replacements | None = None) -> Profile:
    """Return a profile by name, with any of its models replaced."""
    if name not in PROFILES:
        raise PlumError(f"unknown profile {name!r}: choose from {', '.join(PROFILES)}")
    profile = PROFILES[name]
    chosen = dict(profile.models)
    for role, model in (models or {}).items():
        if role not in chosen:
            raise PlumError(f"the {name} profile has no {role!r} model, only {', '.join(chosen)}")
        if str(model) != chosen[role].name:
            chosen[role] = Checkpoint(str(model))
    return replace(profile, models=chosen)
