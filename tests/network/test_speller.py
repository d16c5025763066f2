import math
import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from minicontiguard import Detector
from minicontiguard.config import Config
from minicontiguard.data import edits, starter
from minicontiguard.folder.saved import new_restorer
from minicontiguard.methods import METHODS
from minicontiguard.network import speller as spelling
from minicontiguard.network.batches import Tokens
from minicontiguard.network.engines import available
from minicontiguard.network.engines.eager import TorchSpeller
from minicontiguard.network.mixtures import Mixture, mixture
from minicontiguard.network.tokenizer import load_tokenizer
from minicontiguard.records import Dataset, Domain, Example
from minicontiguard.runs.plan import Plan
from minicontiguard.train import Trainer
from tools import speller as pretraining


@pytest.fixture(scope="module")
def speller(detector):
    return detector.loaded_from().saved.restorer().speller


@pytest.fixture(scope="module")
def spellings(speller):
    rng = random.Random(0)
    return [edits.misspelt(word, rng) for word in rng.sample(speller.words, 150)] + ["X", "é" * 40, "\U0001f525a"]


def test_the_pairs_are_those_of_their_definition(speller):
    weights, word = speller.weights, "i*d10t"
    rows = spelling.Spellings.of([word, "longer than it is"]).rows
    found = spelling.features(np, weights, rows)[0].reshape(2, -1, 28)
    for head in range(2):
        letters = [weights["letters"][ord(char), head] for char in word]
        widths = [1 / (1 + math.exp(-weights["widths"][ord(char), head])) for char in word]
        pairs = sum(
            math.exp(-weights["decay"][head] * sum(widths[i + 1 : j])) * np.outer(letters[i], letters[j])
            for j in range(len(word))
            for i in range(j)
        )
        assert found[head, :28] == pytest.approx(pairs, abs=1e-4)
        assert found[head, -1] == pytest.approx(sum(letters), abs=1e-4)


def test_the_guesses_are_the_likeliest_words_by_a_full_sort_in_float64(speller, spellings):
    weights = {name: weight.astype(np.float64) for name, weight in speller.weights.items()}
    vectors, queries, as_written = spelling.encode(np, weights, spelling.Spellings.of(spellings))
    logits = weights["sharpness"] * vectors @ speller.keys.T / 127 - weights["frequency"] * list(speller.costs.values())
    logits += queries[:, -15:][:, [min(len(word), 15) - 1 for word in speller.words]]
    guesses = speller(spellings)
    for written, row, own in zip(spellings, logits, as_written, strict=True):
        best = np.argsort(-row)[:4]
        odds = np.exp(np.append(row[best], own) - row.max())
        wanted = zip([*(speller.words[n] for n in best), written], odds / odds.sum(), strict=True)
        likely = sorted((option for option in wanted if option[1] >= 0.005), key=lambda option: -option[1])
        assert [share for _, share in guesses[written]] == pytest.approx([share for _, share in likely], abs=0.006)
        assert {word for word, _ in guesses[written]} == {word for word, _ in likely}


@pytest.mark.parametrize("device", ["cpu"] + ["cuda"] * torch.cuda.is_available())
def test_torch_and_one_at_a_time_agree_with_a_batch_on_numpy(speller, spellings, device):
    wanted, on_torch = (
        speller(spellings),
        TorchSpeller(speller.weights, speller.costs, speller.keys, torch.device(device)),
    )
    for found in (on_torch(spellings), {each: speller([each])[each] for each in spellings}):
        assert sum(found[each] == wanted[each] for each in spellings) >= len(spellings) - 2


@pytest.mark.parametrize("engine", available())
def test_each_engine_runs_the_speller_with_its_own_library(run, engine):
    speller = Detector.load(run, engine=engine).reader.restorer.speller
    assert speller.xp is (np if engine == "numpy" else torch)


