"""Finds the request in a prompt, by tagging each word as tone or not."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import regex
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from plum_metric.encoders.judge import FROZEN_LAYERS
from plum_metric.encoders.packed import MAX_TOKENS, PackedEncoder
from plum_metric.encoders.runtime import in_batches, windows
from plum_metric.text.words import WORD
from plum_metric.weights import TAGGER_WEIGHTS

_WIDTH = 96
_SURE = 1.5
_DEVANAGARI = regex.compile(r"\p{Devanagari}")
_LOOSE_ENDS = regex.compile(r"^[\s,.;:!?।¿¡–—-]+|[\s,.;:!?।¿¡–—-]+$")


class ToneHead(nn.Module):
    """From the states of a text's words to the log-odds that each is only tone."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Dropout(0.3), nn.Linear(width, 2 * _WIDTH), nn.GELU())
        self.context = nn.GRU(2 * _WIDTH, _WIDTH, batch_first=True, bidirectional=True)
        self.decide = nn.Linear(2 * _WIDTH, 1)

    def forward(self, words: Tensor) -> Tensor:
        narrow = self.narrow(words)
        log_odds: Tensor = self.decide(narrow + self.context(narrow)[0]).squeeze(-1)
        return log_odds


def word_states(model: PackedEncoder, tokenizer: Any, texts: Sequence[str]) -> list[Tensor]:
    """Return a (words, width) matrix for each text: the mean state of each word's tokens."""
    owners, parts = windows(tokenizer, texts, MAX_TOKENS)
    states = in_batches(lambda ids: model(ids, FROZEN_LAYERS), [part.ids for part in parts])
    starts = [[word.start() for word in WORD.finditer(text)] for text in texts]
    ends = [[word.end() for word in WORD.finditer(text)] for text in texts]
    totals = [torch.zeros(len(words), model.width) for words in starts]
    counts = [torch.zeros(len(words), 1) for words in starts]
    for text, part, window in zip(owners, parts, states, strict=True):
        for (start, end), state in zip(part.offsets, window.cpu(), strict=True):
            word = bisect_left(starts[text], end) - 1
            if word >= 0 and start < ends[text][word]:
                totals[text][word] += state
                counts[text][word] += 1
    return [total / count.clamp(min=1) for total, count in zip(totals, counts, strict=True)]


class RequestTagger:
    """Strips the tone from prompts that the bundled corpus does not hold."""

    def __init__(self, model: PackedEncoder, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer
        self._head = ToneHead(model.width).eval()
        self._head.load_state_dict(load_file(TAGGER_WEIGHTS))

    def extract(self, prompts: Iterable[str]) -> dict[str, str]:
        """Return each distinct prompt without its tone."""
        requests = {prompt: prompt for prompt in prompts}
        worded = [prompt for prompt in requests if WORD.search(prompt)]
        if worded:
            with torch.inference_mode():
                states = word_states(self._model, self._tokenizer, worded)
                for prompt, words in zip(worded, states, strict=True):
                    requests[prompt] = _without(prompt, _tone_words(self._head(words).tolist()))
        return requests


def _tone_words(log_odds: list[float]) -> list[bool]:
    """Keep a doubtful run of words: losing part of a request is worse than keeping a please."""
    runs = [list(run) for _, run in groupby(log_odds, key=lambda value: value > 0)]
    return [max(run) > _SURE for run in runs for _ in run]


def _without(prompt: str, is_tone: list[bool]) -> str:
    """Drop the tone words, with the punctuation that touches them and at either end."""
    if all(is_tone):  # "Thank you!" asks for nothing else.
        return prompt
    words = list(WORD.finditer(prompt))
    pieces, start = [], 0
    for word, tone in zip(words, is_tone, strict=True):
        if tone:
            pieces.append(prompt[start : word.start()])
            start = word.end()
    pieces.append(prompt[start:])
    request = " ".join(_LOOSE_ENDS.sub("", piece) for piece in pieces if WORD.search(piece))
    return closed(request[0].upper() + request[1:])


def closed(request: str) -> str:
    """End with a full stop, whatever the tone's mark was. The screen misreads a fragment."""
    bare = _LOOSE_ENDS.sub("", request)
    return bare + ("।" if _DEVANAGARI.match(bare[-1:]) else ".")
