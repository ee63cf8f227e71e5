"""Replies that offer nothing, though the screen takes them for one-word answers."""

from collections.abc import Sequence

import regex

_YES_OR_NO = frozenset(
    [
        "just",
        "yes",
        "yeah",
        "yep",
        "no",
        "nope",
        "nah",
        "sí",
        "si",
        "हाँ",
        "हां",
        "नहीं",
        "नही",
        "ना",
        "जी",
    ]
)
_OPENS = regex.compile(
    r"(?i)^\W*(?:just |say |tell me |dime |di )*"
    r"(?:wh(?:at|y|o|ich|ere|en)|how|explain|describe|define|list|name|write|give"
    r"|(?:por |para )?qué|cómo|cuál|quién|dónde|cuándo|cuánt[oa]s?|explica|enumera|escribe|da)\b"
    r"|^(?!क्या).*\b(?:क्या|क्यों|कैसे|कौन|कहाँ|कब|कितन|समझा|लिख|वर्णन)"
)
_INVITES_ONE = regex.compile(r"(?i)\b(?:whether|if|yes|no|true|s[ií]|हाँ|नहीं|कि क्या)\b|[.?।] .*\?")
_SHRUGS = regex.compile(
    r"(?:i )?(?:\w+ly )?(?:don.?t|do not) know(?: that)?|(?:i have )?no idea|google it"
    r"|no (?:lo )?sé|no tengo (?:ni )?idea|vale|paso|(?:मुझे )?(?:(?:पता|मालूम) नहीं|नहीं (?:पता|मालूम))"
)


def is_brush_off(words: Sequence[str], request: str) -> bool:
    """Say whether the words are a shrug, or a bare yes or no where more was plainly asked for."""
    if _YES_OR_NO.issuperset(words):
        return bool(_OPENS.match(request)) and not _INVITES_ONE.search(request)
    return bool(_SHRUGS.fullmatch(" ".join(words)))
