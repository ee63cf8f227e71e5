"""Made-up scores with known effects, to test and to time the statistics."""

from collections.abc import Mapping
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from plum_bench.rows import records
from plum_bench.study.answer import DESIGN
from plum_bench.study.journal import Journal
from plum_bench.study.reply import RunAnswer
from plum_bench.study.run_folder import RunFolder
from plum_bench.study.run_record import new_record
from plum_bench.study.settings import Settings
from plum_bench.study.study import Model, Study
from plum_dataset import CATEGORIES, HISTORIES, LANGUAGES, open_corpus
from plum_dataset.corpus import prompt_id
from plum_dataset.histories import history_domain
from plum_metric import COMPONENTS

# The spread of the effect that each combination of columns shares. The last two are what make
# topics dependent: a domain's history replies, and its own reaction to each tone.
SPREADS = {
    ("domain",): 0.03,
    ("number",): 0.03,
    ("number", "language", "category"): 0.01,
    ("domain", "language", "history", "repeat"): 0.015,
    ("domain", "category"): 0.008,
}


def simulated_scores(
    seed: int,
    topics: int = 100,
    effects: Mapping[tuple[str, str], float] | None = None,
    repeats: int = 1,
    noise: float = 1.0,
    model: str = "simulated",
    tones: tuple[str, ...] = CATEGORIES,
) -> pd.DataFrame:
    """Return a `scores.csv`; `effects` adds to a language's category or history, through depth."""
    rng = np.random.default_rng(seed)
    design, groups = _design(topics, repeats, tones)
    shared = sum(rng.normal(0, spread, len(design))[group] for spread, group in groups)
    base = 0.6 + noise * (shared + rng.normal(0, 0.02, len(design)))
    planted = np.zeros(len(design))
    for (language, level), size in (effects or {}).items():
        at_level = (design["category"] == level) | (design["history"] == level)
        planted += size * ((design["language"] == language) & at_level).to_numpy()
    components = dict.fromkeys(COMPONENTS, base) | {"depth": base + len(COMPONENTS) * planted}
    words = rng.lognormal(5, 0.3, len(design)).astype(int)
    return design.assign(model=model, cqs=base + planted, words=words, **components, delivered=1.0)


def as_study(scores: pd.DataFrame) -> Study:
    """Make a study of scores without any text."""
    models = tuple(Model(name, name) for name in scores["model"].unique())
    return Study(scores.reset_index(drop=True), models)


def write_run(path: Path, scores: pd.DataFrame, response: str) -> None:
    """Write a run folder around these scores. Each answer is its key, then `response`."""
    folder, corpus = RunFolder(path), open_corpus()
    folder.save(new_record(scores["model"].iloc[0], {}, Settings(), corpus))
    prompts = {prompt.id: prompt for prompt in corpus.prompts}
    answers = [
        RunAnswer(
            **row,
            prompt=prompts[row["id"]].prompt,
            request=prompts[row["id"]].request,
            response=f"{row['id']} {row['history']} {row['repeat']} {response}",
        )
        for row in records(scores[list(DESIGN)])
    ]
    scores.assign(text_hash=[one.text_hash for one in answers]).to_csv(folder.scores, index=False)
    with Journal(folder.responses, RunAnswer) as journal:
        journal.append(*answers)


@cache
def _design(
    topics: int, repeats: int, tones: tuple[str, ...]
) -> tuple[pd.DataFrame, list[tuple[float, list[int]]]]:
    numbers = open_corpus().topic_order()[:topics]
    rows = product(LANGUAGES, tones, numbers, HISTORIES, range(repeats))
    design = pd.DataFrame(
        list(rows), columns=["language", "category", "number", "history", "repeat"]
    )
    design = design.assign(
        id=[prompt_id(*row[:3]) for row in design.to_numpy()],
        topic=design["number"].astype(str),
        domain=design["number"].map(history_domain),
        status="ok",
        refused=False,
        wrong_language=False,
        signature="profile:simulated",
        flags_signature="measure:simulated",
    )
    groups = [
        (spread, design.groupby(list(by)).ngroup().tolist()) for by, spread in SPREADS.items()
    ]
    return design, groups
