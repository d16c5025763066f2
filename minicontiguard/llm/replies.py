"""Reading a chat completion: the JSON object that the model wrote, or the reason that there is none."""

import json
import re
from dataclasses import dataclass
from enum import Enum
from typing import Any

SHORTEST_SECRET = 8  # a shorter key is a placeholder such as "none", which an honest reply may well contain
THINK_START, THINK_END, FENCE = "<think>", "</think>", "```"
DECLINES = re.compile(r"(?:i['’]m sorry|i am sorry|sorry|i apologi[sz]e|i can['’]t|i cannot|i won['’]t)\b", re.I)


class Refusal(Enum):
    """Why this text gets no answer from this model. Asking again would end the same way, so it is cached."""

    DECLINED = "declined by the model"
    FILTERED = "filtered by the server"
    TOO_LONG = "too long for the model"
    PROMPT_INJECTION = "followed a prompt injection"
    NO_SUBSTANCE = "said nothing of the text"


class Failure(Enum):
    """Why a reply was of no use. The fault may lie with our request or the server's set-up, so it is never cached."""

    THINKING = "ran out of tokens while thinking"
    CUT_OFF = "ran out of tokens"
    EMPTY = "came back empty"
    NOT_JSON = "held no JSON object"
    WRONG_FIELDS = "had the wrong fields"
    ECHOED_KEY = "contained the key"


NoAnswer = Refusal | Failure


@dataclass(frozen=True)
class Completion:
    """A finished call. It has either fields or a reason for having none."""

    fields: dict[str, Any] | None
    tokens: int = 0  # read and written, as the server counts them
    reason: NoAnswer | None = None


def read_completion(body: str, key: str) -> Completion | None:
    """What the model said, or None if the body is not a chat completion, as when it was cut off on the way."""
    envelope = _json_object(body)
    match envelope:
        case {"choices": [{"message": dict(message)} as choice, *_]}:
            said = _read_message(message, choice.get("finish_reason"))
        case _:
            return None
    if len(key) >= SHORTEST_SECRET and json.dumps(key).strip('"') in json.dumps(said, default=str):
        said = Failure.ECHOED_KEY
    tokens = 0
    match envelope:
        case {"usage": {"total_tokens": int(counted)}}:
            tokens = counted
    return Completion(said, tokens) if isinstance(said, dict) else Completion(None, tokens, said)


def _read_message(message: dict[str, Any], finish_reason: object) -> dict[str, Any] | NoAnswer:
    content = message.get("content")
    if message.get("refusal") or _parts(content, "refusal"):
        return Refusal.DECLINED
    if finish_reason == "content_filter":
        return Refusal.FILTERED

    text = (content if isinstance(content, str) else "".join(_parts(content, "text"))).strip()
    answers = _after_thinking(text)
    if not answers:
        thought = text or message.get("reasoning") or message.get("reasoning_content") or isinstance(content, list)
        # OpenAI hides the thinking, and Ollama may give no finish reason, so either sign is enough.
        return Failure.THINKING if thought or finish_reason == "length" else Failure.EMPTY
    if finish_reason == "length":
        return Failure.THINKING if THINK_END in text else Failure.CUT_OFF

    for answer in answers:
        for source in (answer, _inside_fence(answer)):
            if (fields := _json_object(source)) is not None:
                return fields
    return Refusal.DECLINED if DECLINES.match(answers[0]) else Failure.NOT_JSON


def _parts(content: object, kind: str) -> list[str]:
    """Where the content is a list of typed parts, the strings of one type."""
    parts = content if isinstance(content, list) else []
    return [part[kind] for part in parts if isinstance(part, dict) and isinstance(part.get(kind), str)]


def _after_thinking(text: str) -> list[str]:
    """What follows a thinking block, whose opening tag some chat templates write into the prompt.

    Either the thinking or the answer may quote the closing tag from a comment, so there can be two readings.
    """
    if text.startswith(("{", FENCE)):
        readings = [text]
    elif THINK_END in text:
        readings = [text.rpartition(THINK_END)[2], text.partition(THINK_END)[2]]
    else:
        readings = [] if text.startswith(THINK_START) else [text]
    return [reading.strip() for reading in readings if reading.strip()]


def _inside_fence(text: str) -> str:
    """What stands between the first code fence and the last, less the name of the language."""
    fenced = text.partition(FENCE)[2].rpartition(FENCE)[0]
    return re.sub(r"\A *json", "", fenced, flags=re.I)


def _json_object(source: str) -> dict[str, Any] | None:
    try:
        content = json.loads(source)
    except (ValueError, RecursionError):
        return None
    return content if isinstance(content, dict) else None
