import json
import shutil

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from minicontiguard import UserError
from minicontiguard.network.batches import Tokens
from minicontiguard.network.bert import Dropout, load_bert
from minicontiguard.network.tokenizer import load_tokenizer


@pytest.fixture
def copy(encoder, tmp_path):
    return shutil.copytree(encoder, tmp_path / "copy")


def lively(kind, encoder, **settings):
    """A model whose every weight matters: BERT's own start has zero biases and nearly even attention."""
    torch.manual_seed(1)
    model = kind(transformers.BertConfig.from_pretrained(encoder, **settings)).eval()
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    return model


def edit_weights(folder, edit):
    save_file(edit(load_file(folder / "model.safetensors")), folder / "edited")
    (folder / "edited").replace(folder / "model.safetensors")


def old_names(weights):
    return {k.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): v for k, v in weights.items()}


@pytest.mark.parametrize("kind", [transformers.BertModel, transformers.BertForPreTraining])
def test_hidden_states_and_gradients_match_transformers_with_padding(copy, kind):
    theirs = lively(kind, copy)
    theirs.save_pretrained(copy)
    if kind is transformers.BertForPreTraining:
        edit_weights(copy, old_names)
    ids, mask = torch.randint(5, 500, (4, 17)), torch.arange(17) < torch.tensor([[17], [1], [9], [16]])
    ours = load_bert(copy)
    tokens = Tokens.of([row[real].tolist() for row, real in zip(ids, mask, strict=True)], ids.device, few_shapes=True)
    got, wanted = ours(tokens)[: mask.sum()], theirs.base_model(ids, mask).last_hidden_state[mask]
    torch.testing.assert_close(got, wanted, atol=1e-4, rtol=0)
    got[:, 0].sum().backward()
    wanted[:, 0].sum().backward()
    their_positions = theirs.base_model.embeddings.position_embeddings
    torch.testing.assert_close(ours.positions.weight.grad, their_positions.weight.grad, atol=1e-4, rtol=1e-3)


def test_the_first_layers_give_that_layers_hidden_states(copy):
    theirs = lively(transformers.BertModel, copy)
    theirs.save_pretrained(copy)
    ids = torch.randint(5, 500, (2, 6))
    wanted = theirs(ids, output_hidden_states=True).hidden_states[1]
    torch.testing.assert_close(
        load_bert(copy, layers=1)(Tokens.of(ids.tolist(), ids.device)), wanted.flatten(0, 1), atol=1e-4, rtol=0
    )


KEY = "encoder.layer.1.attention.self.key.weight"


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda weights: {k: v for k, v in weights.items() if k != KEY}, KEY),
        (lambda weights: weights | {KEY: torch.zeros(3, 3)}, KEY),
        (lambda weights: weights | {KEY: weights[KEY] * torch.nan}, KEY),
        (lambda weights: weights | {"encoder.layer.2.output.dense.bias": torch.zeros(32)}, "layer.2"),
    ],
)
def test_every_weight_is_accounted_for(copy, edit, cause):
    edit_weights(copy, edit)
    with pytest.raises(UserError, match=cause):
        load_bert(copy)


@pytest.mark.parametrize("change", [{"model_type": "roberta"}, {"hidden_act": "relu"}, {"num_attention_heads": 5}])
def test_other_architectures_are_refused(copy, change):
    (copy / "config.json").write_text(json.dumps(json.loads((copy / "config.json").read_text()) | change))
    with pytest.raises(UserError, match="BERT"):
        load_bert(copy)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_cut_off_file_stops_a_run_before_it_writes(copy, name, refused, tmp_path):
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    assert str(copy) in refused("train", "--encoder", copy, "--domains", "swap", "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_bare_vocabulary_tokenizes_as_in_transformers(copy, vocabulary):
    (copy / "tokenizer.json").unlink()
    (copy / "vocab.txt").write_text("\n".join(vocabulary))
    text = "Café xqzzy, YOU clown!"
    assert load_tokenizer(copy).encode(text).ids == transformers.BertTokenizer.from_pretrained(copy)(text).input_ids


def test_a_special_token_in_a_comment_is_just_text(encoder, vocabulary):
    assert load_tokenizer(encoder).encode("a [SEP] b").ids.count(vocabulary["[SEP]"]) == 1


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_of_every_column_and_keeps_the_mean(share):
    torch.manual_seed(0)
    dropout, x = Dropout(share), torch.ones(100_001, 7)
    dropped = dropout(x)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([share] * 7, abs=0.006)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - share)])
    assert dropout.eval()(x) is x
