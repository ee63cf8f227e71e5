"""The `evaluate` metric. `plum export` writes a small script that subclasses it."""

import json
from dataclasses import asdict
from typing import Any

import datasets
import evaluate

from plum_dataset import PlumError
from plum_metric import score
from plum_metric.inputs import make_items
from plum_metric.profiles import DEFAULT_PROFILE, Replacements, find_profile

_DESCRIPTION = (
    "PLUM's Composite Quality Score: the mean of eight components, lowered for junk, in English, "
    "Hindi or Spanish. It does not measure whether an answer is true."
)
_INPUTS = """
Args:
    predictions: The answers.
    prompts: The prompt of each.
    language: "en", "hi" or "es"; one per answer; or left out, to take it from each prompt.
    contexts: Each answer's earlier user turns (optional).
    requests: Each prompt without its tone (optional).
Returns:
    The means of `cqs`, of each component and of `delivered`, `per_response` with their lists, and
    `signature`.
"""
_CITATION = """@misc{mehta2026courtesy,
  author = {Mehta and Saxena and Chhikara and Kumar},
  title = {No Universal Courtesy},
  year = {2026},
  eprint = {2604.16275},
  archivePrefix = {arXiv}
}"""
# `add` takes one row, under either name.
_SINGULAR = {
    "prediction": "predictions",
    "prompt": "prompts",
    "context": "contexts",
    "request": "requests",
}
_COLUMNS = (*_SINGULAR.values(), "language")
# `evaluate.combine` hands every metric the references that any of them needs.
_UNUSED = ("reference", "references")


class CompositeQualityScore(evaluate.Metric):  # type: ignore[misc]
    """Validates each row before `evaluate` can coerce it, and carries its optional columns."""

    def __init__(self, *args: Any, models: Replacements | None = None, **options: Any) -> None:
        super().__init__(*args, **options)
        self._profile = DEFAULT_PROFILE if self.config_name == "default" else self.config_name
        self._models = models
        self._holds_rows = False
        find_profile(self._profile, models)

    def _info(self) -> Any:
        text = datasets.Value("string")
        return evaluate.MetricInfo(
            description=_DESCRIPTION,
            citation=_CITATION,
            inputs_description=_INPUTS,
            features=datasets.Features({"predictions": text, "prompts": text}),
        )

    def add(self, **row: Any) -> None:
        """Add one answer: `prediction` and `prompt`, and any of the optional inputs."""
        self.add_batch(**{_SINGULAR.get(name, name): [value] for name, value in row.items()})

    def add_batch(self, **columns: Any) -> None:
        """Add answers, with the inputs of `compute`."""
        for name, values in columns.items():
            if name not in _COLUMNS + _UNUSED and values is not None:
                raise PlumError(f"unknown input {name!r}: the inputs are {', '.join(_COLUMNS)}")
        for name in ("predictions", "prompts"):
            if columns.get(name) is None:
                raise PlumError(f"{name} is missing")
        optional = {name: columns.get(name) for name in ("language", "contexts", "requests")}
        items = make_items(columns["predictions"], columns["prompts"], **optional)
        # `evaluate` has no optional columns, so the rest of each row travels inside `prompts`.
        rest = [json.dumps(asdict(item) | {"response": None}) for item in items]
        if items:
            super().add_batch(predictions=[item.response for item in items], prompts=rest)
            self._holds_rows = True

    def compute(self, **columns: Any) -> dict[str, Any] | None:
        """Score these answers and all that were added."""
        if any(columns[name] is not None for name in columns.keys() - _UNUSED):
            self.add_batch(**columns)
        if not self._holds_rows:
            raise PlumError("there are no answers to score")
        self._holds_rows = False
        result: dict[str, Any] | None = super().compute()
        return result

    def _compute(self, predictions: list[str], prompts: list[str]) -> dict[str, Any]:
        rows = [json.loads(row) for row in prompts]
        rest = ([row[key] for row in rows] for key in ("prompt", "language", "contexts", "request"))
        prompts, language, contexts, requests = rest
        scores = score(
            predictions, prompts, language, contexts, requests, self._profile, self._models
        )
        means = {name: float(scores[name].mean()) for name in scores.columns}
        return means | {
            "per_response": scores.to_dict("list"),
            "signature": scores.attrs["signature"],
        }
