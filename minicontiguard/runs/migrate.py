"""Going on with a run that was begun by an earlier release, whose `run.json` has other settings than today's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from minicontiguard.config import PRESETS
from minicontiguard.data import starter
from minicontiguard.records import DOMAINS
from minicontiguard.runs.plan import FORMAT, Plan

REMOVED = ("settle", "length_penalty")
ADDED = {  # with the values that match how format 1 trained
    "skip_foreign": False,
    "exit_layer": 0,
    "exit_misses": 0.01,
    "exit_false_alarms": 0.0005,
    "rehearse_originals": False,
    "padding": 0.0,
}
ADDED_WITHIN_FORMAT_1 = {"attribution": "gradients", "cooperate": True}  # to ContiGuard's options
ADDED_WITHIN_FORMAT_2 = {"vocabulary": 0, "word_bits": 8, "languages": "en", "per_label": 0}
ADDED_IN_FORMAT_3 = dict.fromkeys(["own_words", "misspelt", "heads", "feed_forward", "toxic_share"], 0) | {
    "speller_steps": 200
}
CHANGED_IN_FORMAT_3 = ("padding", "per_label", *PRESETS["shipped"])  # defaults, of which an older run keeps its own
NEW_DEFAULTS = ("pooling",)


def upgraded(identity: Mapping[str, Any]) -> dict[str, Any]:
    if "format" in identity:
        return ADDED_WITHIN_FORMAT_2 | ADDED_IN_FORMAT_3 | dict(identity) | {"format": max(identity["format"], FORMAT)}
    kept = {name: value for name, value in identity.items() if name not in REMOVED}
    return ADDED_WITHIN_FORMAT_1 | ADDED_WITHIN_FORMAT_2 | kept | ADDED | ADDED_IN_FORMAT_3 | {"format": FORMAT}


def continued(plan: Plan, identity: Mapping[str, Any]) -> Plan:
    """The plan as the same command made it when the run was begun."""
    plan = in_format_1(without_codes(plan, identity), identity)
    if identity.get("format", 1) < FORMAT:
        begun = upgraded(identity)
        settings = {name: begun[name] for name in (*ADDED_IN_FORMAT_3, *CHANGED_IN_FORMAT_3) if name in begun}
        return replace(plan, config=replace(plan.config, **settings))
    return plan


def without_codes(plan: Plan, identity: Mapping[str, Any]) -> Plan:
    """All of the starter data was once DynEscape's nine domains, and had no settings of its own."""
    domains = plan.dataset.domains
    if tuple(domain.name for domain in domains) != starter.ORDER or identity.get("domains") != list(DOMAINS):
        return plan
    dataset = replace(plan.dataset, domains=[domain for domain in domains if domain.name in DOMAINS])
    settings = {name: identity[name] for name in starter.DEMONSTRATION if name in identity}
    return replace(plan, dataset=dataset, config=replace(plan.config, **settings))


def in_format_1(plan: Plan, identity: Mapping[str, Any]) -> Plan:
    if "format" in identity or not all(name in identity for name in NEW_DEFAULTS):
        return plan
    settings: dict[str, Any] = ADDED | {name: identity[name] for name in NEW_DEFAULTS}
    return replace(plan, config=replace(plan.config, **settings))
