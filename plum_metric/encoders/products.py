"""Faster float32 matrix products for a loaded model."""

import os
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor, nn

Model = TypeVar("Model", bound=nn.Module)

# oneDNN and PyTorch each keep a kernel for 1,024 batch sizes, which seldom recur and take 400 MB.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "32")
os.environ.setdefault("LRU_CACHE_CAPACITY", "32")


def with_fast_products(model: Model) -> Model:
    """Run the linear layers through oneDNN where the processor has AVX-512.

    PyTorch's default, MKL, leaves those instructions unused on AMD's, and takes twice as long.
    """
    if torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.backends.mkldnn.is_available():
        for layer in model.modules():
            if type(layer) is nn.Linear:
                layer.forward = partial(_product, layer)  # type: ignore[method-assign]
    return model


def _product(layer: nn.Linear, rows: Tensor) -> Tensor:
    if torch.is_grad_enabled() or not rows.is_cpu:  # oneDNN's has no gradient.
        return nn.Linear.forward(layer, rows)
    product: Tensor = torch.ops.mkldnn._linear_pointwise(
        rows, layer.weight, layer.bias, "none", [], ""
    )
    return product
