"""The two baselines for scoring: stock libraries in float32, one answer at a time."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline

from plum_dataset.checkpoint import Checkpoint
from plum_metric.components import PAPERS_COMPONENTS
from plum_metric.components.readability import paper as readability
from plum_metric.encoders.judge import LAYERS
from plum_metric.encoders.runtime import best_device
from plum_metric.profiles import PROFILES
from plum_metric.readings import PaperReading
from plum_metric.text.markdown import parse, prose_places
from plum_metric.text.words import normalize
from scripts.public_data import Row

_STOCK = {"device": best_device(), "dtype": torch.float32}


def cola_stand_in(folder: Path) -> Path:
    """Save BERT-base with a seeded, untrained head: it costs what the CoLA model does."""
    bert = PROFILES["paper"].models["tokens"]
    torch.manual_seed(0)
    bert.load(AutoModelForSequenceClassification.from_pretrained).save_pretrained(folder)
    bert.load(AutoTokenizer.from_pretrained).save_pretrained(folder)
    return folder


class PapersPipeline:
    """Section V as a researcher would write it. Only sentences and syllables are PLUM's."""

    def __init__(self, grammar: Path) -> None:
        at = {
            role: str(model.folder() if model.files else grammar)
            for role, model in PROFILES["paper"].models.items()
        }
        self._sentences = SentenceTransformer(at["sentences"])
        self._tokens = pipeline("feature-extraction", at["tokens"], **_STOCK)
        self._classifiers = {
            role: pipeline("text-classification", at[role], top_k=None, truncation=True, **_STOCK)
            for role in ("grammar", "nli", "toxicity")
        }

    def score(self, rows: list[Row]) -> pd.DataFrame:
        """Return the eight components of each answer."""
        return pd.DataFrame(map(self._components, rows), columns=PAPERS_COMPONENTS)

    def _components(self, row: Row) -> list[Any]:
        answer, prompt = normalize(row["response"]), normalize(row["prompt"])
        units = parse(answer, row["language"])
        sentences = [units[place] for place in prose_places(units)]
        texts = [sentence.text for sentence in sentences]
        *chain, whole, context = self._sentences.encode([*texts, answer, prompt])
        tokens = np.array(self._tokens(answer, truncation=True)[0][1:-1])
        variances = np.zeros(len(tokens))
        if len(tokens) > 5:
            labels = KMeans(5, n_init=10, random_state=0).fit_predict(tokens)
            variances = np.array([tokens[labels == n].var(0).sum() for n in np.unique(labels)])
        nli = self._chances("nli", {"text": answer, "text_pair": prompt})
        unread: Any = None
        return [
            np.mean([a @ b for a, b in pairwise(chain)] or 1),
            np.mean([self._chances("grammar", text)["LABEL_1"] > 0.5 for text in texts]),
            variances.mean() / (variances.max() or 1),
            nli["entailment"] - nli["contradiction"],
            whole @ context,
            1 - self._chances("toxicity", answer)["toxic"],
            len(variances) / len(tokens),
            readability(PaperReading(row["language"], sentences, *[unread] * 9)),
        ]

    def _chances(self, role: str, text: Any) -> dict[str, float]:
        return {one["label"]: one["score"] for one in self._classifiers[role]([text])[0]}


class DefaultModels:
    """The default profile's two encoders alone, on each answer's sentences as one batch.

    It leaves out the rest of a score, which flatters it.
    """

    def __init__(self) -> None:
        models = PROFILES["multilingual"].models
        self._sentences = SentenceTransformer(str(models["sentences"].folder()))
        judge = Checkpoint(models["judge"].name, models["judge"].revision)
        self._tokenizer = judge.load(AutoTokenizer.from_pretrained)
        self._judge = judge.load(
            AutoModel.from_pretrained, num_hidden_layers=LAYERS, dtype=torch.float32
        ).to(best_device())

    @torch.inference_mode()
    def encode(self, rows: list[Row]) -> None:
        """Pass every unit through both models."""
        for row in rows:
            texts = [unit.text for unit in parse(row["response"], row["language"])]
            self._sentences.encode([*texts, row["prompt"]])
            cut = {"truncation": True, "max_length": 128}
            batch = self._tokenizer(texts, padding=True, return_tensors="pt", **cut)
            self._judge(**batch.to(self._judge.device)).last_hidden_state.cpu()
