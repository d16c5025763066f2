"""Check and time everything that has a GPU path. Run as `python -m tools.gpu_check`."""
