import json
import os
import random
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import save_file

from bethink import Config, Engine
from bethink.config import EmbedderConfig, RerankerConfig
from bethink.core.errors import ModelError
from bethink.models import gpu, load_embedder, load_reranker
from bethink.store.tables import word_codes

TEXTS = ["The cat sleeps on the sofa.", "Interest rates rose again.", "Yes!", "", "tail " * 700, "\udcff [SEP] 数据库"]
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "red", "green", "blue"]


@pytest.fixture(scope="module")
def minilm(model_cache):
    embedder = load_embedder(EmbedderConfig(), model_cache)
    embedder.prepare()
    return embedder


@pytest.fixture
def tiny_model(tmp_path):
    """A folder with a one-layer BERT of random weights."""
    folder, width, generator = tmp_path / "tiny", 16, np.random.default_rng(0)
    (folder / "1_Pooling").mkdir(parents=True)
    layer = "encoder.layer.0"
    dense = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
    dense += [f"{layer}.{part}.dense" for part in ("attention.output", "intermediate", "output")]
    norms = [f"{part}.LayerNorm" for part in ("embeddings", f"{layer}.attention.output", f"{layer}.output")]
    shapes = {f"embeddings.{part}_embeddings.weight": (32, width) for part in ("word", "position", "token_type")}
    shapes |= {f"{name}.weight": (width, width) for name in dense} | {f"{name}.weight": (width,) for name in norms}
    shapes |= {f"{name}.bias": (width,) for name in dense + norms}
    weights = {name: generator.normal(0, 0.3, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    config = {"model_type": "bert", "hidden_act": "gelu", "num_hidden_layers": 1, "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 32}))
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.mark.parametrize("preset", ["minilm", "e5", "multilingual"])
def test_a_reading_has_the_vector_and_a_state_for_each_word(model_cache, preset):
    embedder = load_embedder(EmbedderConfig(model=preset), model_cache)
    text = "The unpaywalled puppy sleeps, and the puppy pays invoices."
    reading, *others = embedder.read_passages([text, *TEXTS])
    assert reading.words == ("unpaywalled", "puppy", "sleeps", "pays", "invoices")
    assert np.array_equal([each.vector for each in (reading, *others)], embedder.embed_passages([text, *TEXTS]))
    asked = embedder.read_query("Is the dog asleep?")
    assert asked.words == ("dog", "asleep") and (asked.states @ reading.states.T).argmax(axis=1).tolist() == [1, 2]
    from_codes = word_codes.best_cosines([b"", word_codes.pack(reading.states)], asked.states)
    assert from_codes == pytest.approx(np.array([[0, 0], (asked.states @ reading.states.T).max(axis=1)]), abs=0.12)


def start_python(code, *arguments, **environment):
    prelude = "import sys; from bethink.config import EmbedderConfig; from bethink.models import load_embedder\n"
    command = [sys.executable, "-c", prelude + code, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment)


def output_of(process):
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    return output.strip()


@pytest.mark.parametrize("preset", ["minilm", "e5", "multilingual"])
def test_each_preset_finds_a_paraphrase(preset, model_cache):
    embedder = load_embedder(EmbedderConfig(model=preset), model_cache)
    vectors = embedder.embed_passages(TEXTS)
    assert vectors.shape == (len(TEXTS), 384) and vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert np.argmax(vectors @ embedder.embed_query("where does a kitten nap?")) == 0
    assert embedder.familiarity("why 数据库") == (1 if preset == "multilingual" else 0.25)
    unrelated, related = embedder.cosine_scale()
    to_cat, to_rates = vectors[:2] @ embedder.embed_query("where does a kitten nap?")
    assert to_rates < (unrelated + related) / 2 < to_cat
    assert embedder.is_cached() and not embedder.is_remote


def test_the_reranker_gives_its_model_cards_scores(model_cache):
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
        "museum " * 2000,
    ]
    scores = load_reranker(RerankerConfig(), model_cache).score("How many people live in Berlin?", passages)
    assert scores[:2] == pytest.approx([8.607, -4.320], abs=0.3)
    assert scores[2] < scores[1]


def test_a_vector_does_not_depend_on_its_batch_or_thread(minilm):
    together = minilm.embed_passages(TEXTS)
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: minilm.embed_passages([text])[0], TEXTS))
    assert np.array_equal(together, alone)


