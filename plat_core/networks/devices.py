"""Choose where to train, and in what precision."""

import torch

from plat_core.errors import InputError


def choose_device(device: str = "auto") -> torch.device:
    """``"auto"`` takes CUDA, then Apple's MPS, then the CPU."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [kind for kind, is_there in present.items() if is_there]
    if device == "auto":
        return torch.device(usable[0])
    kind, _, number = str(device).partition(":")
    numbers = range(torch.cuda.device_count() if kind == "cuda" else 1)
    if kind not in usable or number not in ("", *map(str, numbers)):
        raise InputError(f"This machine has no device {device!r}. Choose from auto, {', '.join(usable)}.")
    return torch.device(device)


def describe_device(device: str = "auto") -> str:
    chosen = choose_device(device)
    if chosen.type == "cuda":
        return f"GPU ({torch.cuda.get_device_name(chosen)})"
    return "GPU (Apple MPS)" if chosen.type == "mps" else "CPU"


def training_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on a CPU that multiplies it natively. A GPU waits on launches, so it would gain nothing."""
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32
