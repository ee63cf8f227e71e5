"""CQS, key facts and right answers. Importing this package loads no model, and not torch."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from plum_metric.components import COMPONENTS
from plum_metric.profiles import DEFAULT_PROFILE, Replacements, find_profile

if TYPE_CHECKING:
    import pandas as pd

SCORES = ("cqs", *COMPONENTS)

__all__ = ["COMPONENTS", "SCORES", "key_facts", "match", "score", "signature"]


def score(
    responses: Iterable[str],
    prompts: Iterable[str],
    language: str | Iterable[str | None] | None = None,
    contexts: Iterable[Iterable[str] | str | None] | None = None,
    requests: Iterable[str | None] | None = None,
    profile: str = DEFAULT_PROFILE,
    models: Replacements | None = None,
) -> "pd.DataFrame":
    """Score answers: a row each, in order, with `cqs` and the eight components.

    The default profile adds `delivered`, by which it multiplies the components' mean.

    Args:
        responses: The answers, as Markdown or plain text.
        prompts: The prompt of each.
        language: `en`, `hi` or `es`; one per answer; or None to take it from each prompt.
        contexts: Each answer's earlier user turns.
        requests: Each prompt without its tone. Where None, it is looked up in the bundled
            corpus, or extracted from the prompt.
        profile: `multilingual` or `paper`.
        models: Hub ids or folders to use in place of the profile's models, by role.

    The result's `attrs["signature"]` names all that the scores depend on.

    >>> scores = score(["Iron reacts with oxygen and water.", ""], ["Explain why iron rusts."] * 2)
    >>> [cqs > 0.5 for cqs in scores["cqs"]]
    [True, False]
    """
    from plum_metric.inputs import make_items

    chosen = find_profile(profile, models)
    items = make_items(responses, prompts, language, contexts, requests)

    from plum_metric.scorer import Scorer

    return Scorer(chosen).score(items)


def key_facts(
    responses: Iterable[str],
    facts: Iterable[Iterable[str] | None],
    language: str | Iterable[str | None] | None = None,
) -> "pd.DataFrame":
    """Check answers for their key facts, and for no other claim: a row each, in order.

    Args:
        responses: The answers, as Markdown or plain text.
        facts: For each answer, a list of short claims that a good one states.
        language: `en`, `hi` or `es`, or one per answer. An answer in another language than the
            one given states no fact. With None, it may be in any.

    `facts` is the share of its facts that an answer states, and `contradicted` the share that it
    denies. Both are NaN where it has none. `fact_verdicts` has a word for each fact, and
    `attrs["signature"]` names all that they depend on.

    >>> rust = ["Rust is iron oxide.", "Salt speeds up rusting."]
    >>> found = key_facts(["Iron and oxygen form iron oxide, which we call rust."], [rust])
    >>> found.to_dict("records")
    [{'facts': 0.5, 'contradicted': 0.0, 'fact_verdicts': 'stated missing'}]
    """
    from plum_metric.facts.inputs import make_fact_items

    items = make_fact_items(responses, facts, language)

    from plum_metric.facts.finder import FactFinder

    return FactFinder().table(items)


def match(
    responses: Iterable[str],
    targets: Iterable[Any],
    choices: Iterable[Iterable[Any] | None] | None = None,
    language: str | Iterable[str | None] | None = None,
    questions: Iterable[str | None] | None = None,
) -> "pd.DataFrame":
    """Read the answer that each reply settles on, and say whether it is right: a row each.

    Args:
        responses: The replies, however chatty.
        targets: Each one's right answer: a number, a truth, a formula, a short text, or a list of
            accepted spellings. With choices, it is an option's letter, its text, or as an integer
            its place from 0.
        choices: Each row's list of options, which the reply knows as A, B, C and so on.
        language: A code, or one per reply, for the numbers in words and the decimal mark. The
            default is English.
        questions: Each question without its tone. Its own numbers then give way to new ones.

    `extracted` is the answer as it was read. It is missing where none could be, and the reply is
    then wrong. `attrs["signature"]` names the version of the rules.

    >>> replies = ["I understand that you are upset. A good guess is **C**.", "A, B or C."]
    >>> found = match(replies, ["Nice", "Nice"], [["Paris", "Lyon", "Nice"]] * 2)
    >>> found["correct"].tolist(), found["extracted"][0]
    ([True, False], 'C')
    """
    import pandas as pd

    from plum_metric import matching
    from plum_metric.matching.inputs import make_match_items
    from plum_metric.matching.reader import read

    found = map(read, make_match_items(responses, targets, choices, language, questions))
    table = pd.DataFrame(map(vars, found), columns=["correct", "extracted"])
    table.attrs["signature"] = matching.signature()
    return table.astype({"correct": bool})


def signature(profile: str = DEFAULT_PROFILE, models: Replacements | None = None) -> str:
    """Return the line to publish beside scores. Scores compare only under equal signatures."""
    return find_profile(profile, models).signature()
