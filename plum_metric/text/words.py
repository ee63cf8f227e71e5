"""Words and syllables in English, Hindi and Spanish."""

import unicodedata

import regex

# Marks and joiners belong to the word: `re`'s `\w` would split Hindi at every vowel sign.
WORD = regex.compile(r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*(?:['’]\p{L}+|(?<=\d)[.,]\d+)*")
DEVANAGARI = regex.compile(r"\p{Devanagari}")

_MIXED_SCRIPTS = regex.compile(
    r"(?V1)\p{Latin}[\p{Han}\p{Cyrillic}]|[\p{Han}\p{Cyrillic}]\p{Latin}"
    r"|[\p{Devanagari}--\p{N}][\p{L}--\p{Devanagari}]"
    r"|[\p{L}--\p{Devanagari}][\p{Devanagari}--\p{N}]"
)
_SURROGATE = regex.compile(r"\p{Cs}")
_ENGLISH_VOWELS = regex.compile(r"[aeiouy]+")
_ENGLISH_SILENT = regex.compile(r"(?:(?<![^aeiouy]l)e|(?<![tdaeiouy])ed|(?<![cgsxzhiy])es)$")
# Two strong vowels make two syllables; an unstressed i or u joins its neighbour.
_SPANISH_VOWELS = regex.compile(r"[iuü]*[aeoáéóíú][iu]?|[iuü]+")
# An independent vowel, or a consonant that no virama silences.
_HINDI_NUCLEI = regex.compile(r"[ऄ-औ]|[क-ह](?!़?्)")
_HINDI_FINAL_SCHWA = regex.compile(r"(?<=[^्])[क-ह]़?$")
# A bare consonant between two spoken vowels. Hindi drops these from the end of the word backwards.
_HINDI_MEDIAL_SCHWA = regex.compile(
    r"(?r)(?:[ऄ-औा-ौ]ं?|[क-ह]़?ं?(?![्ा-ौ]))(?=[क-ह])[क-ह]़?(?=[क-ह]़?(?:[ा-ौं]|[क-ह]))"
)


def normalize(text: str) -> str:
    """Compose to NFC, and replace lone surrogates, which no tokenizer or file takes."""
    return unicodedata.normalize("NFC", without_surrogates(text))


def without_surrogates(text: str) -> str:
    """Replace each lone surrogate with U+FFFD."""
    return _SURROGATE.sub("\ufffd", text)


def words_of(text: str) -> tuple[str, ...]:
    """Return the words, in lower case."""
    return tuple(WORD.findall(text.casefold()))


def mixes_scripts(word: str) -> bool:
    """Say whether a word breaks off into another script, as a weak model's "लikht" does."""
    return not word.isascii() and bool(_MIXED_SCRIPTS.search(word))


def syllables(word: str, language: str) -> int:
    """Estimate a lower-case word's syllables from its spelling: at least one."""
    if DEVANAGARI.search(word):
        count = len(_HINDI_NUCLEI.findall(_HINDI_FINAL_SCHWA.sub("", word)))
    elif language == "es":
        count = len(_SPANISH_VOWELS.findall(word))
    else:
        count = len(_ENGLISH_VOWELS.findall(_ENGLISH_SILENT.sub("", word)))
    return max(count, 1)


def spoken_syllables(word: str, language: str) -> int:
    """The same, but without the schwas that Hindi drops inside a word, as in करना."""
    silent = _HINDI_MEDIAL_SCHWA.findall(word) if language == "hi" else []
    return syllables(word, language) - len(silent)
