"""What both protocols are made of: requests, replies, rejections, checked JSON, and bodies within limits."""

import json
import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar
from wsgiref.types import WSGIEnvironment

from minicontiguard.detector import Assessment, Detector
from minicontiguard.system.waiting import Deadline

MAX_BATCH = 1000  # texts or calls in one request, which is also the limit of Google's client
KINDS = {str: "a string", list: "a list", dict: "an object", bool: "true or false", float: "a number"}

T = TypeVar("T")
Assessments = Mapping[str, Assessment]  # by text


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    content_type: str = "application/json"


class ParsedRequest(Protocol):
    """A request that has been understood, and needs only its texts assessed."""

    @property
    def texts(self) -> list[str]: ...

    def answer(self, found: Assessments, detector: Detector) -> Reply: ...


class Rejection(Exception):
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
        raise Rejection("the body is not valid JSON; send a JSON object in UTF-8") from None
    return checked(content, dict, "the body")


def checked(value: object, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise Rejection(f"{name} must be {KINDS[kind]}")
    return value


# The limits on a request's body, and reading one within them from a WSGI server

MAX_BODY = 1 << 20
PATIENCE = 10.0  # seconds
BROKEN_BODY = "the body is cut short or wrongly chunked; send it again"
SOCKET = "gunicorn.socket"  # where gunicorn puts the connection in the environment


@contextmanager
def time_limit(connection: socket.socket) -> Iterator[None]:
    """Cut the connection off if the block takes too long."""
    deadline = Deadline(PATIENCE)
    with deadline, socket.fromfd(connection.fileno(), connection.family, connection.type) as beneath_tls:
        deadline.watch(beneath_tls)
        yield


def read_body(environ: WSGIEnvironment) -> bytes:
    length = declared_length(environ.get("CONTENT_LENGTH") or "0")
    chunks_are_decoded = environ.get("wsgi.input_terminated")
    if "HTTP_TRANSFER_ENCODING" in environ and not chunks_are_decoded:
        raise Rejection("this WSGI server does not decode chunks; send a Content-Length", 411)
    with time_limit(environ[SOCKET]) if SOCKET in environ else nullcontext():
        try:
            body = environ["wsgi.input"].read(MAX_BODY + 1 if chunks_are_decoded else length)
        except Exception:  # each server has exceptions of its own for a broken body
            raise Rejection(BROKEN_BODY) from None
    if len(body) < length:
        raise Rejection(BROKEN_BODY)
    check_size(len(body))
    return body


def declared_length(header: str) -> int:
    if not re.fullmatch("[0-9]{1,20}", header):
        raise Rejection("Content-Length must be a whole number")
    check_size(int(header))
    return int(header)


def check_size(size: int) -> None:
    if size > MAX_BODY:
        raise Rejection(f"the body has over {MAX_BODY:,} bytes; split it into several requests", 413)
