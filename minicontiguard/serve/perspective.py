"""Perspective's `comments:analyze`, alone or in Google's batches."""

import io
import re
import uuid
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from http import HTTPStatus
from itertools import accumulate, pairwise, takewhile
from typing import Any, NamedTuple, TypeVar

from minicontiguard.detector import Assessment, Detector, Span
from minicontiguard.scripts import SENTENCE_ENDS
from minicontiguard.serve.access import Access
from minicontiguard.serve.messages import MAX_BATCH, Assessments, Rejection, Reply, checked, json_object, json_reply

VERSION = "v1alpha1"
PATH = f"/{VERSION}/comments:analyze"
MAX_COMMENT = 20_480  # bytes, as at Google
FINER = {
    "SEVERE_TOXICITY": "severe_toxic",
    "PROFANITY": "obscene",
    "THREAT": "threat",
    "INSULT": "insult",
    "IDENTITY_ATTACK": "identity_hate",
}
STATUSES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 500: "INTERNAL", 503: "UNAVAILABLE"}
ERROR_TYPE = "type.googleapis.com/google.commentanalyzer.v1alpha1.Error"
UNDETERMINED = "und"  # ISO 639's code for a language that was not identified
OTHER_CODES = {"no": "nb", "iw": "he", "in": "id"}  # that clients still send

T = TypeVar("T")

UNSPACED_ENDS = "".join(end for end in SENTENCE_ENDS if not end.isascii())  # which need no space after them
SENTENCE = re.compile(rf"\S.*?(?:[.!?](?=\s)|[{UNSPACED_ENDS}]+[」』”）]*|$)\s*", re.MULTILINE)


@dataclass(frozen=True)
class Analysis:
    text: str
    starts: list[int]  # of the parts that get a span score each
    lowest: dict[str, float]  # the lowest score to report, for each attribute to report
    languages: list[str]  # as the client named them, if it did
    drop_unsupported: bool
    token: str

    @property
    def texts(self) -> list[str]:
        return [self.text]

    def answer(self, found: Assessments, detector: Detector) -> Reply:
        assessment = found[self.text]
        detected = detected_languages(assessment, detector)
        # As Google does, take the client's word for the language. Abuse that was read is reported in any case.
        if self.languages or assessment.readable or assessment.score >= detector.threshold:
            scores = self.attribute_scores(assessment)
        elif self.drop_unsupported:
            scores = {}
        else:
            return refuse(unsupported_language(next(iter(self.lowest)), "detectedLanguages", detected))
        reply = {
            "attributeScores": scores,
            "languages": self.languages or detected,
            "detectedLanguages": detected,
            "readable": assessment.readable,
            "model": detector.id,
        }
        if self.token:
            reply["clientToken"] = self.token
        return json_reply(reply)

    def attribute_scores(self, assessment: Assessment) -> dict[str, Any]:
        sentences = weighted_sentences(self.text, self.starts, assessment.spans)
        scores = {}
        for name, lowest in self.lowest.items():
            summary = assessment.labels[FINER[name]] if name in FINER else assessment.score
            if summary >= lowest:
                spans = [
                    {"begin": begin, "end": end, "score": probability(weight * summary)}
                    for begin, end, weight in sentences
                    if weight * summary >= lowest
                ]
                scores[name] = {"summaryScore": probability(summary), "spanScores": spans}
        return scores


def probability(value: float) -> dict[str, Any]:
    return {"value": value, "type": "PROBABILITY"}


def detected_languages(assessment: Assessment, detector: Detector) -> list[str]:
    """A model tells only whether it can read a text, so it can name the language only if it reads just one."""
    if assessment.readable and len(detector.languages) == 1:
        return list(detector.languages)
    return [UNDETERMINED]


def attributes(detector: Detector) -> list[str]:
    return ["TOXICITY", *(name for name, label in FINER.items() if label in detector.labels)]


