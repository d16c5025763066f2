"""Talking to an LLM: the HTTP client, the prompt, the cache and their guards."""

from minicontiguard.llm.client import Client, Unavailable

__all__ = ["Client", "Unavailable"]
