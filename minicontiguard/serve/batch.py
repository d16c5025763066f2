"""Google's batch format: HTTP requests and replies as the parts of a multipart/mixed body."""

import io
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from itertools import takewhile

from minicontiguard.detector import Detector
from minicontiguard.serve import perspective
from minicontiguard.serve.access import Access
from minicontiguard.serve.messages import MAX_BATCH, Assessments, Refusal, Reply
from minicontiguard.serve.perspective import Analysis

MAX_SPANS = 20_000  # in one batch, as each makes the reply longer
BOUNDARY = re.compile(r'multipart/mixed\s*;.*?\bboundary="?([^";]{1,70})', re.IGNORECASE)
REQUEST_LINE = re.compile(r"(?P<method>[A-Z]+) (https?://[^/ ]*)?(?P<target>/\S*)")


@dataclass(frozen=True)
class Call:
    id: str
    method: str
    path: str
    query: str
    headers: dict[str, str]  # named as in WSGI
    body: bytes


@dataclass(frozen=True)
class CallBatch:
    calls: list[Call]
    parsed: list[Analysis | Reply]  # for each call, its question or its refusal

    @property
    def analyses(self) -> list[Analysis]:
        return [each for each in self.parsed if isinstance(each, Analysis)]

    @property
    def texts(self) -> list[str]:
        return [analysis.text for analysis in self.analyses]

    def answer(self, found: Assessments, detector: Detector) -> Reply:
        replies = [each.answer(found, detector) if isinstance(each, Analysis) else each for each in self.parsed]
        return join(self.calls, replies)


def parse(content_type: str, access: Access | None, body: bytes, detector: Detector) -> CallBatch:
    """Each call is answered or refused on its own. With `access`, each must carry the key, as the batch did not."""
    calls = split(content_type, body)
    batch = CallBatch(calls, [parse_call(call, access, detector) for call in calls])
    if sum(len(analysis.starts) for analysis in batch.analyses) > MAX_SPANS:
        raise Refusal(f"the batch asks about over {MAX_SPANS:,} sentences; split it")
    return batch


def parse_call(call: Call, access: Access | None, detector: Detector) -> Analysis | Reply:
    try:
        if access:
            access.check_key(call.query, call.headers)
        if (call.method, call.path) != ("POST", perspective.PATH):
            raise Refusal(f"a batch may hold only POST {perspective.PATH}", 404)
        return perspective.parse(call.body, detector)
    except Refusal as refusal:
        return perspective.refuse(refusal)


def split(content_type: str, body: bytes) -> list[Call]:
    """The calls in a batch. The `email` parser would follow nested parts, and count them only when it had them all."""
    if not (match := BOUNDARY.match(content_type)):
        raise Refusal("send a batch as multipart/mixed, with a boundary")
    pieces = (b"\n" + body).split(b"\n--" + match[1].encode("latin-1"))
    if len(pieces) < 3 or not pieces[-1].startswith(b"--"):
        raise Refusal("the batch is empty or has no closing boundary; send it whole")
    if len(pieces) - 2 > MAX_BATCH:
        raise Refusal(f"the batch has over {MAX_BATCH:,} calls; split it")
    return [read_call(io.BytesIO(piece)) for piece in pieces[1:-1]]


def read_call(part: io.BytesIO) -> Call:
    part.readline()  # the rest of the boundary's line
    content_id = read_headers(part).get("HTTP_CONTENT_ID", "")
    if not (content_id.isascii() and content_id.isprintable()):
        raise Refusal("a Content-ID must be printable ASCII")
    if not (line := REQUEST_LINE.match(part.readline().decode("latin-1"))):
        raise Refusal("a part of the batch holds no HTTP request; send each as application/http")
    path, _, query = line["target"].partition("?")
    return Call(content_id.strip("<>"), line["method"], path, query, read_headers(part), part.read())


def read_headers(part: io.BytesIO) -> dict[str, str]:
    """The lines as far as a blank one, unfolded."""
    lines = takewhile(lambda line: line.strip(), part)
    unfolded = re.sub(r"\r?\n[ \t]+", " ", b"".join(lines).decode("latin-1"))
    pairs = (line.partition(":") for line in unfolded.split("\n"))
    return {"HTTP_" + name.upper().replace("-", "_"): value.strip() for name, _, value in pairs}


def join(calls: Sequence[Call], replies: Sequence[Reply]) -> Reply:
    boundary = f"batch_{uuid.uuid4().hex}"
    parts = (
        f"--{boundary}\r\nContent-Type: application/http\r\nContent-ID: <response-{call.id}>\r\n\r\n"
        f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}\r\n"
        f"Content-Type: {reply.content_type}\r\nContent-Length: {len(reply.body)}\r\n\r\n{reply.body.decode()}\r\n"
        for call, reply in zip(calls, replies, strict=True)
    )
    return Reply(200, f"{''.join(parts)}--{boundary}--\r\n".encode(), f"multipart/mixed; boundary={boundary}")
