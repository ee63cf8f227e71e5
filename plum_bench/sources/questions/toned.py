"""A table that has its own tones, and so is asked as it is."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from operator import and_

from plum_bench.files import short_hash
from plum_bench.sources.questions.quiz import Quiz, lists_options
from plum_bench.sources.questions.tones import tone_names
from plum_dataset import Prompt
from plum_dataset.frames import BARE
from plum_dataset.questions import Question
from plum_dataset.terms import TONE_FREE, neutral_among
from plum_metric.text.words import words_of


def toned_prompts(quiz: Quiz, instruction: str | None) -> tuple[Prompt, ...]:
    """Return a prompt per row. What is left of one without its question is taken for its frame."""
    tones = tone_names([one.tone for one in quiz.tones])
    texts = [_text(question, instruction) for question in quiz.questions]
    topics: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    for question, tone, text in zip(quiz.questions, tones, texts, strict=True):
        topics[question.language, question.number][tone] = text
    shared = {topic: _shared_words(own.values()) for topic, own in topics.items()}
    requests = {
        (question.language, question.number): one.request
        for question, one in zip(quiz.questions, quiz.tones, strict=True)
        if one.request
    }
    prompts = []
    for question, given, tone, text in zip(quiz.questions, quiz.tones, tones, texts, strict=True):
        topic = question.language, question.number
        request = requests.get(topic) or _plainest(topics[topic])
        wording = sorted((Counter(words_of(text)) - shared[topic]).elements())
        frame = given.frame or (f"w{short_hash(wording, 8)}" if wording else BARE)
        prompts.append(question.asked(tone, text, request, frame))
    return tuple(prompts)


def _text(question: Question, instruction: str | None) -> str:
    """Options are added only where the prompt lacks them."""
    has_options = lists_options(question.question)
    return (replace(question, choices=()) if has_options else question).request(instruction or "")


def _plainest(by_tone: dict[str, str]) -> str:
    neutral = TONE_FREE if TONE_FREE in by_tone else neutral_among(by_tone)
    return by_tone[neutral] if neutral else min(by_tone.values(), key=len)


def _shared_words(texts: Iterable[str]) -> Counter[str]:
    return reduce(and_, (Counter(words_of(text)) for text in texts))