def parse(body: bytes, detector: Detector) -> Analysis:
    request = json_object(body)
    text = comment_text(field(request, "comment", dict))
    requested = field(request, "requestedAttributes", dict)
    known = attributes(detector)
    if not requested:
        raise Rejection(f"name some of {', '.join(known)} in requestedAttributes", kind="NO_REQUESTED_ATTRIBUTES")

    languages = requested_languages(request)
    unknown_languages = [code for code in languages if language_of(code) not in detector.languages]
    unknown_attributes = [name for name in requested if name not in known]
    drop_unsupported = field(request, "dropUnsupportedAttributes", bool)
    if unknown_attributes and not drop_unsupported:
        raise unsupported_attributes(unknown_attributes, known)
    if unknown_languages and not drop_unsupported:
        raise unsupported_language(next(iter(requested)), "requestedLanguages", unknown_languages)

    reported = [] if unknown_languages else [name for name in known if name in requested]
    return Analysis(
        text,
        starts=sentence_starts(text) if field(request, "spanAnnotations", bool) else [0],
        lowest={name: threshold(field(requested, name, dict)) for name in reported},
        languages=languages,
        drop_unsupported=drop_unsupported,
        token=field(request, "clientToken", str),
    )


def field(content: dict[str, Any], name: str, kind: type[T]) -> T:
    """As in Protocol Buffers' JSON, a name may be in snake_case too, and what is absent or null is empty."""
    value = content.get(name, content.get(snake_case(name)))
    return kind() if value is None else checked(value, kind, name)


@cache
def snake_case(name: str) -> str:
    return re.sub("([A-Z])", r"_\1", name).lower()


def requested_languages(request: dict[str, Any]) -> list[str]:
    """Google accepts a single code in the place of the list, and R's client sends one."""
    if isinstance(request.get("languages"), str):
        return [request["languages"]]
    return [checked(code, str, "each language") for code in field(request, "languages", list)]


def language_of(tag: str) -> str:
    """The language of a tag such as "pt-BR", by the code that a model would have for it."""
    code = tag.lower().partition("-")[0]
    return OTHER_CODES.get(code, code)


def comment_text(comment: dict[str, Any]) -> str:
    text = field(comment, "text", str)
    if not text:
        raise Rejection("the comment is empty; send it as comment.text", kind="COMMENT_EMPTY")
    if len(text.encode(errors="surrogatepass")) > MAX_COMMENT:
        raise Rejection(f"the comment has over {MAX_COMMENT:,} bytes; split it", kind="COMMENT_TOO_LONG")
    return text


def threshold(parameters: dict[str, Any]) -> float:
    if field(parameters, "scoreType", str) not in ("", "SCORE_TYPE_UNSPECIFIED", "PROBABILITY"):
        raise Rejection("scoreType must be PROBABILITY")
    lowest = field(parameters, "scoreThreshold", float)
    if not 0 <= lowest <= 1:
        raise Rejection("scoreThreshold must be from 0 to 1")
    return lowest


def unsupported_attributes(unknown: list[str], known: list[str]) -> Rejection:
    return Rejection(
        f"this model does not assess {', '.join(unknown)[:200]}; remove that from requestedAttributes, "
        f'or send "dropUnsupportedAttributes": true, to get scores for {", ".join(known)}'
    )


def unsupported_language(attribute: str, source: str, codes: list[str]) -> Rejection:
    """Worded as Google words it, because clients match the message as well as the detail."""
    return Rejection(
        f"Attribute {attribute} does not support request languages: {', '.join(codes)[:200]}",
        kind="LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE",
        languageNotSupportedByAttributeError={source: codes, "attribute": attribute},
    )


def refuse(rejection: Rejection) -> Reply:
    error = {
        "code": rejection.status,
        "status": STATUSES.get(rejection.status, "INVALID_ARGUMENT"),
        "message": str(rejection),
        "details": [{"@type": ERROR_TYPE, "errorType": rejection.kind, **rejection.detail}],
    }
    return json_reply({"error": error}, rejection.status)


# A comment's sentences, whose scores come from the evidence behind its own


class Sentence(NamedTuple):
    begin: int  # in UTF-16 units
    end: int
    weight: float  # the share of the comment's score that it is given


def sentence_starts(text: str) -> list[int]:
    """The first is 0, so that the sentences together are all of the text."""
    starts = [match.start() for match in SENTENCE.finditer(text)]
    return [0, *starts[1:]]


