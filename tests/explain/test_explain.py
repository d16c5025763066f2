import json
import math
from dataclasses import asdict, replace
from html.parser import HTMLParser
from itertools import pairwise

import numpy as np
import pytest
import torch
from captum.attr import LayerIntegratedGradients

from minicontiguard import Detector, UserError
from minicontiguard.cli import main
from minicontiguard.explain import Explainer, report
from minicontiguard.explain.explainer import TOKENS_AT_ONCE
from minicontiguard.folder import tensors
from minicontiguard.folder.manifest import WEIGHTS
from minicontiguard.folder.saved import SavedModel
from minicontiguard.network.batches import collate
from minicontiguard.network.calibration import sigmoid
from minicontiguard.network.early_exit import EarlyExit
from minicontiguard.reader import MAX_CHARACTERS
from minicontiguard.terms import Terms

ALWAYS = EarlyExit([math.inf], [math.inf])
INSULT = "you are a stupid idiot"  # one token a word
FILLER = " ".join(f"Thank you for the help with page {n}." for n in range(40))
HOSTILE = '<script>alert(1)</script> "><img src=x> \x1b[2J\x9bred\u202e\r\nid\x00iot &lt; \ud800 é'
ODD = [
    "a \ud800 b",
    "😀",
    "you 👩‍👩‍👧 id10t",
    "a\x00b",
    "한국어 中文",
    "İstanbul ﬁne e\u0301",
    "[SEP]",
    "x" * 500,
    HOSTILE,
]


@pytest.fixture(scope="module")
def explainer(detector):
    return Explainer(detector)


@pytest.fixture
def output(run, capsys):
    def command(*arguments):
        capsys.readouterr()
        assert main(["explain", "--model", str(run), *arguments]) == 0
        return capsys.readouterr().out

    return command


@pytest.fixture(scope="module")
def two_minded(detector):
    """Its early head is sure that all is toxic and its last head that nothing is, as a lesson can leave them."""
    source = detector.loaded_from()
    weights = source.saved.weights()
    weights["early_head.second.bias"] = weights["early_head.second.bias"] + np.float32([0, 8])
    weights["head.second.bias"] = weights["head.second.bias"] + np.float32([8, 0])
    files = {**source.saved.files, WEIGHTS: tensors.pack_weights(weights, source.saved.manifest.network.word_bits)}
    calibration = replace(detector.calibration, weights=[0.7, 0.2], bias=-0.4, length_penalty=1.5)
    saved = SavedModel.of(replace(source.saved.manifest, calibration=calibration), files)
    return Detector.of(replace(source, saved=saved, engine="float32"), detector.own_thresholds)


@pytest.mark.parametrize("early_exit", [ALWAYS, None])
@pytest.mark.parametrize("comment", [INSULT, f"{FILLER} {INSULT}"], ids=["short", "long"])
@pytest.mark.parametrize("allow_swearing", [False, True])
def test_the_parts_add_up_to_the_score_that_was_given(two_minded, early_exit, comment, allow_swearing):
    detector = replace(two_minded, early_exit=early_exit, allow_swearing=allow_swearing)
    found, [score] = Explainer(detector).explain(comment), detector.score([comment])
    assert found.score == pytest.approx(score)
    assert found.log_odds == pytest.approx(math.log(score / (1 - score)))
    assert found.log_odds == pytest.approx(sum(found.parts.values()))
    assert found.parts["words"] == pytest.approx(sum(span.attribution for span in found.spans))
    assert found.parts["error"] == pytest.approx(-found.encoder.gap, abs=1e-3)
    assert found.settled == (found.encoder.log_odds > 0) == (early_exit is ALWAYS)
    assert f"log-odds are {found.log_odds:+.2f}" in report.as_text(found)


def test_a_sites_own_term_is_named_as_the_cause_of_the_score(run):
    detector = Detector.load(run, terms=Terms(flagged=["friend"]))
    found = Explainer(detector).explain("thanks, friend")
    assert found.score == detector.score([found.text])[0] == 1 > sigmoid(found.log_odds)
    assert "a term that the site flags" in report.as_text(found)


@pytest.mark.parametrize("early_exit", [ALWAYS, None])
def test_attributions_and_gap_agree_with_captum(detector, early_exit):
    """Captum starts from a token whose embedding is set to zero."""
    found, model = Explainer(replace(detector, early_exit=early_exit)).explain(INSULT), detector.loaded_from().model()
    batch = collate(detector.reader.read(INSULT).windows, model.device)
    model.encoder.words.weight.data[0] = 0
    ids = batch.tokens.ids[None]
    blank, inner = ids.clone(), slice(1, -1)
    blank[:, inner] = 0

    def toxicity(ids):
        early, last = model.encoder.states(batch.tokens, model.encoder.words(ids)[0])
        output = model.exit(early, batch.tokens) if early_exit else model.conclude(last, batch)
        return detector.calibration.weights[0] * output.logits[:, 0]

    peer = LayerIntegratedGradients(toxicity, model.encoder.words)
    expected, gap = peer.attribute(
        ids, blank, n_steps=found.encoder.steps, internal_batch_size=1, return_convergence_delta=True
    )
    assert [span.text for span in found.spans] == INSULT.split()
    assert [span.attribution for span in found.spans] == pytest.approx(expected[0, inner].sum(1).tolist(), abs=1e-4)
    assert found.encoder.gap == pytest.approx(gap.item(), abs=1e-4)
    assert expected.sum(2).abs().max() > 0.01


