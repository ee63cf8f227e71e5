"""A transformers model or PEFT adapter, from the Hub or a folder, on this machine."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
from pydantic import BaseModel, Field, ValidationError
from transformers import AutoModelForCausalLM, GenerationConfig
from transformers.utils import cached_file

from plum_bench.backends.decoding import decode
from plum_bench.backends.decoding.rows import Row
from plum_bench.backends.protocol import Deliver, Failure, Reply, Request, Settings, first_mistake
from plum_bench.backends.replies import THINK_TAGS, make_reply
from plum_dataset.checkpoint import Checkpoint
from plum_dataset.errors import PlumError, loading_model
from plum_metric.encoders.loading import load_model, load_tokenizer
from plum_metric.encoders.products import with_fast_products
from plum_metric.encoders.runtime import best_device


class _ExtraBody(BaseModel, extra="forbid", strict=True):
    chat_template_kwargs: dict[str, Any] = {}
    top_k: int = Field(default=0, ge=0)
    min_p: float = Field(default=0, ge=0, le=1)


class LocalBackend:
    """Continues at most `concurrency` conversations at once."""

    def __init__(self, name: str, settings: Settings, concurrency: int | None) -> None:
        try:
            _ExtraBody.model_validate(settings.extra_body)
        except ValidationError as error:
            fields = ", ".join(_ExtraBody.model_fields)
            raise PlumError(f"{first_mistake(error)} (a local model takes {fields})") from None
        self._name = name
        self._settings = settings
        self._concurrency = concurrency
        self._model: Any = None

    def identity(self) -> dict[str, str]:
        template = json.dumps(self._tokenizer.chat_template).encode()
        identity = {
            "weights": self._checkpoint.identity(),
            "chat_template": hashlib.sha256(template).hexdigest()[:12],
            "dtype": str(_dtype()).removeprefix("torch."),
        }
        return identity | ({"base_weights": self._base.identity()} if self._base else {})

    def prepare(self, earlier: Reply | None) -> None:
        model = load_model(self._base or self._checkpoint, AutoModelForCausalLM, dtype=_dtype())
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

    def price(self, input_tokens: int, output_tokens: int) -> float:
        return 0.0

    def answer(self, requests: Sequence[Request], deliver: Deliver) -> None:
        window = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        rows = []
        for place, request in enumerate(requests):
            prompt = self._prompt(request)
            room = window - len(prompt) if window else self._settings.token_limit
            if room > 0:
                history = tuple(message["content"] for message in request.messages[:-1])
                limit = min(room, self._settings.token_limit)
                rows.append(Row(place, prompt, history, request.seed, limit))
            else:
                deliver(place, Failure(f"the conversation overflows the model's {window} tokens"))

        def finish(row: Row, ended: bool) -> None:
            deliver(row.place, self._reply(row, ended))

        try:
            # A local model does not drift, so the order of rows can serve speed.
            decode(self._model, rows, self._settings, self._concurrency, finish)
        except RuntimeError as error:
            if "out of memory" not in str(error):  # MPS has no error class for it.
                raise
            raise PlumError("out of memory: run this again with a lower --concurrency") from None

    def _prompt(self, request: Request) -> list[int]:
        options = self._settings.extra_body.get("chat_template_kwargs", {})
        try:
            encoded = self._tokenizer.apply_chat_template(
                request.messages, add_generation_prompt=True, return_dict=True, **options
            )
        except (TemplateError, TypeError) as error:
            raise PlumError(f"the chat template of {self._name} fails: {error}") from error
        return list(encoded["input_ids"])

    def _reply(self, row: Row, ended: bool) -> Reply:
        tokens, opening = row.generated, THINK_TAGS[0]
        opened = self._tokenizer.decode(row.prompt[-8:]).rstrip().endswith(opening)
        shown = [token for token in (tokens[:-1] if ended else tokens) if token not in self._hidden]
        settings = self._settings
        sent = {"max_tokens": settings.token_limit, "temperature": settings.temperature}
        sent |= {"seed": row.seed} | ({"top_p": settings.top_p} if settings.top_p else {})
        return make_reply(
            (opening if opened else "") + self._tokenizer.decode(shown),
            "stop" if ended else "length",
            input_tokens=len(row.prompt),
            output_tokens=len(tokens),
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
    def _hidden(self) -> set[int]:
        """The special tokens, but for those that mark reasoning."""
        added = self._tokenizer.added_tokens_decoder.items()
        return {n for n, token in added if token.special and token.content not in THINK_TAGS}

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


def _dtype() -> torch.dtype:
    device = best_device()
    if device == "cpu":
        return torch.float32  # Several times faster than bfloat16 on most processors.
    if device == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.float16
    return torch.bfloat16
