"""Faster float32 matrix products for a loaded model."""

import os
from functools import cache, partial
from typing import TypeVar

import torch
from torch import Tensor, nn

Model = TypeVar("Model", bound=nn.Module)

_CACHE_SIZES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")


def with_fast_products(model: Model) -> Model:
    """Run the linear layers through oneDNN where the processor has AVX-512.

    PyTorch's default, MKL, leaves those instructions unused on AMD's, and takes twice as long.
    """
    # The call is private, so another release of PyTorch may lack it.
    has_call = torch.backends.mkldnn.is_available() and hasattr(
        torch.ops.mkldnn, "_linear_pointwise"
    )
    if has_call and torch.backends.cpu.get_cpu_capability() == "AVX512":
        _bound_kernel_caches()
        for layer in model.modules():
            if type(layer) is nn.Linear:
                layer.forward = partial(_product, layer)  # type: ignore[method-assign]
    return model


@cache
def _bound_kernel_caches() -> None:
    """oneDNN and PyTorch each keep 1,024 batch sizes' kernels, which seldom recur and take 400 MB.

    They read their variables at the first product, so those need be set only for that one.
    """
    unset = [name for name in _CACHE_SIZES if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "32"))
    try:
        torch.ops.mkldnn._linear_pointwise(torch.ones(2, 2), torch.ones(2, 2), None, "none", [], "")
    finally:
        for name in unset:
            del os.environ[name]


def _product(layer: nn.Linear, rows: Tensor) -> Tensor:
    if torch.is_grad_enabled() or not rows.is_cpu:  # oneDNN's has no gradient.
        return nn.Linear.forward(layer, rows)
    product: Tensor = torch.ops.mkldnn._linear_pointwise(
        rows, layer.weight, layer.bias, "none", [], ""
    )
    return product