def test_steps_are_added_while_the_gap_is_large_and_a_large_gap_is_admitted(explainer, monkeypatch):
    monkeypatch.setattr("minicontiguard.explain.explainer.STEPS", (1, 64))
    monkeypatch.setattr("minicontiguard.explain.explainer.TOLERANCE", 100)
    coarse = explainer.explain(INSULT)
    assert coarse.encoder.steps == 1 and "rough" not in report.as_text(coarse)
    monkeypatch.setattr("minicontiguard.explain.explainer.TOLERANCE", 0)
    fine = explainer.explain(INSULT)
    assert fine.encoder.steps == 64 and abs(fine.encoder.gap) < abs(coarse.encoder.gap)
    assert "rough" in report.as_text(coarse)


def test_a_disguised_word_is_one_span_of_the_original(explainer):
    found = explainer.explain("you  s t u p i d id10t")
    assert found.restored == "you  stupid idiot"
    spans = [(span.start, span.end, span.reading) for span in found.spans]
    assert spans == [(0, 3, "you"), (5, 16, "stupid"), (17, 22, "idiot")]
    sure, plain = explainer.explain("you  s t u p i d ｉｄｉｏｔ"), explainer.explain("you stupid idiot")
    assert [span.attribution for span in sure.spans] == [span.attribution for span in plain.spans]


@pytest.mark.parametrize("restore", [True, False])
def test_spans_of_odd_texts_are_in_order_and_lose_no_attribution(detector, restore):
    detector = detector if restore else replace(detector, reader=replace(detector.reader, restorer=None))
    for found in map(Explainer(detector).explain, ODD):
        assert found.score == pytest.approx(detector.score([found.text])[0])
        assert all(span.text == found.text[span.start : span.end] != "" for span in found.spans)
        assert all(before.end <= after.start for before, after in pairwise(found.spans))
        total = sum(span.attribution for span in found.spans)
        assert total == pytest.approx(found.encoder.log_odds - found.encoder.baseline + found.encoder.gap)


@pytest.mark.parametrize("empty", ["", " \n", "\x00"])
def test_nothing_to_read_scores_zero(explainer, empty):
    found = explainer.explain(empty)
    assert (found.score, found.windows, found.spans, found.encoder) == (0, 0, [], None)
    assert "nothing to read" in report.as_text(found) and "nothing to read" in report.as_page([found])


def test_a_long_text_is_explained_where_its_score_is_decided(explainer, detector):
    long = f"Th4nk y0u. {FILLER} {'You w0rthless id10t, you stupid clown. ' * 8}{FILLER}"
    sizes = []
    with explainer.model.encoder.norm.register_forward_hook(lambda _, given, result: sizes.append(len(result))):
        found = explainer.explain(long)
    assert found.score == pytest.approx(detector.score([long])[0])
    assert ("w0rthless", "worthless") in [(span.text, span.reading) for span in found.spans]
    assert "".join(span.reading for span in found.spans) == found.reading.replace(" ", "")
    assert f"characters {found.spans[0].start:,} to" in report.as_text(found)
    assert max(sizes) <= TOKENS_AT_ONCE < sum(sizes)


def test_it_works_where_gradients_are_switched_off(explainer):
    expected = explainer.explain(INSULT)
    with torch.no_grad():
        assert explainer.explain(INSULT) == expected


def test_json_is_exact_and_in_order(output, run):
    texts = [INSULT, "", HOSTILE]
    results = [json.loads(line) for line in output("--format", "json", *texts).splitlines()]
    explainer = Explainer(Detector.load(run, engine="numpy"))
    assert results == [asdict(explainer.explain(own)) for own in texts]


def test_a_comment_cannot_steer_the_terminal(output):
    table = output(HOSTILE, "you id10t")
    assert all(line.isprintable() for line in table.split("\n"))
    assert "\\x1b[2J" in table and "read as  you idiot" in table and "do not cover the n-gram model" in table


def test_a_comment_stays_text_on_the_page(output):
    html, tags, data = output("--format", "html", HOSTILE), set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, attributes: tags.add(tag), data.append
    parser.feed(html)
    assert html.isascii() and "mark" in tags and not tags & {"script", "img", "link"}
    assert "alert(1)" in "".join(data) and "<img src=x> \\x1b[2J" in "".join(data)


def test_mistakes_are_named(refused, run, detector):
    assert "no texts" in refused("explain", "--model", run)
    assert "split it" in refused("explain", "--model", run, "a" * (MAX_CHARACTERS + 1))
    with pytest.raises(UserError, match="not been saved"):
        Explainer(replace(detector, source=None))
