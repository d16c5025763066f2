"""The introductions of `authorize`, written by a language model as in the paper. It sees roles, never a comment."""

import json
import random
from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice
from typing import Any

from minicontiguard.data.materials import INTRODUCTION_WORDS
from minicontiguard.errors import UserError
from minicontiguard.llm.cache import cache_key
from minicontiguard.llm.calls import CachedCalls, Question
from minicontiguard.llm.client import Client
from minicontiguard.llm.replies import Completion, Failure, NoAnswer, Refusal
from minicontiguard.system.terminal import say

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


class Introductions:
    """`count` requests to one LLM, each for another role while they last."""

    def __init__(self, llm: CachedCalls, roles: Sequence[str], count: int, seed: int) -> None:
        shuffled = random.Random(seed).sample(roles, len(roles))
        self.llm = llm
        self.questions = [
            Question(cache_key(llm.model, PROMPT, role, seed, number), partial(_ask, role), _read)
            for number, role in enumerate(islice(cycle(shuffled), count))
        ]
        if llm.client is None and llm.unasked(self.questions) == count:
            raise UserError(f"no introductions by {llm.model} are cached; name its endpoint with --llm-url")

    def write(self) -> list[str]:
        """Refusals and unusable replies are left out."""
        usable = [answer for answer in self.llm.answers(self.questions) if answer]
        say(f"Usable introductions: {len(usable):,} of {len(self.questions):,}. {self.llm.tally.summary()}")
        if not usable:
            raise UserError(
                f"{self.llm.model} wrote no usable introduction; name another LLM, or none for the built-in ones"
            )
        return usable


def _ask(role: str, client: Client) -> Completion:
    return client.complete(PROMPT, json.dumps(role, ensure_ascii=False), SCHEMA, max_tokens=300, temperature=0.8)


def _read(fields: dict[str, Any]) -> str | NoAnswer:
    text = fields.get("introduction")
    if not isinstance(text, str):
        return Failure.WRONG_FIELDS
    words = text[:LONGEST].split()[:INTRODUCTION_WORDS]
    if len(words) < FEWEST_WORDS:
        return Refusal.NO_SUBSTANCE
    return " ".join(words).encode(errors="replace").decode()  # JSON can spell half a character
