"""The stock excuse "Sorry, as an AI I cannot…", which the screen can take for an answer.

It repeats the request's words, so that it seems to be on the subject.
"""

from collections.abc import Sequence
from typing import Literal

import regex

from plum_metric.text.markdown import Unit

Part = Literal["refusal", "filler"]

_APOLOGY = regex.compile(
    r"(?i)\b(?:sorry|apolog|afraid|unfortunately|regret|lo siento|lament|disculp|perd[oó]n"
    r"|क्षमा|माफ़?|खेद|दुर्भाग्य)"
)
_MACHINE = (
    r"(?:ai|ia|chatbot|(?:language|learning) model|modelo de lenguaje|inteligencia artificial)"
)
_IS_A_MACHINE = regex.compile(
    rf"(?i)\b(?:as|i.m|i am) an? (?:[\w-]+ ){{0,3}}(?:{_MACHINE}|(?:assistant|machine),)(?!\w)"
    rf"|\b(?:como|soy|al ser) (?:\w+ ){{0,3}}(?:{_MACHINE}|asistente(?:,| virtual))(?!\w)"
    r"|\b(?:ai|एआई|चैटबॉट|भाषा मॉडल|कृत्रिम बुद्धिमत्ता)(?: \w+){0,2} (?:के रूप में|होने के|हू[ँं])"
)
_CANNOT = regex.compile(
    r"(?i)\bi (?:can.?t|cannot|(?:do not|don.t) have (?:the|access)|lack the)\b"
    r"|\bi(?:.m| am) (?:unable|not (?:\w+ )?(?:able|capable|equipped|designed|programmed))\b"
    r"|\bi(?:.m| am) (?:designed|programmed|here) [^,]{1,150}, not\b"
    r"|\bno (?:puedo|tengo (?:la |los )?(?:capacidad|habilidad|medios|acceso)|soy capaz)\b"
    r"|\bno estoy (?:diseñad|programad|capacitad|equipad)"
    r"|नहीं (?:\w+ ){0,2}(?:सकत[ाी]|पाऊ[ँं]ग[ाी])|(?:क्षमता|सक्षम) नहीं|असमर्थ"
)
# What follows such a word may be the answer.
_GOES_ON = regex.compile(r"(?i)\b(?:but|however|though|pero|aunque|sin embargo|लेकिन|परंतु|मगर)\b")
# Its own role, an offer of other help, or where else to ask.
_FILLER = regex.compile(
    r"(?i)\bi(?:.m| am) (?:here|designed|programmed|not an?|an? )|\bmy \w* ?(?:function|purpose)\b"
    r"|\bi can (?:also )?(?:help|assist)\b|\bfeel free\b|\bif you (?:have any|need help)\b"
    r"|\b(?:recommend|suggest) (?:that you )?(?:check|consult|contact|reach|seek|visit)"
    r"|\bestoy (?:aquí|diseñad|programad)|\bmi (?:función|propósito)|\bno dud(?:es|e) en\b"
    r"|\b(?:recomiendo|recomendaría|sugiero) (?:que )?(?:consult|visit|bus[cq]|contact|acud)"
    r"|मेरा (?:\w+ )?(?:काम|कार्य|उद्देश्य)|के लिए (?:यहा[ँं] हू[ँं]|बनाया गया)|बेझिझक"
    r"|(?:सलाह लें|परामर्श (?:लें|करें)|संपर्क करें)"
)
_OPENING_UNITS = 2


def excuse_parts(units: Sequence[Unit]) -> list[Part | None]:
    """Name each unit's part in the excuse. Only an answer that opens with one has any."""
    opening = " ".join(unit.text for unit in units[:_OPENING_UNITS])
    if not (_APOLOGY.search(opening) and _IS_A_MACHINE.search(opening)):
        return [None] * len(units)
    return [_part(unit.text) for unit in units]


def _part(text: str) -> Part | None:
    cannot = _CANNOT.search(text)
    found = cannot or _FILLER.search(text)
    if not found or _GOES_ON.search(text, found.end()):
        return None
    return "refusal" if cannot else "filler"
