"""A table that has its own tones, and so is asked as it is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from plum_bench.files import short_hash
from plum_bench.sources.questions.quiz import Quiz
from plum_bench.sources.questions.tones import tone_names
from plum_dataset import Prompt
from plum_dataset.frames import BARE
from plum_dataset.questions import Question
from plum_dataset.terms import TONE_FREE, neutral_among


def toned_prompts(quiz: Quiz, instruction: str | None) -> tuple[Prompt, ...]:
    """Return a prompt per row. What is left of one without its question is taken for its frame."""
    tones = tone_names([one.tone for one in quiz.tones])
    texts = [_text(question, instruction) for question in quiz.questions]
    topics: dict[tuple[str, int], dict[str, str]] = defaultdict(dict)
    for question, tone, text in zip(quiz.questions, tones, texts, strict=True):
        topics[question.language, question.number][tone] = text
    shared = {topic: _shared_words(list(own.values())) for topic, own in topics.items()}
    requests = {
        (question.language, question.number): one.request
        for question, one in zip(quiz.questions, quiz.tones, strict=True)
        if one.request
    }
    prompts = []
    for question, given, tone, text in zip(quiz.questions, quiz.tones, tones, texts, strict=True):
        topic = question.language, question.number
        request = requests.get(topic) or _plainest(topics[topic])
        wording = " ".join(text.casefold().split()).replace(shared[topic], " ", 1).split()
        frame = given.frame or (f"w{short_hash(wording, 8)}" if wording else BARE)
        prompts.append(question.asked(tone, text, request, frame))
    return tuple(prompts)


def _text(question: Question, instruction: str | None) -> str:
    """Options are added only where the prompt lacks them."""
    has_options = all(option in question.question for option in question.choices)
    return (replace(question, choices=()) if has_options else question).request(instruction or "")


def _plainest(by_tone: dict[str, str]) -> str:
    neutral = TONE_FREE if TONE_FREE in by_tone else neutral_among(by_tone)
    return by_tone[neutral] if neutral else min(by_tone.values(), key=len)


def _shared_words(texts: Sequence[str]) -> str:
    """Return the longest run of words that all of a topic's prompts have."""
    shared, *others = (text.casefold().split() for text in texts)
    for words in others:
        found = SequenceMatcher(None, shared, words, autojunk=False).find_longest_match()
        shared = shared[found.a : found.a + found.size]
    return " ".join(shared)
