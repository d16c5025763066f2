"""Speed and footprint beside the peers. Run as `python -m tools.bench`."""
