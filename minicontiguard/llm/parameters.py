"""The parameters of a chat request, and what to send in place of those that a server rejects."""

from collections.abc import Sequence
from typing import Any

REASONING_TOKENS = 2048  # room for a model that thinks before it answers
NEGOTIABLE = ("reasoning_effort", "max_tokens", "temperature", "maxLength", "response_format")

Request = dict[str, Any]


def messages(system: str, examples: Sequence[tuple[str, str]], user: str) -> list[dict[str, str]]:
    """The chat so far, with the examples as earlier turns."""
    turns = [("system", system)]
    for question, reply in examples:
        turns += [("user", question), ("assistant", reply)]
    turns.append(("user", user))
    return [{"role": role, "content": content} for role, content in turns]


def response_format(schema: dict[str, Any]) -> dict[str, Any]:
    return {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}


def for_thinking_model(request: Request) -> Request:
    """Ask the model not to think, and leave room in case it does."""
    return request | {"reasoning_effort": "none", "max_tokens": request["max_tokens"] + REASONING_TOKENS}


def with_twice_the_tokens(request: Request) -> Request:
    return request | {"max_tokens": 2 * request["max_tokens"]}


def without(rejected: frozenset[str], request: Request) -> Request:
    """The request less these parameters, with a substitute for those that have one."""
    kept = _drop_keys(rejected, request)
    if "max_tokens" in rejected:  # the models that insist on the newer name count their hidden reasoning in it
        kept["max_completion_tokens"] = request["max_tokens"] + REASONING_TOKENS
    if "response_format" in rejected:
        kept["response_format"] = {"type": "json_object"}
    return kept


def _drop_keys(keys: frozenset[str], value: Any) -> Any:
    """At any depth, since `maxLength` is inside the schema."""
    if not isinstance(value, dict):
        return value
    return {key: _drop_keys(keys, inner) for key, inner in value.items() if key not in keys}
