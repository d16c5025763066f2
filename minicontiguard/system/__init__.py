"""Files, locks, digests, downloads and the terminal."""
