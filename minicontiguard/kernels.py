"""Mounts the `kernels` folder as `minicontiguard.kernels`: a wheel has it in the package, a checkout beside it."""

from pathlib import Path
from typing import TYPE_CHECKING

_installed = Path(__file__).resolve().with_suffix("")
__path__ = [str(_installed if _installed.is_dir() else _installed.parents[1] / "kernels")]

if TYPE_CHECKING:  # which does not follow __path__
    from kernels import ops as ops
    from kernels import reference as reference
