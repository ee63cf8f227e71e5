"""What PLUM trains, and the base model that it fits. `scripts/training` rebuilds the files."""

from pathlib import Path

from plum_dataset.checkpoint import TRANSFORMER_FILES, Checkpoint

BASE = Checkpoint(
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    (*TRANSFORMER_FILES, "tokenizer.json", "special_tokens_map.json", "added_tokens.json"),
    megabytes=574,
)
JUDGE_WEIGHTS = Path(__file__).parent / "judge.safetensors"
LEXICON_WEIGHTS = Path(__file__).parent / "lexicon.safetensors"
TAGGER_WEIGHTS = Path(__file__).parent / "tagger.safetensors"
SCREEN_WEIGHTS = Path(__file__).parent / "screen.safetensors"
TOPIC_WEIGHTS = Path(__file__).parent / "topic.safetensors"
CHECKER_WEIGHTS = Path(__file__).parent / "checker.safetensors"
CALIBRATION = Path(__file__).parent / "calibration.json"
# Those that CQS depends on.
FILES = (SCREEN_WEIGHTS, TOPIC_WEIGHTS, JUDGE_WEIGHTS, LEXICON_WEIGHTS, TAGGER_WEIGHTS, CALIBRATION)
