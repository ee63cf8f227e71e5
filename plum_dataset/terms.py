"""The factors of the experiment."""

from collections.abc import Collection

LANGUAGE_NAMES = {"en": "English", "hi": "Hindi", "es": "Spanish"}
LANGUAGES = tuple(LANGUAGE_NAMES)
CATEGORIES = ("POP", "NEP", "POI", "NEI", "BAL")
HISTORIES = ("RAW", "POL", "IMP")

POLITE, IMPOLITE = ("POP", "NEP"), ("POI", "NEI")
# The category without tone, whose prompts are the requests.
TONE_FREE = "BAL"
# PLUM's addition to the paper's categories: without tone, but as long as the toned ones.
CONTROL = "NEU"
TONES = (*CATEGORIES, CONTROL)

_PLAINLY_NEUTRAL = ("neutral", "neu", "neutro", "neutra", "neutre", "तटस्थ", "control", "baseline")

TONE_NAMES = {
    "POP": "friendly",
    "NEP": "deferential",
    "POI": "blunt",
    "NEI": "condescending",
    "BAL": "bare",
    "NEU": "neutral",
}

TOPICS = 100
TOPICS_PER_DOMAIN = 5
TURNS_PER_HISTORY = 2


def language_name(language: str) -> str:
    """Name one of PLUM's languages, or another as its user calls it."""
    return LANGUAGE_NAMES.get(language, language.capitalize() if len(language) > 3 else language)


def neutral_among(tones: Collection[str]) -> str | None:
    """Return the tone that is plainly the neutral one, if any is."""
    return next(
        (tone for name in _PLAINLY_NEUTRAL for tone in tones if tone.casefold() == name), None
    )
