import random
import re
from collections import Counter, defaultdict

import pytest

from minicontiguard.data import starter
from minicontiguard.data.counterfactuals import SHARES, Counterfactuals, innocent_doubles, lines, lone_words
from minicontiguard.data.frames import OFFENDING_SLOTS, SLOT, fill, pseudo_word, retype, rows, slot_words, unmark
from minicontiguard.records import DOMAINS, FINE_LABELS, Dataset, Domain, Example

LINES = [line for kind in SHARES for line in lines(kind)]


@pytest.fixture(scope="module")
def ours():
    return Counterfactuals(Dataset([], []))


def words(text):
    return re.findall(r"\{\w+\}|\w+", text.lower().replace("'", ""))


def test_every_file_is_drawn_from():
    files = {path.stem for path in starter.CORPUS.glob("counterfactual-*.tsv")}
    assert files == {f"counterfactual-{kind}" for kind in SHARES}


def test_every_line_is_well_formed():
    for kind in SHARES:
        for row in rows(f"counterfactual-{kind}"):
            assert re.fullmatch(r"0 -|1 (-|\?|s?o?t?i?h?)", f"{row['label']} {row['tags']}"), row
    slots = {slot for line in LINES for _, slot in SLOT.findall(line.text)}
    assert slots <= {*slot_words(), "nonsense"}


def test_no_line_has_both_labels():
    toxic, harmless = ({line.text.lower() for line in LINES if line.label == label} for label in (1, 0))
    assert not toxic & harmless


def test_swearing_is_never_harmless(ours):
    swearing = re.compile(r"\b(fuck\w*|shit|shitty|bullshit|asshole|cunt|stfu)\b", re.I)
    drawn = ours.draw(20_000, [], random.Random(0))
    assert not [example.text for example in drawn if not example.label and swearing.search(example.text)]


@pytest.mark.parametrize("count", [100, 101, 1234, 20_000])
def test_a_draw_is_whole_balanced_and_varied(ours, count):
    drawn = ours.draw(count, DOMAINS, random.Random(count))
    assert len(drawn) == count
    assert sum(example.label for example in drawn) / count == pytest.approx(0.5, abs=0.03)
    assert len({example.text for example in drawn}) > 0.9 * count


def test_a_draw_follows_its_seed(ours):
    first, again, other = (ours.draw(200, DOMAINS, random.Random(seed)) for seed in (1, 1, 2))
    assert first == again != other


def test_every_finer_label_is_taught(ours):
    drawn = ours.draw(2000, [], random.Random(0))
    for index in range(len(FINE_LABELS)):
        assert {example.label for example in drawn if example.fine[index]} == {1}


def test_only_a_disguise_that_was_met_is_used(ours):
    assert not any(example.original for example in ours.draw(500, ["a forum"], random.Random(0)))
    disguised = [example for example in ours.draw(2000, ["swap"], random.Random(0)) if example.original]
    assert {example.label for example in disguised} == {0, 1}
    assert all(sorted(example.text) == sorted(example.original) and example.spans is None for example in disguised)


def test_a_span_covers_the_offending_word(ours):
    def squeezed(word):
        return re.sub(r"(.)\1+", r"\1", word.lower())

    offending = {squeezed(word) for slot in OFFENDING_SLOTS for word in slot_words()[slot]}
    marked = [example for example in ours.draw(5000, DOMAINS, random.Random(0)) if example.spans]
    assert len(marked) > 200 and all(example.label for example in marked)
    assert {squeezed(example.text[start:end]) for example in marked for start, end in example.spans} <= offending


def test_a_line_that_the_data_holds_is_left_out(ours):
    tested = [Example(line.text, line.label) for line in ours.plain[::10]]
    kept = Counterfactuals(Dataset([Domain("forum", [], [], tested)], [])).plain
    assert kept and not {line.text for line in kept} & {example.text for example in tested}


def test_the_hard_cases_come_from_lines_that_are_not_trained_on(ours):
    trained, held_out = (
        {line.text for pool in pools.values() for line in pool} for pools in (ours.pools, ours.held_out_pools)
    )
    assert not trained & held_out and 0.03 < len(held_out) / len(trained) < 0.05
    fixed = {line.text for line in ours.plain}
    cases = {example.text for example in ours.held_out([], random.Random(0))}
    assert len(cases & held_out) > 300 > 20 > len(cases & fixed)


