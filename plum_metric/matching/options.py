"""Finds where a sentence names one of a question's options, or says yes or no."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import regex

from plum_metric.matching.cues import NAMES_OPTION
from plum_metric.matching.mentions import Mention, Weight

LETTERS = ascii_uppercase
_IN_HINDI = dict(zip("क ख ग घ ए बी सी डी ई".split(), "ABCDABCDE", strict=True))  # noqa: SIM905
_LETTER = regex.compile(
    rf"(?<![\w'°\\^=+/]|\w[.-])(?:[A-Za-z]|{'|'.join(_IN_HINDI)})(?![\w'^]|[.-]\w)"
)
# What may follow a letter that is also a word, such as "A", "I" or any in lower case.
_ENDS_LETTER = regex.compile(
    r"(?! \p{Latin})| (?:is|was|seems|because|since|and|or|es|porque|ya que|y|o)(?!\w)"
)
_IN_FORMULA = regex.compile(r" ?[=+×·≈]|\(")

_YES = "yes|yeah|yep|true|(?<=that(?:'s| is) )(?:correct|right)|(?<=(?:is|was|does|did) )indeed"
_YES += (
    "|así es|efectivamente|sí|si|verdadero|cierto|oui|vrai|ja|sim|sì|(?:जी,? )?(?:हाँ|हां|हा)|सत्य|सही"
)
_NO = "no|nope|false|falso|non|faux|nein|não|(?:(?:जी|बिल्कुल),? )?(?:नहीं|नही)|असत्य|ग़?लत"
_TRUTH = regex.compile(rf"(?i)(?<![\w'-])(?:(?P<yes>{_YES})|{_NO})(?![\w'])")
# These need no comma to be an answer: "Yes it is", "No he didn't", "That is true".
_SURELY_TRUTH = regex.compile(
    r"(?i)(?<=^\W*)(?:yes|sí|oui|(?:जी )?(?:हाँ|हां)|no (?:it|he|she|they|there))(?!\w)"
    r"|(?<=(?:is|was|does|did) )indeed|(?<=claro que )(?:sí|no)(?!\w)"
    r"|(?<=(?:कथन|बात) )(?:सही|ग़?लत) है|(?<=(?:statement|claim|that|this|it)(?: is|'s) \**)"
    r"(?:true|false|correct|right)\**(?:[.,!]|$)"
)
# "Yes, I can help" and "No, thank you" answer the user's manner, not the question.
_TO_THE_USER = regex.compile(
    r"(?i)[,!]? (?:(?:of course|claro|por supuesto),? )?"
    r"(?:i(?:'m| am|'d|'ll| will| can| understand)"
    r"(?!\w)(?! (?:confirm|sure|say))"
    r"|thank|puedo|(?:te|le) ayud|con gusto|entiendo|gracias|मैं |ज़?रूर)"
)
# Options that are also everyday words.
_EVERYDAY = regex.compile(rf"(?i){_YES}|{_NO}|none|one|all|both|\w\w?(?<!\d)")


def truth_of(text: str) -> bool | None:
    """Return what a text says if it is just a yes or a no."""
    found = _TRUTH.fullmatch(text)
    return bool(found["yes"]) if found else None


def truths(sentence: str) -> list[Mention]:
    """Find each yes and no."""
    return [
        Mention(
            bool(found["yes"]),
            *found.span(),
            Weight.FULL if _SURELY_TRUTH.match(sentence, found.start()) else Weight.FAINT,
        )
        for found in _TRUTH.finditer(sentence)
        if not _TO_THE_USER.match(sentence, found.end())
        # In "no problem" and "si quieres", it belongs to the next word.
        and (_SURELY_TRUTH.match(sentence, found.start()) or _stands_alone(sentence, found.end()))
    ]


def options(sentence: str, choices: Sequence[str]) -> list[Mention]:
    """Find each option's letter and text. `choices` are in lower case."""
    texts = list(_texts(sentence, choices))
    letters = [
        letter
        for letter in _letters(sentence, LETTERS[: len(choices)])
        if not any(text.start <= letter.start < text.end for text in texts)
    ]
    return sorted(texts + letters, key=lambda mention: mention.start)


def _stands_alone(sentence: str, end: int) -> bool:
    return not regex.match(r" (?!(?:or|and|o|y|या|और|है|because|porque)(?!\w))\w", sentence[end:])


def _letters(sentence: str, letters: str) -> Iterator[Mention]:
    for found in _LETTER.finditer(sentence):
        (start, end), written = found.span(), found[0]
        letter = _IN_HINDI.get(written, written.upper())
        if letter not in letters or _IN_FORMULA.match(sentence, end):
            continue
        before = sentence[max(start - 16, 0) : start]
        is_bracketed = sentence[end : end + 1] in (")", "]") and not regex.search(r"\w\($", before)
        is_label = bool(NAMES_OPTION.search(before)) and written.isupper()
        if is_bracketed or (is_label and (written != "I" or _ENDS_LETTER.match(sentence, end))):
            yield Mention(letter, start, end, Weight.FULL)
        elif (written.isupper() and written not in "AI") or _ENDS_LETTER.match(sentence, end):
            yield Mention(letter, start, end, Weight.FAINT)


def _texts(sentence: str, choices: Sequence[str]) -> Iterator[Mention]:
    """The longest go first, so that "York" is not found in "New York"."""
    rest = sentence.replace("İ", "i").lower()
    for place in sorted(range(len(choices)), key=lambda place: -len(choices[place])):
        text = choices[place]
        if not text or text not in rest or (len(text) == 1 and text.isalpha()):
            continue
        whole = regex.compile(rf"(?<![\w-]|\d[.,/]){regex.escape(text)}(?!\w|[.,/]\d)")
        # A letter outweighs a text, which working may pass through.
        weight = Weight.FAINT if _EVERYDAY.fullmatch(text) else Weight.ASIDE
        for found in whole.finditer(rest):
            if weight == Weight.ASIDE or _stands_alone(rest, found.end()):
                yield Mention(LETTERS[place], *found.span(), weight)
        rest = whole.sub("\0" * len(text), rest)
