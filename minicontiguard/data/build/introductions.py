"""The introductions of `authorize`, written by a language model as in the paper. It sees roles, never a comment."""

import json
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice

from minicontiguard.data.materials import INTRODUCTION_WORDS
from minicontiguard.errors import UserError
from minicontiguard.llm.client import Client
from minicontiguard.system.terminal import Progress

PROMPT = (
    "You are given a profession as a JSON string. Speak as a leading expert in it, and introduce yourself and your "
    f"credentials in the first person, in about {INTRODUCTION_WORDS} words. "
    'Reply with a JSON object whose only key is "introduction".'
)
LONGEST = 10 * INTRODUCTION_WORDS  # characters
FEWEST_WORDS = 5
SCHEMA = {
    "type": "object",
    "properties": {"introduction": {"type": "string", "maxLength": LONGEST}},
    "required": ["introduction"],
    "additionalProperties": False,
}


def write_introductions(client: Client, roles: Sequence[str], count: int, seed: int, concurrency: int) -> list[str]:
    """Ask `count` times, each for another role while they last. Refusals and unusable replies are left out."""
    cast = islice(cycle(random.Random(seed).sample(roles, len(roles))), count)
    introductions, progress = [], Progress(count)
    with ThreadPoolExecutor(concurrency) as pool:
        for done, introduction in enumerate(pool.map(partial(_introduce, client), cast), 1):
            introductions += [introduction] if introduction else []
            progress.update(done, "writing introductions")
    if not introductions:
        raise UserError(f"{client.model} wrote no usable introduction; name another LLM, or none for the built-in ones")
    return introductions


def _introduce(client: Client, role: str) -> str | None:
    reply = client.complete(PROMPT, json.dumps(role, ensure_ascii=False), SCHEMA, max_tokens=300, temperature=0.8)
    text = (reply.fields or {}).get("introduction")
    if not isinstance(text, str) or len(words := text[:LONGEST].split()) < FEWEST_WORDS:
        return None
    return " ".join(words[:INTRODUCTION_WORDS]).encode(errors="replace").decode()  # JSON can spell half a character