def test_text_past_the_window_counts(minilm):
    opening = "The committee met on Monday and approved the minutes. " * 40
    volcano, baking = minilm.embed_passages(
        [opening + "Lava poured from the volcano. " * 20, opening + "Bake it. " * 20]
    )
    question = minilm.embed_query("volcanic eruption")
    assert volcano @ question > baking @ question + 0.1


def test_the_first_query_of_a_process_gets_the_same_vector_as_later_ones(minilm, model_cache):
    generator = random.Random(4)
    letters = "abcdeINGs  .'-#É İßΣøǅﬁ日本語がぎ한글ёЖ😀\u0301\t\n\u200b\0"
    queries = ["Unbelievably, OPS-0417 isn't [CLS] naïve", "x" * 120, ""]
    queries += ["".join(generator.choices(letters[: generator.choice([-2, None])], k=30)) for _ in range(12)]
    minilm.embed_passages(TEXTS)
    for query in queries:
        assert np.array_equal(
            load_embedder(EmbedderConfig(), model_cache).embed_query(query), minilm.embed_query(query)
        )


def test_nothing_heavy_is_imported_before_it_is_needed(minilm, model_cache):
    code = """
heavy = lambda: sorted({"numpy", "onnx", "onnxruntime", "huggingface_hub", "safetensors"} & sys.modules.keys())
embedder = load_embedder(EmbedderConfig(), sys.argv[1])
print(embedder.is_cached(), heavy())
embedder.embed_query("hello")
print(heavy())"""
    assert output_of(start_python(code, model_cache)).splitlines() == ["True []", "['numpy', 'onnxruntime']"]


