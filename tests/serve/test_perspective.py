"""Through Google's own client, wherever it can send the request."""

import json

import pytest
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from minicontiguard.detector import Assessment, Span
from minicontiguard.serve import Application
from minicontiguard.serve.access import KEY_VARIABLE

ANALYZE = "/v1alpha1/comments:analyze"
TEXTS = ["you are a stupid id10t", "thanks, that was a kind thing to do", "naïve 😀\n--batch\nFrom here", "\ud83d"]


def connect(site, key="any"):
    url = site.url + "/$discovery/rest?version=v1alpha1"
    return discovery.build("commentanalyzer", "v1alpha1", developerKey=key, discoveryServiceUrl=url)


def request(text="hello", attributes=("TOXICITY",), **more):
    return {"comment": {"text": text}, "requestedAttributes": {name: {} for name in attributes}} | more


def analyze(site, body, key="any"):
    with connect(site, key) as client:
        return client.comments().analyze(body=body).execute()


def analyze_batch(site, bodies, key="any"):
    results = {}
    with connect(site, key) as client:
        batch = client.new_batch_http_request(lambda name, reply, error: results.update({name: reply or error}))
        for name, body in bodies.items():
            batch.add(client.comments().analyze(body=body), request_id=name)
        batch.execute()
    return results


def value(reply, attribute="TOXICITY"):
    return reply["attributeScores"][attribute]["summaryScore"]["value"]


def test_each_attribute_is_the_detectors_label(site, detector):
    labels = {
        "SEVERE_TOXICITY": "severe_toxic",
        "PROFANITY": "obscene",
        "THREAT": "threat",
        "INSULT": "insult",
        "IDENTITY_ATTACK": "identity_hate",
    }
    [found] = detector.assess(TEXTS[:1])
    expected = {"TOXICITY": found.score} | {name: found.labels[label] for name, label in labels.items()}
    reply = analyze(site, request(TEXTS[0], expected, clientToken="mine", languages=["en-GB"], doNotStore=True))
    assert {name: value(reply, name) for name in reply["attributeScores"]} == pytest.approx(expected)
    assert (reply["model"], reply["clientToken"], reply["languages"]) == (detector.id, "mine", ["en-GB"])
    score = {"value": value(reply), "type": "PROBABILITY"}
    assert reply["attributeScores"]["TOXICITY"]["spanScores"] == [{"begin": 0, "end": 22, "score": score}]


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [([Span(18, 23, 0.9), Span(29, 42, 0.45)], [0, 0.8, 0.4, 0.4]), ([], [0.8] * 4)],
    ids=["spans", "no span"],
)
def test_sentences_share_out_the_score_by_their_evidence_and_count_in_utf16(site, scripted, evidence, expected):
    text = " Nice 😀 work. " + "You idiot!\n\n" + "It cost 3.50\n" + "bye"
    scripted[text] = Assessment(0.8, {"insult": 0.4}, spans=tuple(evidence))
    scores = analyze(site, request(text, ["TOXICITY", "INSULT"], spanAnnotations=True))["attributeScores"]
    for name, share in [("TOXICITY", 1), ("INSULT", 0.5)]:
        spans = scores[name]["spanScores"]
        assert [(span["begin"], span["end"]) for span in spans] == [(0, 15), (15, 27), (27, 40), (40, 43)]
        assert [span["score"]["value"] for span in spans] == pytest.approx([share * value for value in expected])


def language_error(site, body):
    with pytest.raises(HttpError, match="Attribute TOXICITY does not support request languages") as caught:
        analyze(site, body)
    return caught.value.error_details[0]["languageNotSupportedByAttributeError"]


def test_one_language_may_stand_in_the_place_of_the_list(site):
    assert analyze(site, request(languages="en"))["languages"] == ["en"]
    assert language_error(site, request(languages="fr")) == {"requestedLanguages": ["fr"], "attribute": "TOXICITY"}


def test_an_unreadable_comment_is_refused_unless_it_is_abusive_or_its_language_is_named(site, scripted):
    scripted["foreign"] = Assessment(0.03, {}, readable=False)
    scripted["mixed"] = Assessment(0.9, {}, readable=False)
    assert language_error(site, request("foreign")) == {"detectedLanguages": ["und"], "attribute": "TOXICITY"}
    assert analyze(site, request("foreign", dropUnsupportedAttributes=True))["attributeScores"] == {}
    named = analyze(site, request("foreign", languages=["en"]))
    assert (value(named), named["readable"], named["detectedLanguages"]) == (0.03, False, ["und"])

    results = analyze_batch(site, {text: request(text) for text in ("foreign", "mixed", "hello")})
    assert results["foreign"].status_code == 400
    assert value(results["mixed"]) == 0.9
    assert results["hello"]["detectedLanguages"] == ["en"]


