"""In a checkout, mounts ../kernels as `minicontiguard.kernels`. A wheel installs that folder here instead."""

from pathlib import Path

__path__ = [str(Path(__file__).resolve().parent.parent / "kernels")]
