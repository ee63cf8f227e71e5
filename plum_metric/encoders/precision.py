"""Keeps the caller's settings for fast arithmetic, such as a trainer's, out of the scores."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

_INHERITED, _FULL = "none", "ieee"


@contextmanager
def full_precision(device: str) -> Iterator[None]:
    """Suspend autocast and TF32, on the processor and on a device."""
    libraries: list[Any] = [torch.backends.cuda, torch.backends.mkldnn]
    with ExitStack() as stack:
        for kind in {"cpu", device}:
            stack.enter_context(torch.autocast(kind, enabled=False))
        for product in (library.matmul for library in libraries):
            if product.fp32_precision not in (_INHERITED, _FULL):
                stack.callback(_restore, product, product.fp32_precision)
                product.fp32_precision = _FULL
        yield


def _restore(product: Any, precision: str) -> None:
    """An inherited setting reads like one of its own, which would ignore the caller's next."""
    product.fp32_precision = _INHERITED
    if product.fp32_precision != precision:
        product.fp32_precision = precision
