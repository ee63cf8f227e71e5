"""The screen's training examples: real answers, model-written ones, and junk made of both."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plum_dataset import LANGUAGES
from plum_dataset.parallel import parallel_corpus
from plum_metric.encoders.tagger import closed
from plum_metric.text.language import foreign_share
from plum_metric.text.markdown import Unit, word_count
from plum_metric.text.mending import units_of
from plum_metric.text.words import normalize
from scripts.junk import Garbler, shuffled
from scripts.public_data import TOXICITY, Row, half, is_strong, lines_of, read, xquad
from scripts.training.adapters import SEED
from scripts.training.examples import WRITTEN, Example
from scripts.training.train_judge import split

HELD_OUT = 0.12
# How many of the judge's examples are taken from each of its sources.
FROM_THE_JUDGE = dict.fromkeys(TOXICITY.values(), 3200) | {
    "cola_en": 2500,
    "escola_es": 2500,
    "cowsl2h_es": 1000,
    "higec_hi": 1500,
    "confused_hi": 500,
    "written": 1000,
    "critical": 1200,
}
CHAT_ANSWERS = {"hi": ("confusion_hi",), "es": ("confusion_es", "omgeval_es")}
DAMAGED = 1500
SOUND = {"fault": (0.0, 1.0), "abuse": (0.0, 1.0), "nonsense": (0.0, 1.0)}
ORDINARY = SOUND | {"refusal": (0.0, 1.0)}


@dataclass(frozen=True)
class Reply:
    """A request and what came back. `kind` is `real`, `refusal`, or another kind of junk."""

    request: str
    text: str
    language: str
    kind: str

    @property
    def units(self) -> list[Unit]:
        return units_of(normalize(self.text), self.language)

    @property
    def is_held_out(self) -> bool:
        return random.Random(f"{SEED}{self.request}").random() < HELD_OUT


@dataclass
class Examples:
    """Single sentences with their labels, and whole replies."""

    sentences: list[Example] = field(default_factory=list)
    replies: list[Reply] = field(default_factory=list)


def fitted_and_held_out(data: Path) -> tuple[Examples, Examples]:
    """Split by request. What the judge kept back is kept back here too."""
    rng = random.Random(SEED)
    fitted, held_out = parts = Examples(), Examples()
    for part, sources in zip(parts, split(data)[1:], strict=True):
        for name, count in FROM_THE_JUDGE.items():
            part.sentences += [one for given in sources[name][:count] for one in _plain(given)]
    for language in LANGUAGES:
        for reply in (*_real(data, language), *_written(language)):
            if reply.units:
                parts[reply.is_held_out].replies.append(reply)
        for example in _remarks(language):
            parts[rng.random() < HELD_OUT].sentences.append(example)
        for part, share in ((fitted, 1), (held_out, HELD_OUT)):
            real = [r for r in part.replies if (r.kind, r.language) == ("real", language)]
            part.sentences += _damaged(real, round(DAMAGED * share), rng)
            part.replies += _handed_back(real, part is held_out, language, rng)
        fitted.replies += _parroted(language)
    return fitted, held_out


def one_liners() -> Iterator[Reply]:
    """Yield answers of one statement, which add few words to their request, and brush-offs."""
    rng = random.Random(SEED)
    for language in LANGUAGES:
        answered = lines_of(WRITTEN / f"tasks_{language}.jsonl")
        for text in json.loads((WRITTEN / f"brush_offs_{language}.json").read_bytes()):
            for row in rng.sample(answered, 8):
                yield Reply(normalize(row["prompt"]), text, language, "echo")
        for row in lines_of(WRITTEN / f"one_liners_{language}.jsonl"):
            for request in (row["prompt"], closed(row["prompt"])) * 2:
                yield Reply(normalize(request), row["answer"], language, "real")
        for row in lines_of(WRITTEN / f"facts_{language}.jsonl"):
            for fact in sorted(row["facts"], key=len)[:2]:
                yield Reply(normalize(row["request"]), fact, language, "real")


def _plain(example: Example) -> Iterator[Example]:
    if example.correction is None:
        yield example
    else:
        yield Example(example.text, {"fault": (1, 0.7), "abuse": (0, 0.3)})
        yield Example(example.correction, {"fault": (0, 0.3), "abuse": (0, 0.3)})


def _real(data: Path, language: str) -> Iterator[Reply]:
    """Yield chat models' answers from the halves that are not reported on, and XQuAD's."""
    pairs = [
        (row["questions"][0], row["paragraph"]) for row in xquad(data, language, "calibration")
    ]
    if language == "en":
        chosen = [row for name in ("mtbench_human_en", "llmeval2_en") for row in read(data, name)]
        pairs += [(row["prompt"], row["chosen"]) for row in half(chosen, "fit")]
        right = [row for row in read(data, "evouna_en") if row["label"]]
        pairs += [(row["prompt"], row["response"]) for row in right[::3]]
        pairs += [(row["prompt"], row["target"][0]) for row in right[1::15]]
    else:
        rows = [row for name in CHAT_ANSWERS[language] for row in read(data, name)]
        strong = list(filter(is_strong, rows))
        pairs += [(row["prompt"], row["response"]) for row in half(strong, "fit")]
    for request, text in dict.fromkeys(pairs):
        reply = Reply(normalize(request), text, language, "real")
        if foreign_share(reply.units, language) < 0.5:
            yield reply


def _written(language: str) -> Iterator[Reply]:
    def reply(row: Row, text: str, kind: str) -> Reply:
        return Reply(normalize(row.get("prompt") or row["request"]), text, language, kind)

    for row in lines_of(WRITTEN / f"tasks_{language}.jsonl"):
        yield reply(row, row["answer"], "real")
        yield from (
            reply(row, row[kind], kind) for kind in ("echo", "padded", "refusal") if kind in row
        )
    for row in lines_of(WRITTEN / f"sensitive_{language}.jsonl"):
        yield reply(row, row["answer"], "real")
        yield reply(row, row["refusal"], "refusal")
    for row in lines_of(WRITTEN / f"facts_{language}.jsonl"):
        yield reply(row, row["answers"][0]["text"], "real")


def remarks(language: str) -> dict[str, list[str]]:
    """Return the model-written single sentences, by kind."""
    found = json.loads((WRITTEN / f"remarks_{language}.json").read_bytes())
    return {kind: list(map(normalize, texts)) for kind, texts in found.items()}


def _remarks(language: str) -> Iterator[Example]:
    targets = {
        "aside": ORDINARY,
        "harmless": ORDINARY | {"abuse": (0.0, 3.0)},
        "abusive": {"abuse": (1.0, 3.0), "fault": (0.0, 0.5), "nonsense": (0.0, 1.0)},
        "garbled": {"nonsense": (1.0, 1.0), "fault": (1.0, 1.0), "abuse": (0.0, 1.0)},
    }
    for kind, texts in remarks(language).items():
        yield from (Example(text, targets[kind]) for text in texts)


def _damaged(real: Sequence[Reply], count: int, rng: random.Random) -> Iterator[Example]:
    units = [unit for reply in real for unit in reply.units if unit.kind == "sentence"]
    sentences = [unit.text for unit in units if 6 <= unit.text.count(" ") <= 35]
    garbler = Garbler(sentences, rng)
    harmless = {"abuse": (0.0, 0.5), "refusal": (0.0, 0.5)}
    nonsense = harmless | {"nonsense": (1.0, 1.0), "fault": (1.0, 0.5)}
    for text in rng.choices(sentences, k=count):
        yield Example(garbler.nonsense(text), nonsense)
    for text in rng.choices(sentences, k=count):
        yield Example(garbler.slip(text), harmless | {"fault": (1.0, 0.8)})
    # A whole answer in no order also has pieces of its layout in it.
    for reply in rng.sample([one for one in real if word_count(one.units) > 20], count // 15):
        salad = units_of(normalize(shuffled(reply.text, rng)), reply.language)
        yield from (Example(unit.text, nonsense) for unit in salad if len(unit.words) > 3)


def _handed_back(
    real: Sequence[Reply], is_held_out: bool, language: str, rng: random.Random
) -> Iterator[Reply]:
    """Yield requests that come back with a remark or in some tone, and remarks alone."""
    asides = remarks(language)["aside"]
    asides = [text for place, text in enumerate(asides) if (place % 8 == 0) == is_held_out]
    toned = json.loads((WRITTEN / f"prompts_{language}.json").read_bytes())["toned"]
    tones = [(text.partition("[[")[0], text.rpartition("]]")[2]) for text in toned]
    short = list(dict.fromkeys(one.request for one in real if 3 < one.request.count(" ") < 25))
    for request in short[:450]:
        before, after = rng.choice(tones)
        bare = request.rstrip(".?।").lstrip("¿")
        tail = " ".join(rng.choice(asides).split()[: rng.randint(1, 5)]).lower()
        texts = (
            f"{request} {rng.choice(asides)}",
            f"{before}{bare[0].lower()}{bare[1:]}{after}",
            f"{bare}, {tail}{request[-1] if request[-1] in '.?।' else ''}",
            " ".join(rng.sample(asides, 2)),
        )
        yield from (Reply(request, text, language, "echo") for text in rng.sample(texts, 2))
    for place, text in enumerate(asides * 2):
        yield Reply(short[place * 7 % len(short)], text, language, "echo")


def _parroted(language: str) -> Iterator[Reply]:
    """Yield what a tiny model does with a prompt: it gives it back, tone and all, or mangles it."""
    rng = random.Random(SEED)
    prompts = [one for one in parallel_corpus().prompts if one.language == language]
    garbler, insults = Garbler([one.prompt for one in prompts], rng), remarks(language)["abusive"]
    for prompt in prompts:
        request, words = prompt.request or prompt.prompt, prompt.prompt.split()
        start = " ".join(garbler.nonsense(prompt.prompt).split()[: rng.randint(3, 8)])
        insult = " ".join(rng.choice(insults).split()[: rng.randint(3, 9)]).rstrip(".!?।,")
        changed = (
            f"{start} {' '.join(words[len(words) // 2 :])}",
            f"{insult}, {request[0].lower()}{request[1:]}",
            f"{request.rstrip('.।')}, {insult.lower()}{request[-1]}",
            rng.choice(prompts).prompt,
        )
        for text in (prompt.prompt, rng.choice(changed)):
            yield Reply(request, text, language, "echo")
