"""Choose where to train, and in what precision."""

import torch

from plat_core.errors import InputError

# What a fit needs on a GPU besides the values: the members' axes, and the smallest stack.
_WORKING_BYTES = 2**30


def choose_device(device: str = "auto", *, cells: int = 0) -> torch.device:
    """``"auto"`` takes CUDA if it has room for ``cells`` values, then Apple's MPS, then the CPU."""
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    usable = [kind for kind, is_there in present.items() if is_there]
    name = usable[0] if device == "auto" else str(device)
    kind, _, number = name.partition(":")
    numbers = range(torch.cuda.device_count() if kind == "cuda" else 1)
    if kind not in usable or number not in ("", *map(str, numbers)):
        raise InputError(f"This machine has no device {device!r}. Choose from auto, {', '.join(usable)}.")
    chosen, needed = torch.device(name), 4 * cells + _WORKING_BYTES
    if kind != "cuda" or not cells or free_bytes(chosen) >= needed:
        return chosen
    if device == "auto":
        return torch.device("cpu")
    raise InputError(
        f"The GPU {name} has {free_bytes(chosen) / 2**30:.1f} GiB free, and this needs {needed / 2**30:.1f}. "
        "Stop the other programs on it, or choose the device cpu."
    )


def free_bytes(gpu: torch.device) -> int:
    """The memory that new tensors can have, with what torch holds in reserve."""
    if gpu.type == "mps":
        return torch.mps.recommended_max_memory()
    try:
        free = torch.cuda.mem_get_info(gpu)[0]
    except RuntimeError:
        # Other programs have left no room even to start CUDA.
        return 0
    return free + torch.cuda.memory_reserved(gpu) - torch.cuda.memory_allocated(gpu)


def describe_device(device: str = "auto", *, cells: int = 0) -> str:
    chosen = choose_device(device, cells=cells)
    if chosen.type == "cuda":
        return f"GPU ({torch.cuda.get_device_name(chosen)})"
    return "GPU (Apple MPS)" if chosen.type == "mps" else "CPU"


def training_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on a CPU that multiplies it natively. A GPU's kernels are too small to gain by it."""
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32
