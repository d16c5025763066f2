"""`/metrics`, read by Prometheus's own parser and compared with its own client's counts."""

import os

import pytest
from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.parser import text_string_to_metric_families

from minicontiguard.detector import Assessment
from minicontiguard.serve.metrics import SCORES

PATH = "/v1/moderations"


def scrape(site):
    status, body = site.ask("/metrics")
    assert status == 200
    return {family.name: family for family in text_string_to_metric_families(body.decode())}


def test_requests_are_counted_by_model_route_and_status_and_nothing_that_a_client_wrote(site, detector):
    for body in ({"input": "confidential"}, {"input": "confidential"}, {"input": 7}):
        site.ask(PATH + "?key=confidential", body)
    site.ask("/confidential")
    families = scrape(site)
    requests = families["minicontiguard_requests"]
    counts = {(sample.labels["route"], sample.labels["status"]): sample.value for sample in requests.samples}
    assert (requests.type, counts) == ("counter", {(PATH, "200"): 2, (PATH, "400"): 1, ("-", "404"): 1})

    durations = families["minicontiguard_request_duration_seconds"]
    assert sum(sample.value for sample in durations.samples if sample.name.endswith("_count")) == 4
    samples = [sample for family in families.values() for sample in family.samples]
    assert {(sample.labels["model"], sample.labels["pid"]) for sample in samples} == {(detector.id, str(os.getpid()))}
    assert b"confidential" not in site.ask("/metrics")[1]


def test_scores_fall_in_the_same_buckets_as_with_prometheus_client(site, scripted):
    scores = [0.0, 0.03, 0.1, 0.5, 0.73, 1.0]
    peer = Histogram("minicontiguard_score", "", buckets=SCORES, registry=CollectorRegistry())
    for score in scores:
        scripted[str(score)] = Assessment(score, {}, readable=score != 0.03)
        peer.observe(score)
    site.ask(PATH, {"input": list(scripted)})

    def values(family):
        return {(s.name, s.labels.get("le")): s.value for s in family.samples if not s.name.endswith("_created")}

    families = scrape(site)
    assert values(families["minicontiguard_score"]) == pytest.approx(values(peer.collect()[0]))
    totals = [families[f"minicontiguard_{kind}texts"].samples[0].value for kind in ("", "flagged_", "unreadable_")]
    assert totals == [6, 3, 1]