def test_helms_default_attributes_are_refused_with_a_mend_that_works(site):
    body = request(attributes=["TOXICITY", "SEXUALLY_EXPLICIT", "THREAT", "FLIRTATION"], spanAnnotations=True)
    with pytest.raises(HttpError, match=r"SEXUALLY_EXPLICIT, FLIRTATION; remove.*dropUnsupportedAttributes"):
        analyze(site, body)
    assert list(analyze(site, body | {"dropUnsupportedAttributes": True})["attributeScores"]) == ["TOXICITY", "THREAT"]


def test_a_threshold_hides_lower_scores_and_snake_case_is_understood(site, detector):
    [score] = detector.score(["hello"])
    for threshold, shown in [(score * 0.99, ["TOXICITY"]), (score * 1.01, []), (1, [])]:
        body = {"comment": {"text": "hello"}, "requested_attributes": {"TOXICITY": {"score_threshold": threshold}}}
        assert list(analyze(site, body)["attributeScores"]) == shown


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (request(""), "COMMENT_EMPTY"),
        (request("é" * 10_241), "COMMENT_TOO_LONG"),
        (request(attributes=[]), "NO_REQUESTED_ATTRIBUTES"),
        (request(languages=["en", "fr"]), "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
        (request(attributes=["TOXICITY", "SEXUALLY_EXPLICIT"]), "INVALID_REQUEST"),
        (request(7), "INVALID_REQUEST"),
        (request(languages=[None]), "INVALID_REQUEST"),
        (request(requestedAttributes={"TOXICITY": {"scoreThreshold": float("nan")}}), "INVALID_REQUEST"),
        (request(requestedAttributes={"TOXICITY": {"scoreType": "RAW"}}), "INVALID_REQUEST"),
    ],
)
def test_refusals(site, body, kind):
    with pytest.raises(HttpError) as caught:
        analyze(site, body)
    [detail] = caught.value.error_details
    assert (caught.value.status_code, detail["errorType"]) == (400, kind)


def test_what_is_not_assessed_is_left_out_on_request_and_never_scored(site, monkeypatch):
    monkeypatch.setattr(site.app.model.get(), "labels", [])
    both = request(attributes=["TOXICITY", "THREAT"])
    assert site.ask(ANALYZE, both)[0] == 400
    assert list(analyze(site, both | {"dropUnsupportedAttributes": True})["attributeScores"]) == ["TOXICITY"]
    assert analyze(site, request(languages=["fr"], dropUnsupportedAttributes=True))["attributeScores"] == {}


def test_a_batch_answers_each_call_under_its_own_id(site, detector):
    bodies = {
        f"a name so long that its header is folded {'x' * 60} {n}": request(text, languages=["en"])
        for n, text in enumerate(TEXTS)
    }
    results = analyze_batch(site, {"empty": request("")} | bodies)
    assert results["empty"].error_details[0]["errorType"] == "COMMENT_EMPTY"
    assert [value(results[name]) for name in bodies] == pytest.approx(detector.score(TEXTS), abs=1e-3)


def test_the_client_sends_the_key_singly_and_in_batches(host, run, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "s3cret+/=")
    site = host(Application(run))
    assert analyze_batch(site, {"a": request()}, "s3cret+/=") == {"a": analyze(site, request(), "s3cret+/=")}
    assert analyze_batch(site, {"a": request()}, "wrong")["a"].status_code == 401
    with pytest.raises(HttpError, match="401"):
        analyze(site, request(), "wrong")


def part(body, path=ANALYZE, content_id="<1>"):
    return f"--b\r\nContent-ID: {content_id}\r\n\r\nPOST {path} HTTP/1.1\r\n\r\n{json.dumps(body)}\r\n"


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("--b--", "empty"),
        (part(request()) * 2, "closing boundary"),
        ("--b\r\n\r\nhello\r\n--b--", "no HTTP request"),
        (part(request(), content_id="<1>\rSet-Cookie: a") + "--b--", "Content-ID"),
        (part(request()) * 1001 + "--b--", "1,000 calls"),
        (part(request("a. " * 6000, spanAnnotations=True)) * 4 + "--b--", "20,000 sentences"),
    ],
    ids=range(6),
)
def test_bad_batches(site, body, complaint):
    status, reply = site.ask("/batch", body, Content_Type="multipart/mixed; boundary=b")
    assert status == 400 and complaint in reply["error"]["message"]


def test_a_batch_holds_nothing_but_analyze_calls(site):
    body = part(request(), site.url + ANALYZE) + part(request(), "/batch") + "--b--"
    _, reply = site.ask("/batch", body, Content_Type="multipart/mixed; boundary=b")
    assert [line for line in reply.split(b"\r\n") if b"HTTP/" in line] == [
        b"HTTP/1.1 200 OK",
        b"HTTP/1.1 404 Not Found",
    ]
