"""Back ends: local transformers models, APIs that speak OpenAI's chat protocol, and functions."""

from typing import Any

from plum_bench.backends.protocol import Access, Backend
from plum_bench.backends.providers import PROVIDERS
from plum_bench.study.settings import LOCAL, Settings
from plum_dataset import PlumError


def open_backend(model: Any, settings: Settings, access: Access, tokenizer: Any = None) -> Backend:
    """Return the back end for a MODEL string, a transformers model or pipeline, or a function."""
    if isinstance(model, str):
        return _named(model, settings, access)
    access.check_only("a loaded model or a function", "concurrency", "timeout")
    if any(kind.__module__.startswith(("transformers.", "peft.")) for kind in type(model).__mro__):
        from plum_bench.backends.local import LocalBackend
        from plum_bench.backends.weights import LoadedModel

        return LocalBackend(LoadedModel(model, tokenizer), settings, access.concurrency)
    if not callable(model):
        raise PlumError(
            f"cannot run a {type(model).__name__}: give a name such as openai:NAME, a transformers "
            "model or pipeline, or a function from chat messages to the reply's text"
        )
    from plum_bench.backends.function import FunctionBackend

    return FunctionBackend(model, settings, access)


def _named(model: str, settings: Settings, access: Access) -> Backend:
    prefix, _, name = model.partition(":")
    if not name or prefix not in (LOCAL, *PROVIDERS):
        prefixes = ", ".join(f"{known}:" for known in (LOCAL, *PROVIDERS))
        raise PlumError(f"cannot tell where {model!r} runs: give a name after one of {prefixes}")
    if access.base_url and (prefix == LOCAL or not PROVIDERS[prefix].self_hosted):
        raise PlumError(f"--base-url does not apply to {prefix}: models; use compatible:{name}")
    if prefix == LOCAL:
        access.check_only("a local model", "concurrency", "device", "dtype")
        from plum_bench.backends.local import LocalBackend
        from plum_bench.backends.weights import StoredModel

        return LocalBackend(StoredModel(name, access), settings, access.concurrency)
    access.check_only("an API", "base_url", "concurrency", "timeout", "header")
    from plum_bench.backends.api import ApiBackend

    return ApiBackend(prefix, name, settings, access)
