"""A transformers model on this machine."""

import hashlib
import json
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from transformers import GenerationConfig

from plum_bench.backends.chat_format import ChatFormat
from plum_bench.backends.decoding import decode
from plum_bench.backends.decoding.rows import Row
from plum_bench.backends.protocol import Agenda, Request
from plum_bench.backends.replies import make_reply
from plum_bench.backends.weights import LoadedModel, StoredModel, borrowed
from plum_bench.study.reply import Details, Reply
from plum_bench.study.settings import LOCAL, Settings
from plum_bench.wording import first_mistake
from plum_dataset.errors import PlumError

# What PyTorch says on a GPU and on a processor. Only CUDA has an error class for it.
_NO_MEMORY = ("out of memory", "can't allocate memory")


class _ExtraBody(BaseModel, extra="forbid", strict=True):
    chat_template_kwargs: dict[str, Any] = {}
    top_k: int = Field(default=0, ge=0)
    min_p: float = Field(default=0, ge=0, le=1)


class LocalBackend:
    """Continues at most `concurrency` conversations at once."""

    is_remote = False

    def __init__(
        self, source: StoredModel | LoadedModel, settings: Settings, concurrency: int | None
    ) -> None:
        try:
            _ExtraBody.model_validate(settings.extra_body)
        except ValidationError as error:
            fields = ", ".join(_ExtraBody.model_fields)
            raise PlumError(f"{first_mistake(error)} (a local model takes {fields})") from None
        self.name = f"{LOCAL}:{source.name}"
        self._source, self._settings, self._concurrency = source, settings, concurrency
        self._model: Any = None

    def identity(self) -> dict[str, str]:
        if not (template := self._source.tokenizer.chat_template):
            raise PlumError(
                f"{self._source.name} has no chat template, so it cannot hold a conversation: "
                "use its instruction-tuned version, or add a chat_template.jinja to its folder"
            )
        digest = hashlib.sha256(json.dumps(template).encode()).hexdigest()[:12]
        return self._source.identity() | {"chat_template": digest}

    def prepare(self, earlier: Details | None, started: datetime) -> None:
        self._model = self._source.load()
        options = self._settings.extra_body.get("chat_template_kwargs", {})
        self._format = ChatFormat(self._source.name, self._source.tokenizer, options, started)

    def price(self, input_tokens: int, output_tokens: int) -> float:
        return 0.0

    def answer(self, agenda: Agenda) -> None:
        ends = self._model.generation_config.eos_token_id
        ends = {*(ends if isinstance(ends, list) else [ends]), self._source.tokenizer.eos_token_id}
        ends.discard(None)
        # The checkpoint's own sampling defaults would silently change the protocol.
        plain = GenerationConfig(
            eos_token_id=sorted(ends) or None, pad_token_id=min(ends, default=0)
        )
        try:
            with borrowed(self._model, plain):
                while requests := agenda.take():
                    self._continue(requests, agenda)
        except RuntimeError as error:
            if not any(words in str(error) for words in _NO_MEMORY):
                raise
            raise PlumError("out of memory: run this again with a lower --concurrency") from None

    def _continue(self, requests: list[Request], agenda: Agenda) -> None:
        limit = self._settings.token_limit
        window = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        rows = []
        for number, request in enumerate(requests):
            prompt = self._format.prompt(request.messages)
            room = min(window - len(prompt), limit) if window else limit
            if room <= 0:
                raise _overflow(request, len(prompt) + room)
            history = tuple(message["content"] for message in request.messages[:-1])
            rows.append(Row(number, prompt, history, request.seed, room))

        def finish(row: Row, ended: bool) -> None:
            if not ended and row.limit < limit:  # It would pass for an answer cut at the limit.
                raise _overflow(requests[row.place], len(row.prompt) + row.limit)
            agenda.deliver(requests[row.place], self._reply(row, ended))

        # A local model does not drift, so the order of rows can serve speed.
        decode(self._model, rows, self._settings, self._concurrency, finish)

    def _reply(self, row: Row, ended: bool) -> Reply:
        text, parts = self._format.read(row.prompt, row.generated[:-1] if ended else row.generated)
        settings = self._settings
        sent = {"max_tokens": settings.token_limit, "temperature": settings.temperature}
        sent |= {"seed": row.seed} | ({"top_p": settings.top_p} if settings.top_p else {})
        return make_reply(
            text,
            "stop" if ended else "length",
            parts=parts,
            input_tokens=len(row.prompt),
            output_tokens=len(row.generated),
            sent=sent | settings.extra_body,
        )


def _overflow(request: Request, window: int) -> PlumError:
    return PlumError(
        f"{request.name} overflows the model's {window:,} tokens of context before its answer "
        f"ends. Start again with another --out and --max-tokens {max(window // 4, 1)}, which "
        "leaves room for two earlier replies"
    )
