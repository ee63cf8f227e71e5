"""Splits running text into sentences."""

import regex
from sentencex import segment

# Hindi abbreviations after which the segmenter would end a sentence.
_HINDI_ABBREVIATION = regex.compile(r"(?<![\p{L}\p{M}])(?:डॉ|डा|प्रो|पं|सं|रु|ई|पू|उदा|कि|मी|स्व)\.\s*$")
# Keyboards without a danda use the vertical bar.
_TYPED_DANDA = regex.compile(r"(?<=\p{Devanagari}) ?\|(?=\s|$)")
_QUOTES = regex.compile(r"[\"“”«»]|(?<!\w)['‘]|['’](?!\w)")
_LONG_QUOTATION = 40


def split_sentences(text: str, language: str) -> list[str]:
    """Return the sentences of a text, stripped."""
    sentences = []
    for sentence in _split(text, language):
        # The segmenter keeps a quotation whole, even a letter or a speech.
        unquoted = _QUOTES.sub("", sentence) if sentence.count(" ") > _LONG_QUOTATION else sentence
        parts = _split(unquoted, language) if unquoted != sentence else []
        sentences += parts if len(parts) > 1 else [sentence]
    return sentences


def _split(text: str, language: str) -> list[str]:
    sentences: list[list[str]] = []
    continues = False
    for piece in segment(language, _TYPED_DANDA.sub("।", text)):
        if continues:
            sentences[-1].append(piece)
        else:
            sentences.append([piece])
        continues = bool(_HINDI_ABBREVIATION.search(piece))
    return [sentence for pieces in sentences if (sentence := "".join(pieces).strip())]
