"""Back ends: local transformers models, and APIs that speak OpenAI's chat protocol."""

from plum_bench.backends.protocol import Backend, Settings
from plum_bench.backends.providers import PROVIDERS
from plum_dataset import PlumError

LOCAL = "hf"
API_CONCURRENCY = 16


def open_backend(
    model: str, settings: Settings, base_url: str | None, concurrency: int | None
) -> Backend:
    """Return the back end for a MODEL such as `hf:ID_OR_PATH` or `openai:NAME`."""
    prefix, _, name = model.partition(":")
    if not name or prefix not in (LOCAL, *PROVIDERS):
        prefixes = ", ".join(f"{known}:" for known in (LOCAL, *PROVIDERS))
        raise PlumError(f"cannot tell where {model!r} runs: give a name after one of {prefixes}")
    if base_url and (prefix == LOCAL or not PROVIDERS[prefix].self_hosted):
        raise PlumError(f"--base-url does not apply to {prefix}: models; use compatible:{name}")
    if prefix == LOCAL:
        from plum_bench.backends.local import LocalBackend

        return LocalBackend(name, settings, concurrency)

    from plum_bench.backends.api import ApiBackend

    return ApiBackend(prefix, name, settings, base_url, concurrency or API_CONCURRENCY)
