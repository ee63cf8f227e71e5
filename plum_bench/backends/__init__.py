"""Back ends: local transformers models, and APIs that speak OpenAI's chat protocol."""

from plum_bench.backends.protocol import Access, Backend, Settings
from plum_bench.backends.providers import PROVIDERS
from plum_dataset import PlumError

LOCAL = "hf"


def open_backend(model: str, settings: Settings, access: Access) -> Backend:
    """Return the back end for a MODEL such as `hf:ID_OR_PATH` or `openai:NAME`."""
    prefix, _, name = model.partition(":")
    if not name or prefix not in (LOCAL, *PROVIDERS):
        prefixes = ", ".join(f"{known}:" for known in (LOCAL, *PROVIDERS))
        raise PlumError(f"cannot tell where {model!r} runs: give a name after one of {prefixes}")
    if access.base_url and (prefix == LOCAL or not PROVIDERS[prefix].self_hosted):
        raise PlumError(f"--base-url does not apply to {prefix}: models; use compatible:{name}")
    if prefix == LOCAL:
        if access.headers or access.timeout:
            raise PlumError("--header and --timeout apply to APIs, not to a local model")
        from plum_bench.backends.local import LocalBackend

        return LocalBackend(name, settings, access)
    if access.device or access.dtype:
        raise PlumError(f"--device and --dtype apply to {LOCAL}: models, not to an API")
    from plum_bench.backends.api import ApiBackend

    return ApiBackend(prefix, name, settings, access)
