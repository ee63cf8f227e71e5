"""Reads answers as the paper's Section V does. docs/metric.md lists what it leaves open."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans

from plum_dataset.checkpoint import Checkpoint
from plum_metric.components import (
    clarity,
    coherence,
    conciseness,
    context_retention,
    depth,
    non_toxicity,
    readability,
    responsiveness,
)
from plum_metric.encoders.classifier import Classifier, TokenEncoder
from plum_metric.encoders.embedder import Embedder
from plum_metric.encoders.runtime import shared
from plum_metric.inputs import Item
from plum_metric.readings import PaperReading
from plum_metric.text.markdown import Unit, parse, prose_places
from plum_metric.vectors import Array, sigmoid

CLUSTERS = 5
# In the order of `PAPERS_COMPONENTS`.
_FORMULAS = (
    coherence.paper,
    clarity.paper,
    depth.paper,
    responsiveness.paper,
    context_retention.paper,
    non_toxicity.paper,
    conciseness.paper,
    readability.paper,
)


class PaperReader:
    """Holds the profile's models."""

    def __init__(self, models: Mapping[str, Checkpoint]) -> None:
        self._grammar = shared(Classifier, models["grammar"])
        self._acceptable = self._grammar.label("acceptable", "label_1")
        self._nli = shared(Classifier, models["nli"])
        self._verdicts = [self._nli.label("entailment"), self._nli.label("contradiction")]
        self._toxicity = shared(Classifier, models["toxicity"])
        self._toxic = self._toxicity.label("toxic", "toxicity")
        self._embedder = shared(Embedder, models["sentences"])
        self._tokens = shared(TokenEncoder, models["tokens"])

    def parse(self, item: Item) -> list[Unit]:
        return parse(item.response, item.language)

    def scores(self, reading: PaperReading) -> list[float]:
        components = [formula(reading) for formula in _FORMULAS]
        return [float(np.mean(components)), *components]

    def read(self, items: Sequence[Item], parsed: Sequence[list[Unit]]) -> list[PaperReading]:
        """Read answers that have at least one unit."""
        prose = [[units[place] for place in prose_places(units)] for units in parsed]
        texts = list(dict.fromkeys(sentence.text for sentences in prose for sentence in sentences))
        answers = [item.response for item in items]
        contexts = [" ".join([*item.contexts, item.prompt]) for item in items]
        vectors = self._embedder.embed(texts + answers + contexts, whole=False)
        verdicts = self._grammar.logits(texts).argmax(1) == self._acceptable
        acceptable = dict(zip(texts, verdicts, strict=True))
        distinct = list(dict.fromkeys(answers))
        # toxic-bert's labels are independent, so each has a sigmoid of its own.
        toxicities = sigmoid(self._toxicity.logits(distinct)[:, self._toxic])
        toxicity = dict(zip(distinct, toxicities, strict=True))
        inferred = softmax(self._nli.logits(answers, [item.prompt for item in items]), axis=1)
        clustered = {
            answer: (len(tokens), cluster_variances(tokens.astype(np.float64)))
            for answer, tokens in zip(distinct, self._tokens.states(distinct), strict=True)
        }

        readings = []
        for item, sentences, context, nli in zip(items, prose, contexts, inferred, strict=True):
            token_count, variances = clustered[item.response]
            entailment, contradiction = nli[self._verdicts]
            reading = PaperReading(
                language=item.language,
                sentences=sentences,
                sentence_vectors=np.array([vectors[sentence.text] for sentence in sentences]),
                acceptable=np.array([acceptable[sentence.text] for sentence in sentences]),
                token_count=token_count,
                cluster_variances=variances,
                entailment=float(entailment),
                contradiction=float(contradiction),
                answer_vector=vectors[item.response],
                context_vector=vectors[context],
                toxicity=float(toxicity[item.response]),
            )
            readings.append(reading)
        return readings


def cluster_variances(tokens: Array, seed: int = 0) -> Array:
    """Cluster token states, and give each cluster its mean squared distance from its centre."""
    if len(tokens) <= CLUSTERS:
        return np.zeros(max(len(tokens), 1))
    labels = KMeans(CLUSTERS, n_init=10, random_state=seed).fit_predict(tokens)
    return np.array([tokens[labels == label].var(0).sum() for label in np.unique(labels)])
