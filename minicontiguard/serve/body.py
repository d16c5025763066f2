"""The limits on a request's body, and reading one within them from a WSGI server."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from wsgiref.types import WSGIEnvironment

from minicontiguard.serve.messages import Refusal
from minicontiguard.system.deadline import Deadline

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
        raise Refusal("this WSGI server does not decode chunks; send a Content-Length", 411)
    with time_limit(environ[SOCKET]) if SOCKET in environ else nullcontext():
        try:
            body = environ["wsgi.input"].read(MAX_BODY + 1 if chunks_are_decoded else length)
        except Exception:  # each server has exceptions of its own for a broken body
            raise Refusal(BROKEN_BODY) from None
    if len(body) < length:
        raise Refusal(BROKEN_BODY)
    check_size(len(body))
    return body


def declared_length(header: str) -> int:
    if not re.fullmatch("[0-9]{1,20}", header):
        raise Refusal("Content-Length must be a whole number")
    check_size(int(header))
    return int(header)


def check_size(size: int) -> None:
    if size > MAX_BODY:
        raise Refusal(f"the body has over {MAX_BODY:,} bytes; split it into several requests", 413)