def test_a_first_fetch_writes_only_the_built_model_and_only_in_the_cache(minilm, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    code = "load_embedder(EmbedderConfig(), sys.argv[1]).prepare()"
    output_of(start_python(code, tmp_path / "cache", HOME=str(home), TMPDIR=str(home)))
    assert list(home.iterdir()) == []
    assert [path.name for path in (tmp_path / "cache").iterdir() if path.is_dir()] == [minilm.fingerprint]


def test_without_a_network_the_error_says_how_to_get_the_model(tmp_path):
    code = """
from bethink.core.errors import ModelError
embedder = load_embedder(EmbedderConfig(), sys.argv[1])
try:
    embedder.embed_passages(["a", "b"])
except ModelError as error:
    print(embedder.is_cached(), error)"""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        message = output_of(start_python(code, tmp_path, HF_ENDPOINT=f"http://127.0.0.1:{deaf.getsockname()[1]}"))
    assert message.startswith("False cannot fetch") and "bethink init" in message and "\n" not in message


def test_a_long_address_does_not_crowd_out_why_a_fetch_failed(tmp_path):
    code = """
from bethink.core.errors import ModelError
try:
    load_embedder(EmbedderConfig(model="owner/" + "long" * 20, revision="0" * 40), sys.argv[1]).prepare()
except ModelError as error:
    print(error)"""
    message = output_of(start_python(code, tmp_path, HF_HUB_OFFLINE="1", HF_ENDPOINT="http://127.0.0.1"))
    assert "offline mode is enabled): run `bethink init`" in message


def test_the_fingerprint_changes_whenever_passage_vectors_would(tmp_path, tiny_model):
    def fingerprint(**settings):
        return load_embedder(EmbedderConfig(**settings), tmp_path / "cache").fingerprint

    changes = [{}, {"model": "e5"}, {"revision": "abc"}, {"passage_prefix": "p: "}, {"onnx_file": "model.onnx"}]
    seen = [fingerprint(**change) for change in changes] + [fingerprint(model=str(tiny_model))]
    (tiny_model / "model.safetensors").write_bytes(b"other weights")
    assert len({*seen, fingerprint(model=str(tiny_model))}) == len(seen) + 1
    assert fingerprint(threads=1, model="sentence-transformers/all-MiniLM-L6-v2") == fingerprint()
    assert not (tmp_path / "cache").exists()


def test_none_is_no_embedder(tmp_path):
    assert load_embedder(EmbedderConfig(model="none"), tmp_path) is None


def test_processes_that_build_at_once_agree(tiny_model, tmp_path):
    code = "print(load_embedder(EmbedderConfig(model=sys.argv[1]), sys.argv[2]).embed_query('red').tolist())"
    processes = [start_python(code, tiny_model, tmp_path / "cache") for _ in range(3)]
    (vector,) = {output_of(process) for process in processes}
    assert len(json.loads(vector)) == 16


def test_a_damaged_cache_is_built_again(tiny_model, tmp_path):
    config, cache = EmbedderConfig(model=str(tiny_model)), tmp_path / "cache"
    before = load_embedder(config, cache).embed_query("red green")
    for name in ("model.weights", "manifest.json", "tokenizer.json"):
        next(cache.glob(f"*/{name}")).write_bytes(b"{")
        assert np.array_equal(load_embedder(config, cache).embed_query("red green"), before)


def test_a_models_own_pooling_and_prompts_are_followed(tiny_model, tmp_path):
    def vectors(pooling, prompts=None, **settings):
        (tiny_model / "1_Pooling/config.json").write_text(json.dumps(pooling))
        (tiny_model / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        embedder = load_embedder(EmbedderConfig(model=str(tiny_model), **settings), tmp_path / "cache")
        return embedder.embed_query("blue").tolist(), embedder.embed_passages(["blue"]).tolist()

    assert vectors({"pooling_mode": "cls"}) == vectors({"pooling_mode_cls_token": True}) != vectors({})
    assert vectors({"pooling_mode": "mean"}) == vectors({"pooling_mode_mean_tokens": True}) == vectors({})
    prompts = {"query": "red ", "document": "green "}
    assert vectors({}, prompts) == vectors({}, query_prefix="red ", passage_prefix="green ") != vectors({})
    assert vectors({}, prompts, query_prefix="green ") == vectors({}, query_prefix="green ", passage_prefix="green ")
    assert vectors({"include_prompt": False}, prompts) != vectors({}, prompts)


@pytest.fixture
def gpu_on_offer(monkeypatch):
    """The CPU's provider stands in, with the float weights and padded batches that a GPU gets."""
    monkeypatch.setattr(gpu, "PROVIDERS", {"CPUExecutionProvider": "CUDA"})
    monkeypatch.setattr(gpu, "_LEAST_GAIN", 0)


def test_a_gpus_vectors_serve_the_same_workspace(gpu_on_offer, minilm, model_cache, tmp_path):
    shutil.copytree(model_cache / minilm.fingerprint, tmp_path / minilm.fingerprint)
    on_gpu, texts = load_embedder(EmbedderConfig(), tmp_path), TEXTS * 3
    on_cpu = load_embedder(EmbedderConfig(device="cpu"), tmp_path)
    readings, wanted = on_gpu.read_passages(texts), on_cpu.read_passages(texts)
    assert (on_gpu.device, on_cpu.device, on_gpu.fingerprint) == ("CUDA", "CPU", on_cpu.fingerprint)
    for got, due in zip(readings, wanted, strict=True):
        assert got.words == due.words and 0.97 < got.vector @ due.vector < 1 - 1e-5


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("_LEAST_GAIN", float("inf"), "it is slower"),
        ("_MOST_DIFFERENCE", 0, "its results differ"),
    ],
)
def test_a_gpu_that_is_no_good_is_passed_over_with_a_word_in_status(
    gpu_on_offer, monkeypatch, tiny_model, tmp_path, setting, value, cause
):
    monkeypatch.setattr(gpu, setting, value)
    config = Config.from_dict({"embedder": {"model": str(tiny_model)}})
    vectors = load_embedder(config.embedder, tmp_path / "cache").embed_passages(["red green"] * 20)
    assert np.array_equal(vectors[0], load_embedder(config.embedder, tmp_path / "cache").embed_query("red green"))
    with Engine.open(tmp_path / "workspace", config=config, model_cache=tmp_path / "cache") as engine:
        assert engine.status().device.startswith(f"CPU, and not CUDA: {cause}")


