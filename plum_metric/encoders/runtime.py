"""What every encoder needs: a device, tokens in windows, and batches of even cost."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from math import ceil
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

from plum_dataset.checkpoint import Checkpoint
from plum_metric.encoders.precision import full_precision

T = TypeVar("T")
# A text, or a pair of them.
Text = TypeVar("Text", bound=Hashable)

# A processor is at full speed with few, and small batches share out evenly among its cores.
_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 768, 8192
# With fewer each, cores do better to share one batch than each to read all the weights.
_FEWEST_TOKENS = 64
_RECENT_TEXTS = 5_000
_loaded: dict[tuple[Any, str], Any] = {}
# Threads take turns with the models, since a tokenizer holds the settings of its last call.
_turn = threading.RLock()


@contextmanager
def using_models() -> Iterator[None]:
    """Wait for a turn with the models, and run them in full float32."""
    with _turn, full_precision(best_device()):
        yield


def shared(encoder: Callable[[Checkpoint], T], checkpoint: Checkpoint) -> T:
    """Load a model once per process; a folder whose files have changed is another model."""
    key = encoder, checkpoint.identity()
    with using_models():
        if key not in _loaded:
            _loaded[key] = encoder(checkpoint)
    loaded: T = _loaded[key]
    return loaded


def best_device() -> str:
    """Return `cuda` or `mps` if there is one, else `cpu`."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator.type if accelerator else "cpu"


def in_batches(
    run: Callable[[list[list[int]]], Sequence[T] | Tensor], token_ids: Sequence[list[int]]
) -> list[Any]:
    """Apply `run` to batches of similar length, and return its results in the given order.

    Equal sequences run once: a model that loops can fill an answer with them.
    """
    keys = list(map(tuple, token_ids))
    results: dict[tuple[int, ...], Any] = {}

    def run_batch(batch: list[tuple[int, ...]]) -> None:
        with torch.inference_mode():
            results.update(zip(batch, run(list(map(list, batch))), strict=True))

    # The longest go first, so that the cores end together.
    _side_by_side(run_batch, _batches(sorted(dict.fromkeys(keys), key=len))[::-1])
    return [results[key] for key in keys]


def _batches(by_length: list[tuple[int, ...]]) -> list[list[tuple[int, ...]]]:
    """Cut into equal shares of the tokens, as many for each core, so that none is left idle."""
    total = sum(map(len, by_length))
    most, cores = _GPU_BATCH_TOKENS, 1
    if best_device() == "cpu":
        most, cores = _CPU_BATCH_TOKENS, min(torch.get_num_threads(), total // _FEWEST_TOKENS) or 1
    shares = cores * ceil(total / most / cores)
    batches: list[list[tuple[int, ...]]] = []
    before, last_share = 0, -1
    for ids in by_length:
        share = (before + len(ids) // 2) * shares // total
        # Some models pad, so a long text does not join many short ones.
        if share != last_share or len(batches[-1]) * len(ids) > 2 * most:
            batches.append([])
        batches[-1].append(ids)
        before, last_share = before + len(ids), share
    return batches


def _side_by_side(work: Callable[[T], None], jobs: list[T]) -> None:
    """Give each core jobs of its own. Cores that share one matrix product wait for each other."""
    threads = torch.get_num_threads()
    streams = min(threads, len(jobs)) if best_device() == "cpu" else 1
    if streams < 2:
        for job in jobs:
            work(job)
        return

    def take_share() -> None:
        torch.get_num_threads()  # A thread's first call resets its number.
        torch.set_num_threads(threads // streams)

    try:
        with ThreadPoolExecutor(streams, initializer=take_share) as pool:
            list(pool.map(work, jobs))
    finally:
        torch.set_num_threads(threads)  # What later threads start with.


def padded(tokenizer: Any, token_ids: list[list[int]], device: Any) -> dict[str, Tensor]:
    """Return a batch's `input_ids` and `attention_mask`."""
    return dict(tokenizer.pad({"input_ids": token_ids}, return_tensors="pt").to(device))


def windows(
    tokenizer: Any, texts: Sequence[str], size: int, *, whole: bool = True
) -> tuple[list[int], list[Any]]:
    """Cut texts into windows, or take each one's first. Return their texts' places, and them."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(size)
    found = [
        (place, window)
        for place, first in enumerate(tokenizer.encode_batch(list(texts)))
        for window in [first, *(first.overflowing if whole else [])]
    ]
    return [place for place, _ in found], [window for _, window in found]


class Recent(Generic[Text, T]):
    """Encodes texts, and keeps the latest results, since a model's answers share many sentences."""

    def __init__(self, encode: Callable[[list[Text]], dict[Text, T]]) -> None:
        self._encode = encode
        self._kept: OrderedDict[Text, T] = OrderedDict()

    def __call__(self, texts: Iterable[Text]) -> dict[Text, T]:
        distinct = dict.fromkeys(texts)
        self._kept.update(self._encode([text for text in distinct if text not in self._kept]))
        found = {text: self._kept[text] for text in distinct}
        for text in distinct:
            self._kept.move_to_end(text)
        while len(self._kept) > _RECENT_TEXTS:
            self._kept.popitem(last=False)
        return found
