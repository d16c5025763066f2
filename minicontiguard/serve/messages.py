"""What both protocols are made of: questions, replies, refusals and JSON with checked fields."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from minicontiguard.detector import Assessment, Detector

MAX_BATCH = 1000  # texts or calls in one request, which is also the limit of Google's client
KINDS = {str: "a string", list: "a list", dict: "an object", bool: "true or false", float: "a number"}

T = TypeVar("T")
Assessments = Mapping[str, Assessment]  # by text


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    content_type: str = "application/json"


class Question(Protocol):
    """A request that has been understood, and needs only its texts assessed."""

    @property
    def texts(self) -> list[str]: ...

    def answer(self, found: Assessments, detector: Detector) -> Reply: ...


class Refusal(Exception):
    """A request that gets no score. The message goes to the client only, never to the log."""

    def __init__(self, message: str, status: int = 400, kind: str = "INVALID_REQUEST", **detail: object) -> None:
        super().__init__(message)
        self.status, self.kind, self.detail = status, kind, detail


def json_reply(content: dict[str, Any], status: int = 200) -> Reply:
    return Reply(status, json.dumps(content, allow_nan=False).encode())


def json_object(body: bytes) -> dict[str, Any]:
    try:
        content = json.loads(body, parse_int=float)  # one type for all numbers
    except (ValueError, RecursionError):
        raise Refusal("the body is not valid JSON; send a JSON object in UTF-8") from None
    return checked(content, dict, "the body")


def checked(value: object, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise Refusal(f"{name} must be {KINDS[kind]}")
    return value
