"""In a checkout, mounts ../kernels as `minicontiguard.kernels`. A wheel installs that folder here instead."""

from pathlib import Path
from typing import TYPE_CHECKING

__path__ = [str(Path(__file__).resolve().parent.parent / "kernels")]

if TYPE_CHECKING:  # which does not follow __path__
    from kernels import ops as ops
    from kernels import reference as reference
