"""Where a local model runs, in what precision, and whether it fits there."""

from dataclasses import dataclass
from typing import Any

import psutil
import torch
from transformers import AutoModelForCausalLM

from plum_dataset.errors import PlumError, loading_model, one_line
from plum_metric.encoders.runtime import best_device

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
# The starts of the names of architectures whose activations overflow float16.
_NOT_IN_FLOAT16 = ("gemma3",)


@dataclass(frozen=True)
class Placement:
    """A device that is there, and a precision that the model can bear."""

    device: torch.device
    dtype_name: str

    @property
    def dtype(self) -> torch.dtype:
        return _DTYPES[self.dtype_name]

    def check_room(self, config: Any, name: str) -> None:
        """Refuse weights that cannot fit, for which the system may kill PLUM without a word."""
        if getattr(config, "quantization_config", None):  # Its size is not its parameters'.
            return
        with loading_model(name), torch.device("meta"):
            needed = AutoModelForCausalLM.from_config(config).num_parameters() * self.dtype.itemsize
        if self.device.type == "cuda":
            free = torch.cuda.mem_get_info(self.device)[0]
        else:
            free = psutil.virtual_memory().available
        if needed > free:
            smaller = "--dtype bfloat16, " if self.dtype_name == "float32" else ""
            raise PlumError(
                f"{name} needs {needed / 1e9:,.1f} GB in {self.dtype_name}, and {self.device} has "
                f"{free / 1e9:,.1f} GB of memory free: use {smaller}another --device, or a server"
            )


def place(config: Any, device: str | None, dtype: str | None) -> Placement:
    """Check what the user chose, and choose the rest."""
    try:
        found = torch.zeros(1, device=device or best_device()).device
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = one_line(error)[:200]
        raise PlumError(f"cannot use --device {device} ({cause}): try cpu, cuda or mps") from None
    if dtype not in (None, *_DTYPES):
        raise PlumError(f"unknown --dtype {dtype!r}: choose from {', '.join(_DTYPES)}")
    overflows = config.model_type.startswith(_NOT_IN_FLOAT16)
    if dtype == "float16" and overflows:
        raise PlumError(f"{config.model_type} overflows in float16: use bfloat16 or float32")
    return Placement(found, dtype or _usual_dtype(found, overflows))


def _usual_dtype(device: torch.device, overflows: bool) -> str:
    if device.type == "cpu":
        return "float32"  # Several times faster than bfloat16 on most processors.
    if device.type == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False):
        return "float32" if overflows else "float16"
    return "bfloat16"
