"""The factors of the experiment."""

LANGUAGES = ("en", "hi", "es")
LANGUAGE_NAMES = {"en": "English", "hi": "Hindi", "es": "Spanish"}
CATEGORIES = ("POP", "NEP", "POI", "NEI", "BAL")
HISTORIES = ("RAW", "POL", "IMP")

# The category without tone, whose prompts are the requests.
TONE_FREE = "BAL"

TOPICS = 100
TOPICS_PER_DOMAIN = 5
TURNS_PER_HISTORY = 2
