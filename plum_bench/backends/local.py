"""A transformers model or PEFT adapter, from the Hub or a folder, on this machine."""

import hashlib
import json
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError
from transformers import AutoConfig, AutoModelForCausalLM, GenerationConfig
from transformers.utils import cached_file

from plum_bench.backends.chat_format import ChatFormat
from plum_bench.backends.decoding import decode
from plum_bench.backends.decoding.rows import Row
from plum_bench.backends.placement import Placement, place
from plum_bench.backends.protocol import Access, Agenda, Reply, Request, Settings, first_mistake
from plum_bench.backends.replies import make_reply
from plum_dataset.checkpoint import Checkpoint, quiet_loading
from plum_dataset.errors import PlumError, loading_model
from plum_metric.encoders.loading import load_model, load_tokenizer
from plum_metric.encoders.products import with_fast_products

# What PyTorch says on a GPU and on a processor. Only CUDA has an error class for it.
_NO_MEMORY = ("out of memory", "can't allocate memory")


class _ExtraBody(BaseModel, extra="forbid", strict=True):
    chat_template_kwargs: dict[str, Any] = {}
    top_k: int = Field(default=0, ge=0)
    min_p: float = Field(default=0, ge=0, le=1)


class LocalBackend:
    """Continues at most `concurrency` conversations at once."""

    def __init__(self, name: str, settings: Settings, access: Access) -> None:
        try:
            _ExtraBody.model_validate(settings.extra_body)
        except ValidationError as error:
            fields = ", ".join(_ExtraBody.model_fields)
            raise PlumError(f"{first_mistake(error)} (a local model takes {fields})") from None
        self._name = name
        self._settings = settings
        self._access = access
        self._model: Any = None

    def identity(self) -> dict[str, str]:
        template = json.dumps(self._tokenizer.chat_template).encode()
        identity = {
            "weights": self._checkpoint.identity(),
            "chat_template": hashlib.sha256(template).hexdigest()[:12],
            "dtype": self._placement.dtype_name,
        }
        return identity | ({"base_weights": self._base.identity()} if self._base else {})

    def prepare(self, earlier: Reply | None, started: datetime) -> None:
        placement, source = self._placement, self._base or self._checkpoint
        placement.check_room(self._config, self._name)
        model = load_model(source, AutoModelForCausalLM, placement.dtype, placement.device)
        if self._base:
            from peft import PeftModel

            adapted = self._checkpoint.load(
                lambda name, revision: PeftModel.from_pretrained(model, name, revision=revision)
            )
            with loading_model(self._checkpoint.name):
                model = adapted.merge_and_unload()
        ends = model.generation_config.eos_token_id
        ends = {*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id}
        ends.discard(None)
        # The checkpoint's own sampling defaults would silently change the protocol.
        model.generation_config = GenerationConfig(
            eos_token_id=sorted(ends) or None, pad_token_id=min(ends, default=0)
        )
        self._model = with_fast_products(model)
        options = self._settings.extra_body.get("chat_template_kwargs", {})
        self._format = ChatFormat(self._name, self._tokenizer, options, started)

    def price(self, input_tokens: int, output_tokens: int) -> float:
        return 0.0

    def answer(self, agenda: Agenda) -> None:
        try:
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
        decode(self._model, rows, self._settings, self._access.concurrency, finish)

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

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        folder = Path(self._name).expanduser()
        if folder.is_dir():
            return Checkpoint(str(folder))
        if folder.is_absolute() or self._name.startswith("."):
            raise PlumError(f"there is no model folder {self._name}")
        repo, _, revision = self._name.partition("@")
        return Checkpoint(repo, revision or None)

    @cached_property
    def _config(self) -> Any:
        with quiet_loading():
            source = self._base or self._checkpoint
            return source.load(AutoConfig.from_pretrained, trust_remote_code=False)

    @cached_property
    def _placement(self) -> Placement:
        return place(self._config, self._access.device, self._access.dtype)

    @cached_property
    def _base(self) -> Checkpoint | None:
        """The model under a PEFT adapter."""
        path = _optional_file(self._checkpoint, "adapter_config.json")
        if path is None:
            return None
        with loading_model(self._checkpoint.name):
            config = json.loads(path.read_text(encoding="utf-8"))
            return Checkpoint(config["base_model_name_or_path"], config.get("revision"))

    @cached_property
    def _tokenizer(self) -> Any:
        source = self._checkpoint
        if self._base and not _optional_file(source, "tokenizer_config.json"):
            source = self._base
        tokenizer = load_tokenizer(source)
        if not tokenizer.chat_template:
            raise PlumError(
                f"{source.name} has no chat template, so it cannot hold a conversation: "
                "use its instruction-tuned version, or add a chat_template.jinja to its folder"
            )
        return tokenizer


def _optional_file(checkpoint: Checkpoint, name: str) -> Path | None:
    found = checkpoint.load(
        cached_file,
        filename=name,
        _raise_exceptions_for_missing_entries=False,
        _raise_exceptions_for_connection_errors=False,
    )
    return Path(found) if found else None


def _overflow(request: Request, window: int) -> PlumError:
    return PlumError(
        f"{request.name} overflows the model's {window:,} tokens of context before its answer "
        f"ends. Start again with another --out and --max-tokens {max(window // 4, 1)}, which "
        "leaves room for two earlier replies"
    )
