"""Through OpenAI's own client, with its strict validation of replies."""

import openai
import pytest

from minicontiguard.serve import Application
from minicontiguard.serve.access import KEY_VARIABLE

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


@pytest.mark.parametrize(
    ("labels", "assessed"),
    [
        (["insult", "obscene"], {"harassment"}),
        (["threat", "identity_hate"], {"harassment", "hate", "harassment/threatening"}),
    ],
)
def test_other_categories_are_marked_as_not_assessed(host, variant, labels, assessed):
    [result] = moderate(host(Application(variant("some", labels=labels), threshold=0)), "hello").results
    applied = result.category_applied_input_types.model_dump(by_alias=True)
    assert len(applied) == 13 and {name for name, types in applied.items() if types} == assessed
    assert {name for name, flagged in result.categories.model_dump(by_alias=True).items() if flagged} == assessed


def test_text_parts_are_one_message(site, detector):
    [result] = moderate(site, [{"type": "text", "text": "you are"}, {"type": "text", "text": "an idiot"}]).results
    assert [result.category_scores.harassment] == pytest.approx(detector.score(["you are\nan idiot"]))


def test_an_image_is_refused_and_not_fetched(site, host):
    fetched = []
    pictures = host(lambda environ, start_response: fetched.append(environ))
    with pytest.raises(openai.BadRequestError, match="only text"):
        moderate(site, [{"type": "text", "text": "look"}, {"type": "image_url", "image_url": {"url": pictures.url}}])
    assert not fetched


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
