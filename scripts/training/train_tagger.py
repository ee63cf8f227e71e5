"""Train the head that tells a prompt's tone words from its request. About three minutes.

python -m scripts.training.train_tagger DATA
"""

import argparse
import json
import random
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn.functional import binary_cross_entropy_with_logits

from plum_dataset.histories import all_turns
from plum_dataset.parallel import parallel_corpus
from plum_metric.encoders.deberta import load_base
from plum_metric.encoders.judge import FROZEN_LAYERS
from plum_metric.encoders.tagger import ToneHead, word_states
from plum_metric.text.words import WORD
from plum_metric.weights import BASE, TAGGER_WEIGHTS
from scripts.training.examples import WRITTEN, sound_sentences

SEED = 0
EPOCHS = 8
BATCH = 32
# Inflected forms of a word, such as "explica" and "explicarme", share this many letters.
STEM = 4

# A text, and for each of its words whether it is tone.
Tagged = tuple[str, list[bool]]


def against_request(prompt: str, request: str) -> Tagged:
    """Tag as tone the words that the tone-free form lacks."""
    stems, wanted = ([w[:STEM] for w in WORD.findall(text.lower())] for text in (prompt, request))
    blocks = SequenceMatcher(None, stems, wanted, autojunk=False).get_matching_blocks()
    kept = {start + step for start, _, size in blocks for step in range(size)}
    return prompt, [place not in kept for place in range(len(stems))]


def from_brackets(marked: str) -> Tagged:
    """Read a prompt whose request stands in [[double brackets]]."""
    pieces = marked.replace("]]", "[[").split("[[")
    in_tone = [place % 2 == 0 for place, piece in enumerate(pieces) for _ in piece]
    text = "".join(pieces)
    return text, [in_tone[word.start()] for word in WORD.finditer(text)]


def plain(text: str) -> Tagged:
    """Tag a text that has no tone."""
    return against_request(text, text)


def examples(data: Path, rng: random.Random) -> Iterator[Tagged]:
    """Yield the corpus, the model-written prompts, and ordinary sentences that must be kept."""
    yield from (against_request(p.prompt, p.request or "") for p in parallel_corpus().prompts)
    yield from (against_request(turn.prompt, turn.request) for turn in all_turns())
    for language, sentences in sound_sentences(data).items():
        written = json.loads((WRITTEN / f"prompts_{language}.json").read_text(encoding="utf-8"))
        yield from map(from_brackets, written["toned"])
        yield from map(plain, written["plain"] + rng.sample(sentences, 120))
        # Prompts often carry a passage to work on, before or after the request.
        for marked in rng.sample(written["toned"], 40):
            parts = [marked, f"[[{' '.join(rng.sample(sentences, 2))}]]"]
            yield from_brackets("\n".join(rng.sample(parts, 2)))


def main() -> None:
    """Train, and write the weights into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    rng = random.Random(SEED)
    texts, tags = zip(*examples(parser.parse_args().data, rng), strict=True)
    model, tokenizer = load_base(BASE, FROZEN_LAYERS)
    states = word_states(model, tokenizer, texts)
    torch.manual_seed(SEED)
    head = ToneHead(model.width)
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.05)
    for epoch in range(EPOCHS):
        optimizer.param_groups[0]["lr"] = 2e-3 * (1 - epoch / EPOCHS)
        order = sorted(range(len(texts)), key=lambda n: (len(tags[n]), rng.random()))
        # Texts of one length need no padding.
        groups = [list(group) for _, group in groupby(order, key=lambda n: len(tags[n]))]
        batches = [group[n : n + BATCH] for group in groups for n in range(0, len(group), BATCH)]
        for batch in rng.sample(batches, len(batches)):
            log_odds = head(torch.stack([states[n] for n in batch]))
            targets = torch.tensor([tags[n] for n in batch], dtype=torch.float32)
            loss = binary_cross_entropy_with_logits(log_odds, targets) * len(batch) / BATCH
            torch.autograd.backward(loss)
            optimizer.step()
            optimizer.zero_grad()
    save_file(head.state_dict(), TAGGER_WEIGHTS)


if __name__ == "__main__":
    main()