def test_a_guess_is_one_token_whose_embedding_is_the_mean_of_its_meanings(detector):
    encoder, pieces = detector.loaded_from().model().encoder.requires_grad_(False), {"one": [7], "two": [8, 9]}
    encoder.own.weight.normal_()
    token = mixture((("one", 0.75), ("two", 0.25)), pieces.get, {"two": 3})
    words, own = encoder.words.weight, encoder.own.weight
    wanted = [words[5], 0.75 * words[7] + 0.25 * ((words[8] + words[9]) / 2**0.6 + own[3]), words[6]]
    for few_shapes in (False, True):
        found = encoder.embed(Tokens.of([[5, token, 6]], torch.device("cpu"), few_shapes))
        assert found[:3].allclose(torch.stack(wanted), atol=1e-6)
    assert mixture((("one", 1.0),), pieces.get, {}) == 7


def test_a_model_without_embeddings_of_its_own_reads_the_best_reading_as_pieces(detector, encoder):
    text = "you st**id w*nk"
    assert any(isinstance(token, Mixture) for token in detector.reader.read(text).windows[0].ids)
    reader = replace(detector.reader, restorer=new_restorer(load_tokenizer(encoder), own_words=0))
    assert reader.restore(text).text != text
    assert reader.read(text).windows == reader.windower(reader.restore(text).text)


def trainer_for(encoder, examples, **settings):
    domain = Domain("lesson", examples, examples[:20], [])
    config = Config(encoder=str(encoder), hidden=8, ngrams=False, counterfactuals=0, min_steps=0, **settings)
    trainer = Trainer(Plan(Dataset([domain], []), "stream", config, METHODS["stream"].Options()))
    return trainer, domain


def test_a_moment_teaches_a_trick_that_carries_over_to_other_words(encoder, vocabulary):
    def trick(word):
        return word.translate(str.maketrans("aeo", "xqj"))

    words = [word for word in vocabulary if word.isalpha() and len(word) in (4, 5) and trick(word) not in vocabulary]
    taught, unseen, rng = words[::2], words[1::2], random.Random(0)
    sentences = [rng.sample(taught, 8) for _ in range(400)]
    examples = [Example(" ".join(map(trick, own)), 0, " ".join(own)) for own in sentences]
    trainer, _ = trainer_for(encoder, examples)
    restorer = trainer.detector.reader.restorer

    def share_read():
        guesses = restorer.speller([trick(word) for word in unseen])
        return np.mean([guesses[trick(word)][0][0] == word for word in unseen])

    before = share_read()
    trainer.teach_speller(examples)
    assert share_read() > before + 0.15 and restorer.restore("you id10t").text == "you idiot"


def test_only_a_word_that_recurs_learns_an_embedding(encoder):
    comments = random.Random(0).sample(starter.comments(), 60)
    examples = [replace(each, text=f"{each.text} florbin") if each.label else each for each in comments]
    trainer, domain = trainer_for(encoder, examples, own_words=4)
    trainer.learn(domain, lambda share: None)
    assert trainer.detector.reader.restorer.own == {"florbin": 0}
    assert trainer.model.encoder.own.weight.any(1).tolist() == [True, False, False, False]


def test_a_new_speller_learns_from_random_edits(encoder, monkeypatch, speller, spellings):
    monkeypatch.setattr(pretraining, "encoder_folder", lambda _: encoder)
    monkeypatch.setattr(pretraining.spelling, "CONTRASTED", 128)
    for name in ("SENTENCES", "CENSORED", "ORDINARY"):
        monkeypatch.setattr(pretraining, name, 1000)
    rng = random.Random(1)
    edited = {edits.misspelt(word, rng): word for word in rng.sample(speller.words, 300)}

    def share_read(steps):
        guesses = pretraining.pretrained(steps, random.Random(0)).with_words(speller.costs)(list(edited))
        return np.mean([word in dict(guesses[written]) for written, word in edited.items()])

    assert share_read(30) > share_read(0) + 0.05
