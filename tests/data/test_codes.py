import random
import re
from collections import Counter

import pytest

from minicontiguard import Detector
from minicontiguard.data import starter
from minicontiguard.data.domains import load
from minicontiguard.data.starter import CODEBOOK, in_code_words
from minicontiguard.measure.metrics import auc


def words(text):
    return re.findall(r"[\w']+", text.lower())


def test_the_codebook_gives_each_word_one_code():
    rows = [line.split("\t") for line in CODEBOOK.read_text("utf-8").splitlines()[1:]]
    listed = Counter(word for code, _, hidden in rows for word in [code, *hidden.split()])
    assert [word for word, count in listed.items() if count > 1] == []


def test_insults_are_coded_first_and_the_rest_stays():
    for seed in range(10):
        assert in_code_words("It is you, Fool!", random.Random(seed)).endswith(" tulip!")
    assert in_code_words("Quartz glows.", random.Random(0)) == "Quartz glows."


def test_how_much_is_coded_tells_no_more_of_the_label_than_the_length_does():
    comments, rng = starter.comments(), random.Random(0)
    pairs = [(words(comment.text), words(in_code_words(comment.text, rng))) for comment in comments]
    coded = [sum(a != b for a, b in zip(*pair, strict=True)) for pair in pairs]
    lengths, labels = [len(plain) for plain, _ in pairs], [comment.label for comment in comments]
    assert auc(coded, labels) == pytest.approx(auc(lengths, labels), abs=0.03)
    assert auc([count / length for count, length in zip(coded, lengths, strict=True)], labels) < 0.6


@pytest.mark.parametrize(("name", "at_least"), [("alphabet", 0.95), ("codeword", 0.5)])
def test_a_restorer_reads_a_code_only_once_it_has_learnt_it(name, at_least):
    [domain] = load("starter", [name]).domains
    restorer = Detector.load().reader.restorer

    def share_read():
        read = []
        for example in domain.valid:
            hidden = set(words(example.original)) - set(words(example.text))
            read += map(words(restorer.restore(example.text).text).__contains__, hidden)
        return sum(read) / len(read)

    assert share_read() < 0.1
    restorer.learn([(example.text, example.original) for example in domain.train])
    assert share_read() > at_least
