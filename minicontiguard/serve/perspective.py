"""Perspective's `comments:analyze`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from minicontiguard.detector import Assessment, Detector
from minicontiguard.serve.messages import Refusal, Reply, checked, json_object, json_reply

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
STATUSES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 500: "INTERNAL"}
SENTENCE = re.compile(r"\S.*?(?:[.!?](?=\s)|$)\s*", re.MULTILINE)

T = TypeVar("T")


@dataclass(frozen=True)
class Query:
    text: str
    spans: list[str]  # consecutive parts of the text, which together are all of it
    thresholds: dict[str, float]  # the lowest score to report, for each attribute to report
    languages: list[str]
    token: str

    @property
    def texts(self) -> list[str]:
        return [self.text, *self.spans]


def attributes(detector: Detector) -> list[str]:
    return ["TOXICITY", *(name for name, label in FINER.items() if label in detector.labels)]


def field(content: dict[str, Any], name: str, kind: type[T]) -> T:
    """As in Protocol Buffers' JSON, a name may be in snake_case too, and what is absent or null is empty."""
    value = content.get(name, content.get(re.sub("([A-Z])", r"_\1", name).lower()))
    return kind() if value is None else checked(value, kind, name)


def parse(body: bytes, known: Sequence[str]) -> Query:
    """The question in a request's body, for a detector that assesses the `known` attributes."""
    request = json_object(body)
    text = comment_text(field(request, "comment", dict))
    requested = field(request, "requestedAttributes", dict)
    if not requested:
        raise Refusal(f"name some of {', '.join(known)} in requestedAttributes", kind="NO_REQUESTED_ATTRIBUTES")
    languages = [checked(code, str, "each language") for code in field(request, "languages", list)] or ["en"]
    english = all(code.lower().partition("-")[0] == "en" for code in languages)
    if not field(request, "dropUnsupportedAttributes", bool):
        if unknown := [name for name in requested if name not in known]:
            raise Refusal(f"{unknown[0][:50]} is not assessed; ask only for {', '.join(known)}")
        if not english:
            raise Refusal('only English is assessed; ask for ["en"]', kind="LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE")
    reported = [name for name in known if english and name in requested]
    return Query(
        text,
        sentences(text) if field(request, "spanAnnotations", bool) else [text],
        {name: threshold(field(requested, name, dict)) for name in reported},
        languages,
        field(request, "clientToken", str),
    )


def comment_text(comment: dict[str, Any]) -> str:
    text = field(comment, "text", str)
    if not text:
        raise Refusal("the comment is empty; send it as comment.text", kind="COMMENT_EMPTY")
    if len(text.encode(errors="surrogatepass")) > MAX_COMMENT:
        raise Refusal(f"the comment has over {MAX_COMMENT:,} bytes; split it", kind="COMMENT_TOO_LONG")
    return text


def threshold(parameters: dict[str, Any]) -> float:
    if field(parameters, "scoreType", str) not in ("", "SCORE_TYPE_UNSPECIFIED", "PROBABILITY"):
        raise Refusal("scoreType must be PROBABILITY")
    lowest = field(parameters, "scoreThreshold", float)
    if not 0 <= lowest <= 1:
        raise Refusal("scoreThreshold must be from 0 to 1")
    return lowest


def sentences(text: str) -> list[str]:
    starts = [0, *[match.start() for match in SENTENCE.finditer(text)][1:]]
    return [text[start:stop] for start, stop in zip(starts, [*starts[1:], len(text)], strict=True)]


def answer(query: Query, found: dict[str, Assessment], model: str) -> Reply:
    """The reply to a query, given the assessments of its texts."""

    def score(text: str, name: str) -> dict[str, Any]:
        value = found[text].labels[FINER[name]] if name in FINER else found[text].score
        return {"value": value, "type": "PROBABILITY"}

    scores = {}
    for name, lowest in query.thresholds.items():
        if (summary := score(query.text, name))["value"] < lowest:
            continue
        spans, end = [], 0
        for span in query.spans:
            begin, end = end, end + len(span.encode("utf-16-le", "surrogatepass")) // 2
            if (own := score(span, name))["value"] >= lowest:
                spans.append({"begin": begin, "end": end, "score": own})
        scores[name] = {"summaryScore": summary, "spanScores": spans}
    reply = {"attributeScores": scores, "languages": query.languages, "detectedLanguages": [], "model": model}
    return json_reply(reply | ({"clientToken": query.token} if query.token else {}))


def refuse(refusal: Refusal) -> Reply:
    error = {
        "code": refusal.status,
        "status": STATUSES.get(refusal.status, "INVALID_ARGUMENT"),
        "message": str(refusal),
        "details": [{"errorType": refusal.kind}],
    }
    return json_reply({"error": error}, refusal.status)


def discovery(root: str) -> Reply:
    """The description from which Google's clients build their methods. They send their calls to `root`."""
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
