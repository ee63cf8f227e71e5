"""What every encoder needs: a device, checked weights, and batches of even cost."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import torch
from torch import Tensor
from transformers.utils import logging

from plum_dataset.errors import PlumError
from plum_metric.encoders.checkpoint import Checkpoint

T = TypeVar("T")

_BATCH_TOKENS = 1536
_loaded: dict[tuple[Any, str], Any] = {}


def shared(encoder: Callable[[Checkpoint], T], checkpoint: Checkpoint) -> T:
    """Load a model once per process; a folder whose files have changed is another model."""
    key = encoder, checkpoint.identity()
    if key not in _loaded:
        _loaded[key] = encoder(checkpoint)
    loaded: T = _loaded[key]
    return loaded


def best_device() -> str:
    """Return `cuda` or `mps` if there is one, else `cpu`."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator.type if accelerator else "cpu"


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Hide transformers' report of the layers and heads that PLUM leaves out on purpose."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def load_model(
    checkpoint: Checkpoint, auto_class: Any, dtype: torch.dtype = torch.float32, **options: Any
) -> Any:
    """Load onto the best device, refusing a checkpoint that would leave some weights random."""
    options |= {"dtype": dtype, "output_loading_info": True, "trust_remote_code": False}
    with quiet_loading():
        model, report = checkpoint.load(auto_class.from_pretrained, **options)
    # A bare encoder's pooler is never read.
    missing = sorted(name for name in report["missing_keys"] if not name.startswith("pooler."))
    if missing:
        raise PlumError(
            f"cannot use the model {checkpoint.name}: it has no weights for {missing[0]}"
        )
    return model.eval().to(best_device())


def in_batches(
    run: Callable[[list[list[int]]], Sequence[T] | Tensor], token_ids: Sequence[list[int]]
) -> list[Any]:
    """Apply `run` to batches of similar length, and return its results in the given order."""
    batches: list[list[int]] = [[]]
    for place in sorted(range(len(token_ids)), key=lambda place: len(token_ids[place])):
        if batches[-1] and (len(batches[-1]) + 1) * len(token_ids[place]) > _BATCH_TOKENS:
            batches.append([])
        batches[-1].append(place)
    results: dict[int, Any] = {}
    with torch.inference_mode():
        for batch in filter(None, batches):
            results.update(zip(batch, run([token_ids[place] for place in batch]), strict=True))
    return [results[place] for place in range(len(token_ids))]


def padded(tokenizer: Any, token_ids: list[list[int]], device: Any) -> dict[str, Tensor]:
    """Return a batch's `input_ids` and `attention_mask`."""
    return dict(tokenizer.pad({"input_ids": token_ids}, return_tensors="pt").to(device))


def windows(tokenizer: Any, texts: Sequence[str], size: int, **options: Any) -> Any:
    """Tokenize whole texts into windows; `overflow_to_sample_mapping` gives each one's text."""
    return tokenizer(
        list(texts), truncation=True, max_length=size, return_overflowing_tokens=True, **options
    )
