"""OpenAI's `/v1/moderations`."""

import uuid
from collections.abc import Sequence
from typing import Any

from minicontiguard.detector import Assessment
from minicontiguard.serve.messages import MAX_BATCH, Refusal, Reply, checked, json_object, json_reply

PATH = "/v1/moderations"
CATEGORIES = (
    "harassment",
    "harassment/threatening",
    "hate",
    "hate/threatening",
    "illicit",
    "illicit/violent",
    "self-harm",
    "self-harm/instructions",
    "self-harm/intent",
    "sexual",
    "sexual/minors",
    "violence",
    "violence/graphic",
)
# Profanity is not sexual content, and `violence` takes in much besides threats, so neither label stands in for those.
FINER = {"threat": "harassment/threatening", "identity_hate": "hate"}


def parse(body: bytes) -> list[str]:
    """The texts to give a result for. Typed parts are the pieces of one message."""
    given = json_object(body).get("input")
    if isinstance(given, str):
        return [given]
    if not isinstance(given, list) or not 0 < len(given) <= MAX_BATCH:
        raise Refusal(f"input must be a string, or a list of 1 to {MAX_BATCH:,} strings or text parts")
    if all(isinstance(item, str) for item in given):
        return given
    if not all(isinstance(item, dict) and item.get("type") == "text" for item in given):
        raise Refusal('only text is assessed; send a list of strings, or of parts whose type is "text"')
    return ["\n".join(checked(part.get("text"), str, "each part's text") for part in given)]


def result(found: Assessment, threshold: float) -> dict[str, Any]:
    """The protocol wants a value for every category. An empty list of input types says that one was not assessed."""
    scores = {"harassment": found.score} | {FINER[label]: p for label, p in found.labels.items() if label in FINER}
    return {
        "flagged": found.score >= threshold,
        "categories": {name: name in scores and scores[name] >= threshold for name in CATEGORIES},
        "category_scores": {name: scores.get(name, 0.0) for name in CATEGORIES},
        "category_applied_input_types": {name: ["text"] if name in scores else [] for name in CATEGORIES},
    }


def answer(found: Sequence[Assessment], threshold: float, model: str) -> Reply:
    results = [result(assessment, threshold) for assessment in found]
    return json_reply({"id": f"modr-{uuid.uuid4().hex}", "model": model, "results": results})


def refuse(refusal: Refusal) -> Reply:
    error = {
        "message": str(refusal),
        "type": "server_error" if refusal.status == 500 else "invalid_request_error",
        "param": None,
        "code": "invalid_api_key" if refusal.status == 401 else None,
    }
    return json_reply({"error": error}, refusal.status)
