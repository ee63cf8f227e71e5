"""A model's reply, as a back end gives it and as a run stores it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from plum_bench.study.answer import Answer, Asked, Exchange, Key, Status
from plum_bench.study.settings import Settings
from plum_dataset.histories import DOMAINS, turns_before
from plum_dataset.terms import TOPICS_PER_DOMAIN

Messages = list[dict[str, str]]


class Details(BaseModel):
    """What is known of a reply, apart from its answer."""

    reasoning: str | None = None
    # The text as it came, where taking the reasoning out changed it.
    raw: str | None = None
    # The chat template opened the reasoning block, so that only its end was generated.
    reasoning_unmarked: bool = False
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    # The part of the output that was reasoning, where the provider says.
    reasoning_tokens: int | None = None
    # The model that the provider says answered, and behind a router, the host.
    served_model: str | None = None
    served_by: str | None = None
    # The parameters that went with the messages.
    sent: dict[str, Any] = {}


class Reply(Details):
    """A final outcome, which is stored and never asked for again."""

    response: str
    status: Status


class StoredReply(Details, Exchange):
    """A line of a run's journals. Any field that a user has added to it is kept."""

    model_config = ConfigDict(extra="allow")

    # A hash of the messages that were sent.
    conversation: str | None = None
    created: str = ""

    @property
    def earlier_keys(self) -> list[Key]:
        """The keys of the history replies that it continues from."""
        return []

    def changed(self, **fields: object) -> Self:
        return self.model_copy(update=fields)


class TurnReply(StoredReply):
    """The reply to a history's turn."""

    language: str
    domain: str
    turn: int
    request: str
    # Sent back in place of a blank reply, which most APIs would reject as a turn.
    placeholder: str | None = None

    @property
    def earlier_keys(self) -> list[Key]:
        number = DOMAINS.index(self.domain) * TOPICS_PER_DOMAIN + 1
        return history_keys(self.language, self.history, number, self.repeat)[: self.turn - 1]


class RunAnswer(StoredReply, Answer):
    """The reply to a prompt."""

    @property
    def earlier_keys(self) -> list[Key]:
        return history_keys(self.language, self.history, self.number, self.repeat)


def history_keys(language: str, history: str, number: int, repeat: int) -> list[Key]:
    """Return the keys of the history replies that come before an answer."""
    return [(turn.id, history, repeat) for turn in turns_before(language, history, number)]


def with_earlier(answers: Iterable[Answer], turns: Mapping[Key, Exchange]) -> list[Answer]:
    """Give answers the user's earlier turns, as they were asked, and questions their yardstick."""
    filled = []
    for answer in answers:
        keys = history_keys(answer.language, answer.history, answer.number, answer.repeat)
        earlier = tuple(turns[key].prompt for key in keys if key in turns)
        update: dict[str, object] = {"earlier": earlier}
        if answer.frame and answer.request:  # The histories have nothing to do with its subject.
            update["yardstick"] = Asked(answer.request, answer.request, ())
        filled.append(answer.model_copy(update=update))
    return filled


def messages_of(system: str | None, earlier: Sequence[StoredReply], prompt: str) -> Messages:
    """Return what is sent for a prompt after these history replies."""
    messages = [{"role": "system", "content": system}] if system else []
    for reply in earlier:
        placeholder = reply.placeholder if isinstance(reply, TurnReply) else None
        messages += [
            {"role": "user", "content": reply.prompt},
            {"role": "assistant", "content": placeholder or reply.response},
        ]
    return [*messages, {"role": "user", "content": prompt}]


def answers_past_limit(answers: Iterable[StoredReply], settings: Settings) -> int:
    """Count the answers that ran on into the budget for reasoning."""
    if not settings.reasoning_tokens:
        return 0
    return sum(_answer_tokens(answer) > settings.max_tokens for answer in answers)


def _answer_tokens(reply: StoredReply) -> int:
    """Count a reply's tokens apart from reasoning; 0 where that cannot be told."""
    if reply.reasoning and not reply.reasoning_tokens:
        return 0
    # Reasoning that is neither shown nor counted apart must not pass for a long answer.
    counted = (reply.output_tokens or 0) - (reply.reasoning_tokens or 0)
    return min(counted, len(reply.response.encode()))


def hosts_of(answers: Iterable[StoredReply]) -> list[str]:
    """Name the hosts that a router says have answered."""
    return sorted({answer.served_by for answer in answers if answer.served_by})