def test_a_gpu_that_fails_later_loses_no_text(gpu_on_offer, monkeypatch, tiny_model, tmp_path):
    def out_of_memory(*_):
        raise ModelError("out of memory")

    embedder = load_embedder(EmbedderConfig(model=str(tiny_model)), tmp_path / "cache")
    embedder.prepare()
    monkeypatch.setattr(gpu, "_in_batches", out_of_memory)
    assert np.array_equal(embedder.embed_passages(["red"] * 20), [embedder.embed_query("red")] * 20)
    assert embedder.device == "CPU, and not CUDA: out of memory"


def test_a_model_may_name_an_onnx_file(tiny_model, tmp_path):
    import onnx

    built = load_embedder(EmbedderConfig(model=str(tiny_model)), tmp_path / "first")
    expected = built.embed_query("blue")
    (tiny_model / "onnx").mkdir()
    onnx.save(onnx.load(tmp_path / "first" / built.fingerprint / "model.onnx"), tiny_model / "onnx" / "export.onnx")
    (tiny_model / "model.safetensors").unlink()
    exported = load_embedder(EmbedderConfig(model=str(tiny_model), onnx_file="onnx/export.onnx"), tmp_path / "second")
    assert exported.embed_query("blue") == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.safetensors", b"not weights", "no usable embedder"),
        ("tokenizer.json", b"[]", "no usable embedder"),
        ("config.json", b"{", "no usable embedder"),
        ("1_Pooling/config.json", b'{"pooling_mode": "lasttoken"}', "pools by lasttoken"),
        ("1_Pooling/config.json", b'{"pooling_mode": ["mean", "max"]}', "pools by mean and max"),
        ("1_Pooling/config.json", b'{"pooling_mode_cls_token": true, "pooling_mode_max_tokens": true}', "cls and max"),
        ("modules.json", b'[{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}]', "its Dense layer"),
        ("config.json", b'{"model_type": "mpnet", "max_position_embeddings": 9}', "set embedder.onnx_file"),
    ],
)
def test_a_broken_model_folder_gets_one_line(tiny_model, tmp_path, name, content, cause):
    (tiny_model / name).write_bytes(content)
    with pytest.raises(ModelError, match=rf"\A.*{cause}.*\Z"):
        load_embedder(EmbedderConfig(model=str(tiny_model)), tmp_path / "cache").prepare()


def test_a_wrong_name_or_place_gets_its_remedy(tiny_model, tmp_path):
    with pytest.raises(ModelError, match=r"use a preset \(minilm, e5, multilingual\)"):
        load_embedder(EmbedderConfig(model="minlm"), tmp_path).prepare()
    with pytest.raises(ModelError, match="no usable reranker"):
        load_reranker(RerankerConfig(model=str(tiny_model)), tmp_path).prepare()
    with pytest.raises(ModelError, match="--model-cache"):
        load_embedder(EmbedderConfig(model=str(tiny_model)), tiny_model / "config.json").prepare()
    shutil.rmtree(tiny_model)
    with pytest.raises(ModelError, match=r"there is no config\.json in"):
        load_embedder(EmbedderConfig(model=str(tiny_model)), tmp_path).prepare()
