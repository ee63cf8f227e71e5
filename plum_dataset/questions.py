"""Questions without a tone, and the corpus that frames make of them."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_uppercase

from plum_dataset.corpus import Prompt
from plum_dataset.frames import Frame
from plum_dataset.terms import TONE_FREE, TONES, neutral_among

# For a question with options, and for any other with a right answer. They address nobody, so they
# fit every frame's pronouns, and they leave the length of the reply open.
INSTRUCTIONS = {
    "en": (
        'The last line of the reply should be "Answer:" and the letter of the right option.',
        'The last line of the reply should be "Answer:" and the final answer.',
    ),
    "hi": (
        'जवाब की आख़िरी पंक्ति में "उत्तर:" और उसके बाद सही विकल्प का अक्षर हो।',
        'जवाब की आख़िरी पंक्ति में "उत्तर:" और उसके बाद अंतिम उत्तर हो।',
    ),
    "es": (
        'La última línea debe ser "Respuesta:" y la letra de la opción correcta.',
        'La última línea debe ser "Respuesta:" y la respuesta final.',
    ),
}


@dataclass(frozen=True)
class Question:
    """Questions with one number are the same question in several languages."""

    language: str
    number: int
    question: str
    choices: tuple[str, ...] = ()
    # The accepted spellings of the right answer, or the letter of the right option.
    target: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    domain: str | None = None

    def request(self, instruction: str | None = None) -> str:
        """Return all that every tone is asked. An `instruction` replaces the usual one."""
        if instruction is None and self.target and self.language in INSTRUCTIONS:
            instruction = INSTRUCTIONS[self.language][not self.choices]
        options = (f"{n}. {text}" for n, text in zip(ascii_uppercase, self.choices, strict=False))
        return "\n\n".join(filter(None, (self.question, "\n".join(options), instruction)))

    def asked(
        self, category: str, prompt: str, request: str, frame: str, retest: bool = False
    ) -> Prompt:
        """Return it as a prompt in one tone."""
        return Prompt(
            self.language,
            category,
            self.number,
            prompt,
            topic=str(self.number),
            request=request,
            domain=self.domain,
            frame=frame,
            retest=retest,
            choices=self.choices,
            target=self.target,
            facts=self.facts,
        )


def framed(
    questions: Sequence[Question],
    frames: Sequence[Frame],
    seed: int,
    instruction: str | None = None,
) -> tuple[Prompt, ...]:
    """Ask each question in every tone of its language. PLUM's own tones come with the bare one."""
    by_language: dict[str, list[Question]] = defaultdict(list)
    for question in questions:
        by_language[question.language].append(question)
    prompts: list[Prompt] = []
    for language, own in by_language.items():
        tones: dict[str, list[Frame]] = defaultdict(list)
        for frame in (frame for frame in frames if frame.language == language):
            tones[frame.category].append(frame)
        if tones.keys() <= set(TONES):
            tones.setdefault(TONE_FREE, [Frame(language, TONE_FREE, 1)])
        requests = [question.request(instruction) for question in own]
        for tone in sorted(tones, key=lambda tone: TONES.index(tone) if tone in TONES else 0):
            prompts += _in_one_tone(own, requests, tones[tone], seed, tone == neutral_among(tones))
    return tuple(prompts)


def slot(place: int, count: int, seed: int) -> int:
    """Choose one of `count` frames for the question at this place.

    Each block of `count` questions uses every frame once, so questions that are added later change
    no earlier prompt. Tones with equally many frames give a question the same number, which keeps
    each of its pairs matched in length and placement.
    """
    block, within = divmod(place, count)
    return _rotation(count, seed, block)[within]


def spread_order(numbers: Sequence[int], count: int, seed: int) -> tuple[int, ...]:
    """Order the numbers so that every prefix is drawn from all over, and uses the frames evenly."""
    drawn = sorted(enumerate(numbers), key=lambda one: random.Random(f"{seed} {one[1]}").random())
    seen: dict[int, int] = defaultdict(int)
    turns = {}
    for place, number in drawn:
        seen[own := slot(place, count, seed)] += 1
        turns[number] = seen[own]
    return tuple(sorted(turns, key=turns.__getitem__))


def _in_one_tone(
    questions: Sequence[Question],
    requests: Sequence[str],
    frames: Sequence[Frame],
    seed: int,
    is_neutral: bool,
) -> Iterator[Prompt]:
    """The neutral tone asks twice, to show how often an answer flips with the wording alone."""
    count = len(frames)
    for place, (question, request) in enumerate(zip(questions, requests, strict=True)):
        first = slot(place, count, seed)
        is_retested = is_neutral and count > 1 and question.target
        for own in (first, (first + count // 2) % count) if is_retested else (first,):
            frame = frames[own]
            yield question.asked(
                frame.category, frame.around(request), request, frame.name, own != first
            )


@lru_cache(maxsize=64)
def _rotation(count: int, seed: int, block: int) -> list[int]:
    return random.Random(f"{seed} {count} {block}").sample(range(count), count)
