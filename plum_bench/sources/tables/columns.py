"""Finds the column that plays each role, by its usual names or by the user's word."""

import re
from collections.abc import Iterable, Mapping, Sequence

from plum_dataset import PlumError

# By role, ranks of names. Two columns of the best rank that a file has are ambiguous.
USUAL_NAMES = {
    "prompt": (
        "prompt, prompts, prompt text, user prompt",
        "question, questions, instruction, instructions, query, user message, user input, "
        "pregunta, प्रश्न",
        "input, inputs, user, request",
    ),
    "response": (
        "response, responses, response text, model response, llm response",
        "answer, answers, output, outputs, completion, completions, prediction, predictions, "
        "generation, generated text, reply, model answer, model output, respuesta, उत्तर",
        "assistant",
    ),
    "messages": ("messages", "conversation, conversations, chat"),
    "language": ("language", "lang, locale, language code, idioma, भाषा"),
    "request": ("request, requests",),
    "contexts": ("contexts",),
    "facts": ("key facts", "facts"),
    # A column called `target` may hold anything, so these two are read only when they are named.
    "target": (),
    "choices": (),
    "frame": ("frame, frame id",),
    "model": ("model", "model name, model id, llm"),
    "category": (
        "politeness category",
        "category",
        "tone, prompt tone, tone level, tone name, tone label, tone type, tono, लहजा",
        "politeness, politeness level, prompt category",
    ),
    "history": (
        "history",
        "history condition, history type, interaction history, usage category, condition",
    ),
    "number": (
        "number",
        "prompt number, prompt no, topic number, topic id",
        "prompt id, task id, question id, item id, problem id, base question id, qid",
        "topic, item, tema",
        "doc id, sample id",
        "id",
        "metadata id",
    ),
    "status": ("status",),
    "finish": ("finish reason", "stop reason"),
}

# By its option's name, each role that the user can give a column. Two have a plainer name too.
ROLE_OPTIONS = {f"{role}_column": role for role in USUAL_NAMES if role != "finish"}
ROLE_OPTIONS |= {"tone_column": "category", "topic_column": "number"}
_PLAINLY = {"category": "tone", "number": "topic"}
_TEXT_ROLES, _DESIGN_ROLES = ("prompt", "response", "messages"), ("category", "number")

# A word in the name of a model's output, and one in the name of anything that is not one.
_OUTPUT = re.compile(
    r"\b(pred|predict(ed|ion)|generat(ed|ion)|hypothesis|candidate|response|answer|output"
    r"|completion|reply|assistant)s?\b"
)
_NO_OUTPUT = re.compile(
    r"\b(reference|ref|gold|golden|expected|target|truth|true|correct|ideal|best|is|has|id|at|time"
    r"|type|format|status|config|key|label|language|model name|reason|quality|rating|score)\b"
)

# By role, the column that the user named; "" for none.
Flags = Mapping[str, str]


def key(name: str) -> str:
    """Reduce a name to what tells it from others, without case, spacing or punctuation."""
    return re.sub(r"[\s_.:*\-\ufeff\u200b]", "", name).casefold()


_RANKS = {
    role: [set(map(key, rank.split(","))) for rank in ranks] for role, ranks in USUAL_NAMES.items()
}


def has_answers(names: Iterable[str], flags: Flags) -> bool:
    """Say whether these could be the names of the columns of a table of answers."""
    keys = set(map(key, names))
    has_pair = _has(keys, "prompt", flags) and _has(keys, "response", flags)
    return has_pair or _has(keys, "messages", flags)


def has_tones(names: Iterable[str], flags: Flags) -> bool:
    """Say whether these could be the names of the columns of a study without text."""
    keys = set(map(key, names)) - {""}
    return len(keys) > 2 and _has(keys, "category", flags)


def _has(keys: set[str], role: str, flags: Flags) -> bool:
    wanted = [{key(flags[role])} - {""}] if role in flags else _RANKS[role]
    return any(rank & keys for rank in wanted)


def find_columns(columns: Sequence[str], flags: Flags, needs_text: bool) -> dict[str, str]:
    """Return the column of each role that has one."""
    found = {role: column_named(columns, role, name) for role, name in flags.items() if name}
    for role in (role for role in _RANKS if role not in flags):
        free = [name for name in columns if name not in found.values()]
        ranks = ([name for name in free if key(name) in rank] for rank in _RANKS[role])
        best, *rivals = next(filter(None, ranks), [None])
        # A doubt matters only where the command depends on that role.
        is_needed = (role in _TEXT_ROLES) == needs_text or role not in _TEXT_ROLES + _DESIGN_ROLES
        if rivals and is_needed:
            name = _PLAINLY.get(role, role)
            raise PlumError(
                f"{best!r} and {rivals[0]!r} could both be the {name}: choose with --{name}-column"
            )
        if best and not rivals:
            found[role] = best
    if flags.get("messages"):
        return {r: n for r, n in found.items() if r not in ("prompt", "response") or r in flags}
    if {"prompt", "response"} <= found.keys():
        found.pop("messages", None)
        return found | alpaca_input(columns, found, flags)
    if "messages" in found:
        found.pop("prompt", None)  # Beside a chat it is often the first turn, not the last.
    elif needs_text:
        role = "response" if "prompt" in found else "prompt"
        raise PlumError(
            f"no column holds the {role}, among {listed_columns(columns)}: "
            f"name it with --{role}-column"
        )
    return found


def candidates_for(role: str, columns: Sequence[str]) -> list[str]:
    """Return the columns that have one of a role's usual names, the likeliest first."""
    return [name for rank in _RANKS[role] for name in columns if key(name) in rank]


def rivals_of(response: str, columns: Sequence[str]) -> list[str]:
    """Return the columns that may hold the model's answers, if `response` holds references."""

    def words(name: str) -> str:
        return " ".join(re.findall(r"[a-z\d]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))

    def is_rival(said: str) -> bool:
        # Beside `response`, `answer` is the reference, and `raw response` the same again.
        is_lesser = said in ("answer", "answers", "output", "completion", f"raw {words(response)}")
        return bool(_OUTPUT.search(said)) and not (is_lesser or _NO_OUTPUT.search(said))

    return [name for name in columns if name != response and is_rival(words(name))]


def alpaca_input(columns: Sequence[str], found: dict[str, str], flags: Flags) -> dict[str, str]:
    """In Alpaca's layout, `input` is the rest of the prompt."""
    inputs = [name for name in columns if key(name) == "input" and name not in found.values()]
    is_alpaca = inputs and key(found["prompt"]) == "instruction" and "prompt" not in flags
    return {"input": inputs[0]} if is_alpaca else {}


def column_named(columns: Sequence[str], role: str, name: str) -> str:
    """Return the column that the user means by a name."""
    alike = [name] if name in columns else [one for one in columns if key(one) == key(name)]
    if len(alike) != 1:
        option = f"--{_PLAINLY.get(role, role)}-column"
        raise PlumError(f"{option} {name!r} is not one of {listed_columns(columns)}")
    return alike[0]


def listed_columns(columns: Sequence[str]) -> str:
    """Name a table's first columns, for a message."""
    return ", ".join(repr(name[:30]) for name in columns[:12]) + (", ..." if columns[12:] else "")
