"""OpenAI's `/v1/moderations`."""

import secrets
from dataclasses import dataclass
from typing import Any

from minicontiguard.detector import Assessment, Detector
from minicontiguard.serve.messages import MAX_BATCH, Assessments, Rejection, Reply, checked, json_object, json_reply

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
LABELS = {"harassment": "toxic", "harassment/threatening": "threat", "hate": "identity_hate"}


@dataclass(frozen=True)
class Moderation:
    texts: list[str]
    allow_unreadable: bool

    def answer(self, found: Assessments, detector: Detector) -> Reply:
        results = [result(found[text], detector.thresholds, self.allow_unreadable) for text in self.texts]
        return json_reply({"id": f"modr-{secrets.token_hex(16)}", "model": detector.id, "results": results})


def parse(body: bytes, detector: Detector, allow_unreadable: bool = False) -> Moderation:
    return Moderation(input_texts(json_object(body).get("input")), allow_unreadable)


def input_texts(given: object) -> list[str]:
    """The texts to give a result for. Typed parts are the pieces of one message."""
    if isinstance(given, str):
        return [given]
    if not isinstance(given, list) or not 0 < len(given) <= MAX_BATCH:
        raise Rejection(f"input must be a string, or a list of 1 to {MAX_BATCH:,} strings or text parts")
    if all(isinstance(item, str) for item in given):
        return given
    if not all(isinstance(item, dict) and item.get("type") == "text" for item in given):
        raise Rejection('only text is assessed; send a list of strings, or of parts whose type is "text"')
    return ["\n".join(checked(part.get("text"), str, "each part's text") for part in given)]


def result(found: Assessment, thresholds: dict[str, float], allow_unreadable: bool) -> dict[str, Any]:
    """The protocol wants a value for every category. An empty list of input types says that one was not assessed."""
    flags = dict.fromkeys(CATEGORIES, False)
    scores = dict.fromkeys(CATEGORIES, 0.0)
    input_types: dict[str, tuple[str, ...]] = dict.fromkeys(CATEGORIES, ())
    by_label = {"toxic": found.score, **found.labels}
    for category, label in LABELS.items():
        if label not in by_label:
            continue
        flags[category] = by_label[label] >= thresholds[label]
        # Abuse in the part that was read stands. A low score says nothing of the part that was not.
        if found.readable or flags[category]:
            scores[category] = by_label[label]
            input_types[category] = ("text",)
    needs_a_person = not (found.readable or allow_unreadable)  # most clients read nothing but `flagged`
    return {
        "flagged": any(flags.values()) or needs_a_person,
        "categories": flags,
        "category_scores": scores,
        "category_applied_input_types": input_types,
    }


def refuse(rejection: Rejection) -> Reply:
    error = {
        "message": str(rejection),
        "type": "server_error" if rejection.status >= 500 else "invalid_request_error",
        "param": None,
        "code": "invalid_api_key" if rejection.status == 401 else None,
    }
    return json_reply({"error": error}, rejection.status)
