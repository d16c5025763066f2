"""Through OpenAI's own client, with its strict validation of replies."""

import openai
import pytest

from minicontiguard.detector import Assessment
from minicontiguard.serve import Application
from minicontiguard.serve.access import KEY_VARIABLE
from minicontiguard.terms import Terms

TEXTS = ["you are a stupid id10t", "thanks, that was a kind thing to do", "", "you are a stupid id10t"]


def moderate(site, given, key="any"):
    with openai.OpenAI(base_url=site.url + "/v1", api_key=key, _strict_response_validation=True) as client:
        return client.moderations.create(input=given, model="omni-moderation-latest")


def test_results_are_the_detectors_in_order(host, run, detector):
    found = list(detector.assess(TEXTS))
    threshold = (found[0].score + found[1].score) / 2
    reply = moderate(host(Application(run, threshold)), TEXTS)
    assert reply.model == detector.id
    for result, own in zip(reply.results, found, strict=True):
        scores = result.category_scores
        expected = (own.score, own.labels["identity_hate"], own.labels["threat"])
        assert (scores.harassment, scores.hate, scores.harassment_threatening) == pytest.approx(expected, abs=1e-3)
        assert result.flagged == (own.score >= threshold) == any(result.categories.model_dump().values())


def assessed_and_flagged(result):
    applied = result.category_applied_input_types.model_dump(by_alias=True)
    flags = result.categories.model_dump(by_alias=True)
    assert len(applied) == len(flags) == 13
    return {name for name in applied if applied[name]}, {name for name in flags if flags[name]}


@pytest.mark.parametrize(
    ("score", "labels", "readable", "assessed", "flagged"),
    [
        (0.9, {"insult": 0.8, "obscene": 0.7}, True, {"harassment"}, {"harassment"}),
        (0.2, {"threat": 0.1, "identity_hate": 0.1}, True, {"harassment", "hate", "harassment/threatening"}, set()),
        (0.2, {"threat": 0.1, "identity_hate": 0.1}, False, set(), set()),
        (0.9, {"threat": 0.1, "identity_hate": 0.8}, False, {"harassment", "hate"}, {"harassment", "hate"}),
    ],
    ids=["labels not learnt", "harmless", "unreadable", "abuse in a mixed text"],
)
def test_what_was_not_assessed_is_marked(site, scripted, score, labels, readable, assessed, flagged):
    scripted["text"] = Assessment(score, labels, readable=readable)
    [result] = moderate(site, "text").results
    assert assessed_and_flagged(result) == (assessed, flagged)
    assert result.flagged == (bool(flagged) or not readable)


def test_a_site_may_let_unreadable_text_through_but_not_the_abuse_in_it(host, run, scripted):
    scripted.update(foreign=Assessment(0.2, {}, readable=False), mixed=Assessment(0.9, {}, readable=False))
    results = moderate(host(Application(run, allow_unreadable=True)), ["foreign", "mixed"]).results
    assert [result.flagged for result in results] == [False, True]


def test_each_category_has_the_threshold_saved_for_its_label(host, variant, scripted):
    site = host(Application(variant("tuned", toxic=0.8, threat=0.1, identity_hate=0.7)))
    scripted["text"] = Assessment(0.6, {"threat": 0.2, "identity_hate": 0.6})
    [result] = moderate(site, "text").results
    assert result.flagged and assessed_and_flagged(result)[1] == {"harassment/threatening"}


def test_a_sites_own_terms_apply_to_short_and_long_requests(host, run):
    site = host(Application(run, threshold=0.999, terms=Terms(flagged=["garden"])))
    for padding in ("", " " * 5000):
        results = moderate(site, ["a lovely garden" + padding, "a lovely morning"]).results
        assert [result.flagged for result in results] == [True, False]


def test_text_parts_are_one_message(site, detector):
    [result] = moderate(site, [{"type": "text", "text": "you are"}, {"type": "text", "text": "an idiot"}]).results
    assert [result.category_scores.harassment] == pytest.approx(detector.score(["you are\nan idiot"]))


def test_an_image_is_refused_and_not_fetched(site, host, run):
    pictures = host(Application(run))
    with pytest.raises(openai.BadRequestError, match="only text"):
        moderate(site, [{"type": "text", "text": "look"}, {"type": "image_url", "image_url": {"url": pictures.url}}])
    assert b"requests_total{" not in pictures.ask("/metrics")[1]


@pytest.mark.parametrize("given", [[], 7, None, ["a", 7], [{"type": "text"}], ["a"] * 1001])
def test_bad_input(site, given):
    status, reply = site.ask("/v1/moderations", {"input": given})
    assert (status, reply["error"]["type"]) == (400, "invalid_request_error")


def test_the_client_sends_the_key(host, run, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "s3cret")
    site = host(Application(run))
    assert moderate(site, "hello", "s3cret").results
    with pytest.raises(openai.AuthenticationError) as caught:
        moderate(site, "hello", "s3cre")
    assert caught.value.code == "invalid_api_key"
