import itertools
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import tokenizers
import torch
import transformers
from planted import tiny_bert
from safetensors.torch import load_file, save_file

from compound_drift import StudyError
from compound_drift.base.cache import Cache
from compound_drift.base.settings import Slice
from compound_drift.study.approaches.transformers import encoders
from compound_drift.study.approaches.transformers.encoders import Checkpoint, load
from compound_drift.study.approaches.transformers.encoding import PAIRS, Use, encode, subwords
from compound_drift.study.approaches.transformers.features import contextual_values, totals
from compound_drift.study.approaches.transformers.sample import sampled_uses

WORDS = ["that", "mine", "is", "gold", "not", "fail", "the", "café", "Café"]


def use(text, at, first=1900):
    return Use(first, tuple(text.split()), at)


USES = [use("that mine is a gold mine not mine", 4), use("gold mine fail", 0), use("the golden mines fail today", 1)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny_bert(tmp_path_factory.mktemp("tiny"), WORDS)


def loaded(folder, tokenizer=None, **options):
    return load(Checkpoint.named(str(folder), tokenizer and str(tokenizer), folder), **options)


def one_at_a_time(encoder, use):
    """comp, modif, head and cont as layer x dimension, with each word's subwords counted by themselves."""
    sizes = [len(encoder.tokenizer([word], is_split_into_words=True)["input_ids"]) - 2 for word in use.words]
    first, middle, last = 1 + np.cumsum([0, *sizes])[use.at : use.at + 3]
    inputs = encoder.tokenizer(list(use.words), is_split_into_words=True, return_tensors="pt")
    with torch.no_grad():
        states = torch.cat(encoder.model(**inputs, output_hidden_states=True).hidden_states).numpy()
    context = np.concatenate([states[:, 1:first], states[:, last:-1]], axis=1)
    parts = {"comp": states[:, first:last], "modif": states[:, first:middle], "head": states[:, middle:last]}
    return {name: own.mean(axis=1) for name, own in (parts | {"cont": context}).items()}


def cosine(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def assert_as_one_at_a_time(encoder):
    plain = [one_at_a_time(encoder, each) for each in USES]
    expected = [[cosine(*(own[name] for name in pair.split("-"))) for pair in PAIRS] for own in plain]
    assert encode(encoder, USES, 256, 64).cosines == pytest.approx(np.swapaxes(expected, 1, 2), abs=2e-5)


def test_batches_give_the_values_of_single_sentences(folder):
    """The head is the word at the compound's position, not another `mine`."""
    assert_as_one_at_a_time(loaded(folder))


@pytest.mark.parametrize(("name", "layers"), [("BERT", 13), ("DistilBERT", 7), ("RoBERTa", 13), ("ALBERT", 13)])
def test_published_models(name, layers, tmp_path):
    """Subwords decode to exactly the constituents, at a sentence's start and inside it."""
    encoder = load(Checkpoint.named(name, None, tmp_path))
    assert encoder.layers == layers
    assert_as_one_at_a_time(encoder)
    found = []
    for ids, ((_, masks),) in subwords(
        encoder.tokenizer, [use("gold mines fail", 0), use("the gold mines fail", 1)], 256
    ).items():
        found.append([np.array(ids)[mask].tolist() for mask in masks[1:3]])
    assert found[0] == found[1] and [encoder.tokenizer.decode(ids).strip() for ids in found[0]] == ["gold", "mines"]
    load.cache_clear()


def test_type_and_token_level_agree_with_plain_loops(folder, tmp_path):
    encoder, groups = loaded(folder), [USES[:1], USES[1:], [use("not that gold mine", 2), use("is gold mine", 1)]]
    dated = [
        each._replace(slice=first) for first, uses in zip((1900, 1910, 1930), groups, strict=True) for each in uses
    ]
    for name, uses in {"0": dated, "1": [use("gold mine fail", 0, 1990)]}.items():
        (tmp_path / name).mkdir()
        encode(encoder, uses, 256, 64).save(tmp_path / name)
    # The first two make one coarse slice. The second compound occurs in neither.
    earlier, later = (totals([tmp_path / "0", tmp_path / "1"], Slice(first, first + 29)) for first in (1900, 1930))
    values = contextual_values(earlier) | contextual_values(earlier, later)
    then, now = (pd.DataFrame([one_at_a_time(encoder, each) for each in uses]) for uses in (USES, groups[2]))
    m, h = (
        np.mean([cosine(a, b) for a, b in zip(then[name], then["cont"], strict=True)], 0) for name in ("modif", "head")
    )
    expected = {
        ("cos-type", "comp-cont"): cosine(then["comp"].sum(), then["cont"].sum()),
        ("cos-token", "cont-COMB"): m + h + m * h,
        ("cos-type", "head"): cosine(then["head"].sum(), now["head"].sum()),
        ("cos-token", "head"): np.mean([cosine(*pair) for pair in itertools.product(then["head"], now["head"])], 0),
    }
    for key, by_layer in expected.items():
        assert [values[*key, f"l{layer}"][0] for layer in range(3)] == pytest.approx(by_layer, abs=1e-5)
    assert len(values) == 3 * 2 * 15 and all(np.isnan(value[1]) for value in values.values())


def test_a_sentence_is_fed_as_lemmas_with_every_target_in_two_words(corpus_of):
    text = "Two Goldmines/N/goldmine , sang/V/sing love/N - songs/N/song . | old/J @ gold/N mine/N"
    corpus, span = corpus_of({1900: [text]}, "gold mine", "love song"), Slice(1900, 1909)
    first = "two gold mine sing love song"
    found = sampled_uses(corpus, span, None)
    assert list(zip(found["words"].str.join(" "), found["at"], strict=True)) == [
        (first, 1),
        (first, 4),
        ("gold mine", 0),
    ]
    assert sorted(sampled_uses(corpus, span, 1)["compound"]) == ["gold mine", "love song"]


def test_a_sentence_with_two_targets_is_encoded_once(folder):
    inputs = subwords(
        loaded(folder).tokenizer, [use("gold mine is that mine", 0), use("gold mine is that mine", 3, 1)], 256
    )
    assert [len(uses) for uses in inputs.values()] == [2]


def test_an_empty_context_is_missing(folder):
    cosines = encode(loaded(folder), [use("gold mine", 0)], 256, 64).cosines[0, 1]
    assert [bool(np.isnan(value)) for value in cosines] == ["cont" in pair for pair in PAIRS]


@pytest.mark.parametrize(("before", "after"), [(600, 0), (0, 600), (600, 600)])
def test_a_long_sentence_is_cut_around_the_target(folder, before, after):
    tokenizer = loaded(folder).tokenizer
    ((ids, ((_, masks),)),) = subwords(
        tokenizer, [use("the " * before + "gold mine" + " the" * after, before)], 256
    ).items()
    tokens = np.array(tokenizer.convert_ids_to_tokens(ids))
    assert len(tokens) == 256 and tokens[[0, -1]].tolist() == ["[CLS]", "[SEP]"]
    assert tokens[masks[0]].tolist() == ["gold", "mine"] and set(tokens[masks[3]]) == {"the"}


def test_a_model_without_tokenizer_files_is_refused_or_borrows_one(folder, tmp_path):
    tiny_bert(tmp_path, WORDS, tokenizer=False)
    with pytest.raises(StudyError, match="no tokenizer files"):
        loaded(tmp_path)
    assert loaded(tmp_path, folder).tokenizer.tokenize("gold mine") == ["gold", "mine"]
    assert Checkpoint.named("spanbert", None, tmp_path).tokenizer == "google-bert/bert-base-cased"


def test_a_missing_pooler_is_harmless_but_a_missing_layer_is_refused(tmp_path):
    tiny_bert(tmp_path, WORDS, pooler=False)
    first = encode(loaded(tmp_path), USES, 256, 64).sums
    load.cache_clear()
    assert (encode(loaded(tmp_path), USES, 256, 64).sums == first).all()
    load.cache_clear()
    weights = {
        key: value.clone() for key, value in load_file(tmp_path / "model.safetensors").items() if "layer.1" not in key
    }
    (tmp_path / "model.safetensors").unlink()
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(StudyError, match=r"would be random: encoder\.layer\.1"):
        loaded(tmp_path)


def test_bin_weights_give_the_same_vectors(folder, tmp_path):
    twin = shutil.copytree(folder, tmp_path / "twin", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(load_file(folder / "model.safetensors"), twin / "pytorch_model.bin")
    assert (encode(loaded(twin), USES, 256, 64).sums == encode(loaded(folder), USES, 256, 64).sums).all()


def test_a_cased_vocabulary_keeps_its_accents(tmp_path):
    assert loaded(tiny_bert(tmp_path, WORDS, lower_case=False)).tokenizer.tokenize("café Café") == ["café", "Café"]


def test_stopping_at_a_layer_changes_no_value(folder):
    whole = encode(loaded(folder), USES, 256, 64).cosines
    assert encode(loaded(folder, last_layer=0), USES, 256, 64).cosines == pytest.approx(whole[:, :1])


@pytest.mark.parametrize("native", [True, False])
def test_half_precision_is_close_and_needs_the_processors_help(folder, monkeypatch, native):
    monkeypatch.setattr(encoders, "has_bfloat16", lambda: native)
    whole = encode(loaded(folder), USES, 256, 64).cosines
    half = encode(loaded(folder, half=True), USES, 256, 64).cosines
    assert half == pytest.approx(whole, abs=0.01) and np.array_equal(half, whole) != native


def test_the_batch_is_halved_when_memory_runs_out(folder):
    encoder, uses, sizes = loaded(folder), [use("the " * n + "gold mine" + " is" * (8 - n), n) for n in range(1, 9)], []
    expected = encode(encoder, uses, 256, 1000)

    def small_memory(_, __, inputs):
        sizes.append(len(inputs["input_ids"]))
        if inputs["input_ids"].numel() > 30:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    with encoder.model.register_forward_pre_hook(small_memory, with_kwargs=True):
        assert encode(encoder, uses, 256, 1000).sums == pytest.approx(expected.sums, abs=1e-4)
    assert sizes[:3] == [8, 4, 2]


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_prefers_cuda_then_mps(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: int(cuda))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert encoders.pick_device("auto") == expected
    with pytest.raises(StudyError, match="no such device"):
        encoders.pick_device("cuda:1")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_gpu_gives_the_cpus_values(folder):
    on_cpu = encode(loaded(folder), USES, 256, 64)
    assert encode(loaded(folder, device="cuda"), USES, 256, 64).sums == pytest.approx(on_cpu.sums, abs=1e-3)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A mock hub, whose `revision` is None when there is no network."""
    state = SimpleNamespace(revision="first")

    def metadata(*_, **__):
        if not state.revision:
            raise ConnectionError
        return SimpleNamespace(commit_hash=state.revision)

    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", metadata)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    encoders.hub_state.cache_clear()
    yield state
    encoders.hub_state.cache_clear()


def test_a_new_revision_is_a_new_key(hub, tmp_path):
    before = Checkpoint("some/model", "some/model").key(Cache(tmp_path))
    hub.revision = "second"
    encoders.hub_state.cache_clear()
    assert Checkpoint("some/model", "some/model").key(Cache(tmp_path)) != before


def test_with_no_network_a_downloaded_model_loads_without_asking_again(hub, folder, tmp_path, monkeypatch):
    hub.revision, revision, stored = None, "a" * 40, tmp_path / "models--some--model"
    shutil.copytree(folder, stored / "snapshots" / revision)
    (stored / "refs").mkdir()
    (stored / "refs" / "main").write_text(revision)
    asked = []

    def unreachable(_, request, **__):
        asked.append(str(request.url))
        raise ConnectionError

    monkeypatch.setattr("httpx.Client.send", unreachable)
    assert load(Checkpoint("some/model", "some/model")).layers == 3
    assert encoders.hub_state("some/model").revision == revision and not [url for url in asked if "some/model" in url]


def test_a_tokenizer_that_would_glue_words_together_gets_their_spaces():
    """As ModernBERT's: byte-level, and deaf to `add_prefix_space`."""
    raw = tokenizers.Tokenizer(
        tokenizers.models.WordLevel({w: n for n, w in enumerate(["?", "a", "the", "mine", "Ġa", "Ġthe", "Ġmine"])}, "?")
    )
    raw.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=raw)
    (ids,) = subwords(tokenizer, [use("a the mine", 1)], 256)
    assert tokenizer.convert_ids_to_tokens(ids) == ["Ġa", "Ġthe", "Ġmine"]


def test_longformer_stops_at_a_layer(folder, tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.LongformerConfig(vocab_size=99, attention_window=[4] * 4, **sizes)
    transformers.LongformerModel(config).save_pretrained(tmp_path)
    whole = encode(loaded(tmp_path, folder), USES, 256, 64).cosines
    assert encode(loaded(tmp_path, folder, last_layer=1), USES, 256, 64).cosines == pytest.approx(
        whole[:, :2], abs=1e-5
    )


def test_a_config_without_a_model_type_is_refused(tmp_path):
    config = tiny_bert(tmp_path / "bert", WORDS) / "config.json"
    config.write_text(config.read_text().replace('"model_type"', '"kind"'))
    with pytest.raises(StudyError, match="cannot be loaded.*model_type"):
        loaded(config.parent)


def test_a_sentence_that_does_not_fit_into_memory_is_one_line(folder):
    def no_memory(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    with loaded(folder).model.register_forward_pre_hook(no_memory), pytest.raises(StudyError, match="max_subwords"):
        encode(loaded(folder), USES, 256, 64)


def test_each_worker_takes_a_gpu_that_is_free(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(encoders, "_claims", [])
    as_a_new_process = encoders.claim_device.__wrapped__
    assert [as_a_new_process(device) for device in ("auto", "cuda", "cuda:0")] == ["cuda:0", "cuda:1", "cuda:0"]
