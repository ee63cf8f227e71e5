"""Faster float32 matrix products for a loaded model."""

import os
from functools import cache, partial
from typing import TypeVar

import torch
from torch import Tensor, nn

Model = TypeVar("Model", bound=nn.Module)

_PRIVATE_CALLS = ("_linear_pointwise", "_reorder_linear_weight")
_ROUNDING = 2.0**-24
_USUAL_ROWS = 64
_CACHE_SIZES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")


def with_fast_products(model: Model) -> Model:
    """Run the linear layers through oneDNN where the processor has AVX-512.

    PyTorch's default, MKL, leaves those instructions unused on AMD's, and takes twice as long.
    """
    for layer in _linear_layers(model, "AVX512"):
        layer.forward = partial(_product, layer)  # type: ignore[method-assign]
    return model


def with_packed_weights(model: Model) -> Model:
    """Store the weights as the fastest product for a few rows reads them.

    Nothing else can read them then, so the model can no longer be trained, moved or saved.
    """
    has_call = hasattr(torch.ops.quantized, "linear_dynamic_fp16")
    has_fbgemm = has_call and torch.backends.quantized.engine == "x86"
    for layer in _linear_layers(model, "AVX2", "AVX512"):
        weight = layer.weight.detach()
        if not weight.is_cpu or weight.dtype != torch.float32:
            continue
        if has_fbgemm and _fits_in_16_bits(weight):
            # FBGEMM reads half as many bytes, and still multiplies and adds in float32.
            packed = torch.ops.quantized.linear_prepack_fp16(weight, layer.bias)
            layer.forward = partial(_widening_product, packed)  # type: ignore[method-assign]
            del layer.weight
        else:
            reordered = torch.ops.mkldnn._reorder_linear_weight(weight, _USUAL_ROWS)
            layer.weight = nn.Parameter(reordered, requires_grad=False)
            layer.forward = partial(_product, layer)  # type: ignore[method-assign]
    return model


def _fits_in_16_bits(weight: Tensor) -> bool:
    """Whether float16 loses less than float32's own rounding, as for most 16-bit checkpoints."""
    return bool(torch.dist(weight, weight.half()) <= _ROUNDING * weight.norm())


def _linear_layers(model: nn.Module, *instructions: str) -> list[nn.Linear]:
    """Return none on other processors, or if this release of PyTorch lacks its private calls."""
    has_calls = all(hasattr(torch.ops.mkldnn, name) for name in _PRIVATE_CALLS)
    is_usable = has_calls and torch.backends.mkldnn.is_available()
    if not (is_usable and torch.backends.cpu.get_cpu_capability() in instructions):
        return []
    _bound_kernel_caches()
    return [layer for layer in model.modules() if type(layer) is nn.Linear]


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


def _widening_product(packed: torch.ScriptObject, rows: Tensor) -> Tensor:
    product: Tensor = torch.ops.quantized.linear_dynamic_fp16(rows, packed)
    return product
