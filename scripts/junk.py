"""Makes junk of real text, for training and for validation."""

import random
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import regex

from plum_metric.text.markdown import parse, prose_places

_LETTER = regex.compile(r"\X")


def shuffled(text: str, rng: random.Random) -> str:
    """Put a text's words in no order."""
    words = text.split()
    return " ".join(rng.sample(words, len(words)))


def with_sentence(answer: str, sentence: str, rng: random.Random) -> str:
    """Put a sentence before, between or after an answer's paragraphs."""
    paragraphs = answer.split("\n\n")
    paragraphs.insert(rng.randint(0, len(paragraphs)), sentence)
    return "\n\n".join(paragraphs)


class Garbler:
    """Damages one language's sentences, in the ways that tiny models do."""

    def __init__(self, sentences: Sequence[str], rng: random.Random) -> None:
        self._rng = rng
        self._words = [word for text in sentences for word in text.split()[:-1]]
        self._after, self._forms = defaultdict(list), defaultdict(list)
        for first, second in pairwise(self._words):
            self._after[first].append(second)
        for word in dict.fromkeys(word for word in self._words if word == word.lower()):
            self._forms[_root(word)].append(word)

    def nonsense(self, sentence: str) -> str:
        """Return a sentence as long, and with the same ending, that means nothing."""
        words = sentence.rstrip(".!?।:").split()
        ways = (self._jumbled, self._drawn, self._chained, self._stuttered, self._misspelt)
        text = " ".join(self._rng.choice(ways)(words))
        return text[0].upper() + text[1:] + sentence[len(sentence.rstrip(".!?।:")) :]

    def slip(self, sentence: str) -> str:
        """Return the sentence with one or two words out of place or in the wrong form."""
        words = sentence.split()
        for _ in range(self._rng.randint(1, 2)):
            place = self._rng.randrange(1, len(words) - 2)
            forms = [one for one in self._forms[_root(words[place])] if one != words[place]]
            way = self._rng.random()
            if forms and way < 0.6:
                words[place] = self._rng.choice(forms)
            elif way < 0.85:
                words[place : place + 2] = words[place + 1], words[place]
            else:
                words.insert(place, min(self._rng.sample(self._words, 3), key=len))
        return " ".join(words)

    def _jumbled(self, words: list[str]) -> list[str]:
        return self._rng.sample([words[0].lower(), *words[1:]], len(words))

    def _drawn(self, words: list[str]) -> list[str]:
        return [
            word if self._rng.random() < 0.3 else self._rng.choice(self._words) for word in words
        ]

    def _chained(self, words: list[str]) -> list[str]:
        """Each word may follow the one before, and the whole goes nowhere."""
        chain = words[:2]
        while len(chain) < max(len(words), 10):
            chain.append(self._rng.choice(self._after[chain[-1]] or self._words))
        return chain

    def _stuttered(self, words: list[str]) -> list[str]:
        start = self._rng.randrange(len(words))
        stutter = self._chained(words[start:])[: self._rng.randint(1, 4)]
        rest = words[self._rng.randint(start, len(words)) :]
        return words[:start] + stutter * self._rng.randint(3, 5) + rest

    def _misspelt(self, words: list[str]) -> list[str]:
        """Half of one word runs into half of another."""

        def blend(word: str) -> str:
            own, other = _LETTER.findall(word), _LETTER.findall(self._rng.choice(self._words))
            return "".join(own[: (len(own) + 1) // 2] + other[len(other) // 2 :])

        return [blend(word) if self._rng.random() < 0.7 else word for word in words]


def _root(word: str) -> str:
    return word[: max(min(len(word) - 1, 5), 1)]


def edited(answer: str, edits: Sequence[Sequence[str]]) -> str:
    """Replace the first text of each pair with the second."""
    for old, new in edits:
        answer = answer.replace(old, new)
    return answer


def without_sentence(answer: str, words: str) -> str:
    """Take out the sentence, item or row that has these words."""
    start = answer.index(words)
    before = regex.sub(r"(?r)[^.!?।\n]*\Z", "", answer[:start], count=1)
    return before + regex.sub(r"\A[^.!?।\n]*[.!?।]?", "", answer[start + len(words) - 1 :])


def looped(answer: str, language: str) -> str:
    """Repeat an answer's first sentence in place of the rest."""
    units = parse(answer, language)
    sentences = [units[place].text for place in prose_places(units)]
    return " ".join([sentences[0]] * max(len(sentences), 3))