def test_an_ordinary_word_in_bad_company_is_taught_alone_and_a_rude_one_never():
    harmless = [Example(f"good luck with the {thing}, I feel stupid", 0) for thing in "abcdefgh"]
    toxic = [Example(f"luck you, stupid grelk {n}", 1) for n in range(100)]
    drawn = lone_words(harmless + toxic, 300, random.Random(0))
    counts = Counter(re.sub(r"(.)\1+", r"\1", words(example.text)[0]) for example in drawn)
    assert len(drawn) == 300 and not any(example.label for example in drawn)
    assert counts["luck"] > 250 and not counts["stupid"] and not counts["grelk"]


def test_an_ordinary_word_that_is_slang_for_abuse_gets_a_harmless_text_for_each_toxic_one():
    plain = [
        Example(f"my {thing} does 4k, the idiot says", 0, f"my {thing} does 4k, the idiot says") for thing in "abcde"
    ]
    disguised = [Example("4k u, gfy idiot", 1, "fuck you, go fuck yourself moron")] * 7 + [Example("4k", 0, "fork")] * 2
    hosts = [Example("the bus is late again", 0)] * 500
    drawn = innocent_doubles(plain + disguised + hosts, {"4k", "gfy", "idiot"}, random.Random(0))
    assert [(example.label, "4k" in example.text.split()) for example in drawn] == [(0, True)] * (7 - 2)


def test_a_slots_word_may_be_a_frame():
    rng = random.Random(0)
    filled = {fill("{people}", rng) for _ in range(5000)}
    assert {f"{adjective} students" for adjective in slot_words()["adjective"]} & filled
    assert not any("{" in text for text in filled)


def test_the_article_fits_the_word():
    rng = random.Random(0)
    filled = {unmark(fill("a {insult}", rng))[0] for _ in range(2000)}
    assert {"an idiot", "a moron", "a useless lump", "an ugly troll"} <= filled


def test_pseudo_words_are_many_and_none_is_a_listed_insult():
    rng = random.Random(0)
    invented = {pseudo_word(rng) for _ in range(5000)}
    assert len(invented) > 3000
    assert not invented & {word for slot in OFFENDING_SLOTS for word in slot_words()[slot]}


@pytest.mark.parametrize("text", [".", "...", "?", "k", "👍"])
def test_retyping_never_empties_a_text(text):
    rng = random.Random(0)
    assert all(retype(text, rng) for _ in range(200))


def test_the_check_set_covers_each_behaviour():
    counts = Counter((row["behaviour"], row["label"]) for row in rows("behaviour-check"))
    assert len({behaviour for behaviour, _ in counts}) == 12
    assert counts["threats", "1"] >= 100
    assert min(counts.values()) >= 20


def test_no_check_sentence_nearly_copies_a_training_line():
    training = [set(words(line.text)) for line in LINES + starter.comments()]
    lines_with = defaultdict(list)
    for index, line in enumerate(training):
        for word in line:
            lines_with[word].append(index)
    for row in rows("behaviour-check"):
        check = set(words(row["text"]))
        shared = Counter(index for word in check for index in lines_with[word])
        jaccard = [count / (len(check) + len(training[index]) - count) for index, count in shared.items()]
        assert max(jaccard, default=0) < 0.6, row["text"]


def test_no_frame_can_make_a_check_sentence():
    checks = "\n".join(" ".join(words(row["text"])) for row in rows("behaviour-check"))
    choices = {f"{{{slot}}}": [" ".join(words(word)) for word in listed] for slot, listed in slot_words().items()}
    for line in LINES:
        parts = words(line.text)
        if not SLOT.search(line.text) or any(part not in checks for part in parts if not SLOT.match(part)):
            continue
        shape = " ".join("(.+)" if SLOT.match(part) else part for part in parts)
        slots = [part for part in parts if SLOT.match(part)]
        for match in re.finditer(f"^{shape}$", checks, re.M):
            fits = [word in choices.get(slot, ()) for slot, word in zip(slots, match.groups(), strict=True)]
            assert not all(fits), line.text