def weighted_sentences(text: str, starts: Sequence[int], spans: Sequence[Span]) -> list[Sentence]:
    """A sentence weighs what its strongest span does, against the strongest of all. With no span, all weigh 1."""
    evidence = [0.0] * len(starts)
    for span in spans:
        first = bisect_right(starts, span.start) - 1
        for sentence in range(first, bisect_left(starts, span.end)):
            evidence[sentence] = max(evidence[sentence], span.score)
    strongest = max(evidence)
    weights = [own / strongest if strongest else 1.0 for own in evidence]

    lengths = (utf16_length(text[start:stop]) for start, stop in pairwise([*starts, len(text)]))
    borders = pairwise(accumulate(lengths, initial=0))
    return [Sentence(begin, end, weight) for (begin, end), weight in zip(borders, weights, strict=True)]


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


# The description from which Google's clients build their methods


def describe(root: str) -> Reply:
    """The clients will send their calls to `root`."""
    analyze = {
        "id": "commentanalyzer.comments.analyze",
        "path": PATH.removeprefix("/"),
        "httpMethod": "POST",
        "request": {"$ref": "AnalyzeCommentRequest"},
        "response": {"$ref": "AnalyzeCommentResponse"},
    }
    schemas = ("AnalyzeCommentRequest", "AnalyzeCommentResponse")
    document = {
        "kind": "discovery#restDescription",
        "name": "commentanalyzer",
        "version": VERSION,
        "rootUrl": root,
        "servicePath": "",
        "batchPath": "batch",
        "parameters": {"key": {"type": "string", "location": "query"}},
        "schemas": {name: {"id": name, "type": "object"} for name in schemas},
        "resources": {"comments": {"methods": {"analyze": analyze}}},
    }
    return json_reply(document)


# Google's batch format: HTTP requests and replies as the parts of a multipart/mixed body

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
    parsed: list[Analysis | Reply]  # for each call, what it asks or its rejection

    @property
    def analyses(self) -> list[Analysis]:
        return [each for each in self.parsed if isinstance(each, Analysis)]

    @property
    def texts(self) -> list[str]:
        return [analysis.text for analysis in self.analyses]

    def answer(self, found: Assessments, detector: Detector) -> Reply:
        replies = [each.answer(found, detector) if isinstance(each, Analysis) else each for each in self.parsed]
        return join(self.calls, replies)


def parse_batch(content_type: str, access: Access | None, body: bytes, detector: Detector) -> CallBatch:
    """Each call is answered or refused on its own. With `access`, each must carry the key, as the batch did not."""
    calls = split(content_type, body)
    batch = CallBatch(calls, [parse_call(call, access, detector) for call in calls])
    if sum(len(analysis.starts) for analysis in batch.analyses) > MAX_SPANS:
        raise Rejection(f"the batch asks about over {MAX_SPANS:,} sentences; split it")
    return batch


def parse_call(call: Call, access: Access | None, detector: Detector) -> Analysis | Reply:
    try:
        if access:
            access.check_key(call.query, call.headers)
        if (call.method, call.path) != ("POST", PATH):
            raise Rejection(f"a batch may hold only POST {PATH}", 404)
        return parse(call.body, detector)
    except Rejection as rejection:
        return refuse(rejection)


def split(content_type: str, body: bytes) -> list[Call]:
    """The calls in a batch. The `email` parser would follow nested parts, and count them only when it had them all."""
    if not (match := BOUNDARY.match(content_type)):
        raise Rejection("send a batch as multipart/mixed, with a boundary")
    pieces = (b"\n" + body).split(b"\n--" + match[1].encode("latin-1"))
    if len(pieces) < 3 or not pieces[-1].startswith(b"--"):
        raise Rejection("the batch is empty or has no closing boundary; send it whole")
    if len(pieces) - 2 > MAX_BATCH:
        raise Rejection(f"the batch has over {MAX_BATCH:,} calls; split it")
    return [read_call(io.BytesIO(piece)) for piece in pieces[1:-1]]


def read_call(part: io.BytesIO) -> Call:
    part.readline()  # the rest of the boundary's line
    content_id = read_headers(part).get("HTTP_CONTENT_ID", "")
    if not (content_id.isascii() and content_id.isprintable()):
        raise Rejection("a Content-ID must be printable ASCII")
    if not (line := REQUEST_LINE.match(part.readline().decode("latin-1"))):
        raise Rejection("a part of the batch holds no HTTP request; send each as application/http")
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
