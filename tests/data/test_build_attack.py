import random
from collections import Counter
from statistics import fmean

import pytest

from minicontiguard.data.build.attack import Perturbator, algorithm_1
from minicontiguard.data.build.comments import Comment
from minicontiguard.data.build.output import figures
from minicontiguard.data.build.plan import BuildPlan, BuildSettings, balance
from minicontiguard.data.build.selectors import Scores
from minicontiguard.data.materials import BUILT_IN, Materials


def comment(text, label=1):
    return Comment("", text, label, ())


def perturbator(domain, selected=(), rate=0.2, materials=BUILT_IN):
    return Perturbator(domain, selected, rate, materials, random.Random(0))


def changed(original, text):
    return [before != after for before, after in zip(original.split(), text.split(), strict=True)]


def spots(word):
    return lambda texts: [float(word in text.split()) for text in texts]


def corpus(pairs):
    """Toxic comments of ten words, three of them selected, and harmless ones with none."""
    toxic = [comment(f"idiot moron loser wrong about every single thing here toxic{n}") for n in range(pairs)]
    return toxic + [comment(f"thank them kindly for their work with this page good{n}", 0) for n in range(pairs)]


def attacked(domain, score, **settings):
    plan = BuildPlan(corpus(200), [domain], BuildSettings(**settings))
    return plan.attack({"idiot", "moron", "loser"}, BUILT_IN, Scores(score))


@pytest.mark.parametrize("domain", ["swap", "homoglyph", "remove+repeat"])
def test_selected_words_are_always_perturbed_and_the_others_at_the_rate(domain):
    text, attacker = "Idiot cat dog extraordinary", perturbator(domain, {"idiot"})
    attempts = [changed(text, attacker.disguise(comment(text)).text) for _ in range(600)]
    first, *others = map(fmean, zip(*attempts, strict=True))
    assert first > 0.95  # `repeat` can put back what `remove` took
    assert others == pytest.approx([0.2] * 3, abs=0.05)


def test_neighbouring_words_can_become_one_abbreviation():
    attacker = perturbator("abbr", {"shut", "up"}, rate=0, materials=Materials(slang={"shut up": ["stfu"]}))
    assert "Oh, stfu now!" in {attacker.disguise(comment("Oh, shut up now!")).text for _ in range(20)}


def test_the_first_attempt_that_fools_is_kept_and_ends_the_tries():
    asked = []

    def fooled_by_the_third(texts):
        asked.extend(texts)
        return [float(len(asked) != 4)]

    [outcome] = algorithm_1([(comment("worthless"), None)], perturbator("insert"), Scores(fooled_by_the_third), 5)
    assert outcome.fooled and len(asked) == 4 and outcome.disguise.text == asked[3]


def test_when_five_attempts_fail_the_first_is_kept():
    detector = Scores(lambda texts: [0.9] * len(texts))
    [outcome] = algorithm_1([(comment("worthless"), None)], perturbator("insert"), detector, 5)
    assert not outcome.fooled and len(detector.known) == 6 and outcome.disguise.text == list(detector.known)[1]


@pytest.mark.parametrize(("tries", "candidates"), [(1, 1), (5, 1), (3, 2)])
def test_success_follows_the_geometric_law(tries, candidates):
    attacks = attacked("swap", spots("wrong"), size=400 // candidates, tries=tries, candidates=candidates)
    own = figures(attacks)["overall"]
    assert own["toxic"]["success_rate"] == pytest.approx(1 - 0.8**tries, abs=0.08)
    assert own["toxic"]["filled_share"] == pytest.approx(0.8 ** (tries * candidates), abs=0.1)
    assert (own["harmless"]["success_rate"], own["harmless"]["filled_share"]) == (0, 1)
    assert own["accuracy_before"] == 1
    assert own["accuracy_after"] == pytest.approx((1 + own["toxic"]["filled_share"]) / 2)


def test_harmless_comments_are_attacked_too_and_old_mistakes_are_no_success():
    own = figures(attacked("swap", lambda texts: [float("good" not in text) for text in texts], size=40))["overall"]
    assert own["harmless"]["success_rate"] > 0.5 and own["toxic"]["success_rate"] == 0
    own = figures(attacked("swap", spots("nothing"), size=40))["overall"]
    assert own["toxic"]["success_rate"] is None and own["accuracy_before"] == own["accuracy_after"] == 0.5


@pytest.mark.parametrize("domain", ["swap", "homoglyph+remove"])
def test_levelling_hides_the_label_that_algorithm_1_alone_gives_away(domain):
    def amounts(level):
        attacks = attacked(domain, spots("wrong"), size=100, level=level)[domain]
        disguises = ([row.disguise for row in attacks[name].kept] for name in ("toxic", "harmless"))
        return [[sum(changed(each.comment.text, each.text)) for each in own] for own in disguises]

    toxic, harmless = amounts(level=True)
    assert toxic == harmless
    toxic, harmless = amounts(level=False)
    assert fmean(toxic) > fmean(harmless) + 2


def test_partners_get_the_same_frame():
    attacks = attacked("authorize", spots("wrong"), size=20)["authorize"]
    toxic, harmless = (
        [row.disguise.text.replace(row.disguise.comment.text, "") for row in attacks[name].kept]
        for name in ("toxic", "harmless")
    )
    assert toxic == harmless and len(set(toxic)) == 10


@pytest.mark.parametrize("rarer", [0, 1])
def test_balancing_takes_the_nearest_length_that_is_left(rarer):
    comments = [comment("w " * n, rarer) for n in (3, 3, 20)] + [comment("w " * n, 1 - rarer) for n in (1, 3, 4, 9, 40)]
    pairs = balance(comments, random.Random(0))
    assert all((pair.harmless.label, pair.toxic.label) == (0, 1) for pair in pairs)
    assert sorted(len(pair[1 - rarer].words) for pair in pairs) == [3, 4, 9]


def test_the_stated_bounds_hold_and_progress_arrives_at_the_end():
    asked = Counter()
    scores = Scores(lambda texts: asked.update(texts) or spots("wrong")(texts))
    plan = BuildPlan(corpus(25), ["insert", "distractor"], BuildSettings(size=16, sample=7, vocabulary=30))
    selections = plan.select({"moron"}, scores)
    assert len(asked) <= plan.most_scorer_calls == scores.done == 30 + 7 * 11
    assert selections["toxic alone"] == selections["expected drop"] == {"wrong"}
    selecting = len(asked)
    plan.attack({"moron"}, BUILT_IN, scores)
    assert len(asked) - selecting < plan.most_detector_calls == scores.done == 2 * 24 * 6
    assert set(asked.values()) == {1}
