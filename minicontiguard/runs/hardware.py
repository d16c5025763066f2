"""The device, precision and kernels that suit this machine."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch

from minicontiguard.config import Config
from minicontiguard.errors import UserError
from minicontiguard.kernels import ops


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str
    backend: str

    @classmethod
    def choose(cls, config: Config) -> "Hardware":
        if config.device == "cuda" and not torch.cuda.is_available():
            raise UserError("torch finds no CUDA device; use --device cpu")
        gpu = config.device != "cpu" and torch.cuda.is_available()
        device = torch.device("cuda" if gpu else "cpu")
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False) if gpu else cpu_has_bfloat16()
        best = "bfloat16" if has_bfloat16 else "float32"
        try:
            backend = ops.choose(device, config.kernels)
        except ValueError as error:
            raise UserError(str(error)) from None
        return cls(device, best if config.precision == "auto" else config.precision, backend)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bfloat16")

    def level_memory(self) -> AbstractContextManager[None]:
        """oneDNN keeps code for each batch's size, which adds gigabytes over a run. Float32 is as fast without it."""
        return torch.backends.mkldnn.flags(enabled=self.precision != "float32", allow_tf32=None)

    def __str__(self) -> str:
        where = torch.cuda.get_device_name() if self.device.type == "cuda" else f"{torch.get_num_threads()} CPU threads"
        return f"{where}, {self.precision}, {self.backend} kernels"


def cpu_has_bfloat16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
