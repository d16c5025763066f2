"""Reading from a client, with limits on how much it may send and how long it may take."""

import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from wsgiref.types import InputStream, WSGIEnvironment

from minicontiguard.serve.messages import Refusal
from minicontiguard.system.deadline import Deadline

MAX_BODY = 1 << 20
PATIENCE = 10.0  # seconds
SOCKET = "gunicorn.socket"  # where gunicorn puts the connection in the environment; our own server does the same


@contextmanager
def time_limit(connection: socket.socket) -> Iterator[None]:
    """Cut the connection off if the block takes too long."""
    deadline = Deadline(PATIENCE)
    with deadline, socket.fromfd(connection.fileno(), connection.family, connection.type) as beneath_tls:
        deadline.watch(beneath_tls)
        yield


def read_body(environ: WSGIEnvironment) -> bytes:
    declared = environ.get("CONTENT_LENGTH") or "0"
    if not re.fullmatch("[0-9]{1,20}", declared):
        raise Refusal("Content-Length must be a whole number")
    check_size(length := int(declared))
    stream = environ["wsgi.input"]
    with time_limit(environ[SOCKET]) if SOCKET in environ else nullcontext():
        try:
            if environ.get("wsgi.input_terminated"):  # the server has dealt with chunks
                body = stream.read(MAX_BODY + 1)
            elif environ.get("HTTP_TRANSFER_ENCODING", "").lower() == "chunked":
                body = read_chunks(stream)
            else:
                body = stream.read(length)
        except Exception:  # each server has exceptions of its own for a broken body
            raise Refusal("the body is cut short or wrongly chunked; send it again") from None
    if len(body) < length:
        raise Refusal("the body is shorter than its Content-Length; send it again")
    check_size(len(body))
    return body


def check_size(size: int) -> None:
    if size > MAX_BODY:
        raise Refusal(f"the body has over {MAX_BODY:,} bytes; split it into several requests", 413)


def read_chunks(stream: InputStream) -> bytes:
    """A body in chunked transfer coding, as far as the first byte past the limit."""
    body = bytearray()
    while len(body) <= MAX_BODY and (size := int(stream.readline(1024).partition(b";")[0], 16)) > 0:
        body += stream.read(min(size, MAX_BODY + 1 - len(body)))
        stream.readline(2)  # CRLF
    return bytes(body)
