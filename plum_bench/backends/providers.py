"""The providers that speak OpenAI's chat protocol. To add one, add a row."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    """Where requests go, and how they must be worded."""

    base_url: str | None
    key_variable: str | None
    # The provider's id in genai-prices.
    prices: str | None = None
    limit_field: str = "max_tokens"
    takes_seed: bool = True
    # The user runs or picks the server: `--base-url` applies, and a key is optional.
    self_hosted: bool = False
    # Headers that the SDK takes from the environment and that are meant for this provider.
    own_headers: tuple[str, ...] = ()


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        prices="openai",
        limit_field="max_completion_tokens",
        own_headers=("openai-organization", "openai-project"),
    ),
    "anthropic": Provider(
        "https://api.anthropic.com/v1/", "ANTHROPIC_API_KEY", prices="anthropic", takes_seed=False
    ),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai/",
        "GEMINI_API_KEY",
        prices="google",
        takes_seed=False,
    ),
    "deepseek": Provider(
        "https://api.deepseek.com", "DEEPSEEK_API_KEY", prices="deepseek", takes_seed=False
    ),
    "openrouter": Provider(
        "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", prices="openrouter"
    ),
    "hf-api": Provider("https://router.huggingface.co/v1", "HF_TOKEN"),
    "ollama": Provider("http://localhost:11434/v1", None, self_hosted=True),
    "compatible": Provider(None, "PLUM_COMPATIBLE_API_KEY", self_hosted=True),
}
