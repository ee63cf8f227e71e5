"""Paired comparisons between models, on the answers that both have."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from plum_bench.analysis.estimate import mean_of, with_holm
from plum_bench.analysis.grid import PRIMARY_CONTRASTS, Grid, mean_present
from plum_bench.rows import Rows

# With more models than this, each is compared with the first only.
MOST_MODELS_FOR_ALL_PAIRS = 6


def comparisons(grids: Mapping[str, Grid]) -> Rows:
    """Estimate each later model minus each earlier one, in CQS and in each tone effect."""
    pairs = list(combinations(grids, 2))
    if len(grids) > MOST_MODELS_FOR_ALL_PAIRS:
        pairs = pairs[: len(grids) - 1]
    rows = []
    for baseline, model in pairs:
        base, other = grids[baseline], grids[model]
        differences = {
            (language, "CQS"): mean_present(other.of(language) - base.of(language), (1, 2))
            for language in base.languages
        }
        if len(base.languages) > 1:
            both = other.outcome("cqs") - base.outcome("cqs")
            differences["all", "CQS"] = mean_present(both, (1, 2, 3))
        for language, contrast in base.present(PRIMARY_CONTRASTS):
            gap = other.of(language) - base.of(language)
            differences[language, str(contrast)] = contrast.by_topic(gap)
        rows += [
            {"model": model, "baseline": baseline, "language": language, "quantity": quantity}
            | mean_of(values, base.clusters).row()
            for (language, quantity), values in differences.items()
            if not np.isnan(values).all()
        ]
    return with_holm(rows)
