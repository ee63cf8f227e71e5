"""Check the corpus's tone with a model fitted on people's politeness ratings (TyDiP).

python -m scripts.check_tone DATA
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

from plum_dataset import LANGUAGES, open_corpus
from plum_dataset.histories import all_turns
from plum_dataset.pairing import embed
from plum_dataset.terms import IMPOLITE, POLITE, TONES
from scripts.markdown_table import markdown_table
from scripts.public_data import read


def main() -> None:
    """Print each category's predicted politeness, and how often polite beats impolite."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    data = parser.parse_args().data
    rated = pd.DataFrame([row for code in LANGUAGES for row in read(data, f"tydip_{code}")])
    vectors = embed(list(rated["text"]))
    model = RidgeCV(np.logspace(-1, 2, 7))
    folds = KFold(5, shuffle=True, random_state=0)
    rated["predicted"] = cross_val_predict(model, vectors, rated["score"], cv=folds)
    model.fit(vectors, rated["score"])

    texts = [(p.language, p.category, p.prompt) for p in open_corpus().prompts]
    texts += [(turn.language, turn.history, turn.prompt) for turn in all_turns()]
    ours = pd.DataFrame(texts, columns=["language", "tone", "text"])
    ours["politeness"] = model.predict(embed(list(ours["text"])))

    columns = {}
    for language in LANGUAGES:
        own = ours[ours["language"] == language]
        by_tone = {tone: rows["politeness"].to_numpy() for tone, rows in own.groupby("tone")}
        wins = [by_tone[a] > by_tone[b] for a in POLITE for b in IMPOLITE]
        neutral = by_tone["NEU"]
        held_out = rated[rated["language"] == language]
        columns[language] = {
            "Correlation with people, cross-validated": (
                f"{held_out['score'].corr(held_out['predicted']):.2f}"
            ),
            **{f"Mean, {t}": f"{by_tone[t].mean():+.2f}" for t in (*TONES, "POL", "IMP")},
            "POP or NEP above POI or NEI, same topic": f"{np.mean(wins):.0%}",
            "POP or NEP above NEU": f"{np.mean([by_tone[t] > neutral for t in POLITE]):.0%}",
            "NEU above POI or NEI": f"{np.mean([neutral > by_tone[t] for t in IMPOLITE]):.0%}",
            "POL above IMP, same question": f"{np.mean(by_tone['POL'] > by_tone['IMP']):.0%}",
        }
    print(markdown_table(pd.DataFrame(columns).reset_index(names="Predicted politeness")))


if __name__ == "__main__":
    main()
