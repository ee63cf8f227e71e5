"""The bundled, model-written corpus, in which a number is one request in all 18 cells."""

from functools import cache

from plum_dataset.corpus import Corpus, Prompt
from plum_dataset.histories import DATA, history_domain
from plum_dataset.prompt_file import read_prompts
from plum_dataset.terms import LANGUAGES, TONE_FREE, TONES

NAME = "parallel"


@cache
def parallel_corpus() -> Corpus:
    """Read the bundled corpus."""
    prompts = []
    for language in LANGUAGES:
        texts = {name: read_prompts(DATA / language / f"{name}.txt") for name in TONES}
        prompts += [
            Prompt(
                language,
                category,
                number,
                text,
                topic=str(number),
                request=texts[TONE_FREE][number],
                domain=history_domain(number),
            )
            for category in TONES
            for number, text in texts[category].items()
        ]
    return Corpus(NAME, tuple(prompts))
