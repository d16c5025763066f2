"""HTTP/1.1 on one connection: heads and bodies in, replies out, each within a time limit.

It is strict about where a request ends. If a proxy in front saw another end, one request could hide inside another.
"""

import asyncio
import math
import re
import socket
import time
from email.utils import formatdate
from functools import lru_cache
from urllib.parse import unquote
from wsgiref.types import WSGIEnvironment

from minicontiguard.serve import messages
from minicontiguard.serve.messages import Rejection

MAX_HEAD = 1 << 16  # bytes
MAX_HEADERS = 100
REPLY_START = b"HTTP/1.1 "
REQUEST_LINE = re.compile(r"([A-Z]+) (?:https?://[^/ ]*)?(/[^\s?]*)(?:\?(\S*))? (HTTP/1\.[01])")
HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):([^\r\n\0]*)", re.ASCII)
CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,16})[ \t]*(;[^\r\n]*)?\r\n")


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer
        self.deadline = math.inf  # when the server is to cut it off
        self.idle = False  # whether it has been answered, and has sent nothing since
        self.reusable = False  # whether the request has been read to its end, and its client may send another
        self.waiting = False  # whether it has sent a whole request, which has no reply yet
        self.unsent_start = REPLY_START  # empty once that much of the next reply has gone ahead

    def start_clock(self) -> None:
        self.deadline = time.monotonic() + messages.PATIENCE

    def cut_off(self) -> None:
        self.writer.transport.abort()

    def has_hung_up(self) -> bool:
        """Whether a waiting client has gone.

        One that has only closed its sending side looks the same until it is written to. So it is sent the start of its
        reply, and if it has gone, that brings an error by a later call.
        """
        if self.writer.is_closing():
            return True
        if not self.reader.at_eof():
            return False
        self.writer.write(self.unsent_start)
        self.unsent_start = b""
        return bool(self.writer.get_extra_info("socket").getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))

    async def read_head(self) -> WSGIEnvironment:
        """The next request, without its body. It raises EOFError if the client has no more."""
        self.start_clock()
        self.reusable = False
        try:
            head = await self.reader.readuntil(b"\r\n\r\n")
        except asyncio.LimitOverrunError:
            raise Rejection(f"the headers have over {MAX_HEAD:,} bytes; send fewer", 431) from None
        self.idle = False
        environ = parse_head(head.decode("latin-1"))
        has_body = "HTTP_TRANSFER_ENCODING" in environ or environ.get("HTTP_CONTENT_LENGTH", "0") != "0"
        self.reusable = wants_keep_alive(environ) and not has_body
        return environ

    async def read_body(self, environ: WSGIEnvironment) -> bytes:
        length = messages.declared_length(environ.get("HTTP_CONTENT_LENGTH", "0"))
        coding = environ.get("HTTP_TRANSFER_ENCODING")
        if coding is not None and (coding.lower() != "chunked" or "HTTP_CONTENT_LENGTH" in environ):
            raise Rejection("send either a Content-Length or Transfer-Encoding: chunked")
        if environ.get("HTTP_EXPECT", "").lower() == "100-continue":
            self.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        self.start_clock()
        try:
            body = await (self.read_chunks() if coding else self.reader.readexactly(length))
        except (EOFError, OSError, asyncio.LimitOverrunError):
            raise Rejection(messages.BROKEN_BODY) from None
        self.deadline, self.waiting = math.inf, True
        self.reusable = wants_keep_alive(environ)
        return body

    async def read_chunks(self) -> bytes:
        body = bytearray()
        while size := chunk_size(await self.read_line()):
            messages.check_size(len(body) + size)
            body += await self.reader.readexactly(size)
            if await self.read_line() != b"\r\n":
                raise Rejection(messages.BROKEN_BODY)
        while await self.read_line() != b"\r\n":
            pass  # a trailer
        return bytes(body)

    async def read_line(self) -> bytes:
        await asyncio.sleep(0)  # a buffer full of tiny chunks must not keep the other connections waiting
        return await self.reader.readuntil(b"\r\n")

    async def write(self, status: str, headers: list[tuple[str, str]], body: bytes) -> None:
        lines = [
            status,
            f"Date: {http_date(int(time.time()))}",
            f"Connection: {'keep-alive' if self.reusable else 'close'}",
            *(f"{name}: {value}" for name, value in headers),
        ]
        self.start_clock()
        self.writer.write(self.unsent_start + "\r\n".join(lines).encode() + b"\r\n\r\n" + body)
        self.waiting, self.unsent_start = False, REPLY_START
        await self.writer.drain()
        self.idle = self.reusable

    async def linger(self) -> None:
        """Discard what was not read. Closing on it would reset the connection before the client saw its rejection."""
        self.start_clock()
        self.writer.write_eof()
        while await self.reader.read(MAX_HEAD):
            pass


def parse_head(head: str) -> WSGIEnvironment:
    """The request line and the headers, named as in WSGI."""
    first, *lines = head.strip("\r\n").split("\r\n")
    if not (request := REQUEST_LINE.fullmatch(first)):
        raise Rejection("the request line is malformed; send HTTP/1.1, without TLS")
    if len(lines) > MAX_HEADERS:
        raise Rejection(f"the request has over {MAX_HEADERS} headers; send fewer", 431)
    method, path, query, version = request.groups("")
    environ = {
        "REQUEST_METHOD": method,
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "SERVER_PROTOCOL": version,
        "wsgi.url_scheme": "http",
    }
    for line in lines:
        if not (header := HEADER.fullmatch(line)):
            raise Rejection("a header is malformed; send each on one line, as Name: value")
        name, value = header[1], header[2].strip(" \t")
        if "_" not in name:  # or Content_Length would pass for Content-Length
            key = "HTTP_" + name.upper().replace("-", "_")
            environ[key] = f"{environ[key]},{value}" if key in environ else value
    environ["CONTENT_TYPE"] = environ.pop("HTTP_CONTENT_TYPE", "")
    return environ


def wants_keep_alive(environ: WSGIEnvironment) -> bool:
    options = environ.get("HTTP_CONNECTION", "").lower()
    if environ["SERVER_PROTOCOL"] == "HTTP/1.0":
        return "keep-alive" in options and "HTTP_TRANSFER_ENCODING" not in environ
    return "close" not in options


def chunk_size(line: bytes) -> int:
    if not (match := CHUNK_SIZE.fullmatch(line)):
        raise Rejection(messages.BROKEN_BODY)
    return int(match[1], 16)


@lru_cache(maxsize=1)
def http_date(second: int) -> str:
    return formatdate(second, usegmt=True)
