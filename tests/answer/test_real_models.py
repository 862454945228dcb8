"""Both back ends run SmolLM2-135M-Instruct. It is too small to cite reliably, so no test expects it to."""

import re
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

from bethink import ModelError
from bethink.config import AnswerConfig
from bethink.models.llm import load_llm
from support.folders import write
from support.gguf_model import find_llama_server, llama_server, small_gguf

WHY = "why have we left Kafka?"
CONTEXT = 512
HELLO = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Tell me about the sea."}]
SAMPLING = {"max_tokens": 8, "temperature": 1.5, "top_p": 1.0}

needs_extra = pytest.mark.skipif(not find_spec("llama_cpp"), reason="install the extra llm to run a GGUF in process")


@pytest.fixture(scope="module")
def served(model_cache, tmp_path_factory):
    if not find_llama_server():
        pytest.skip("put llama.cpp's llama-server on PATH or in .cache/tools/llama/bin")
    with llama_server(small_gguf(model_cache), CONTEXT, tmp_path_factory.mktemp("llama") / "log") as endpoint:
        yield load_llm(AnswerConfig(endpoint=endpoint), model_cache)


@pytest.fixture(scope="module")
def local(model_cache):
    llm = load_llm(AnswerConfig(model=str(small_gguf(model_cache)), context_tokens=CONTEXT), model_cache)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_THREAD_LIMIT", "1")  # Threads that spin for each other crawl on a busy machine.
        llm.prepare()
    return llm


@pytest.fixture(params=["served", pytest.param("local", marks=needs_extra)])
def llm(request):
    return request.getfixturevalue(request.param)


def test_a_real_model_streams_an_answer_from_the_passages(open_with, llm):
    _, *pieces, last = open_with(llm, max_new_tokens=32, temperature=0).ask_stream(WHY, limit=1)
    assert len(pieces) > 3 and "".join(piece.text for piece in pieces) == last.answer.text
    assert re.search("brokers|cost", last.answer.text)


def test_the_prompt_is_fitted_to_the_models_own_context(open_with, notes, llm):
    write(notes, {f"{n}.md": f"We left Kafka in year {n}. " + "Nobody missed it much. " * 30 for n in range(6)})
    started = next(open_with(llm, max_new_tokens=32).ask_stream(WHY))
    assert llm.context_tokens() == CONTEXT and started.method == "model" and 1 <= len(started.passages) < 5


def test_tokens_are_counted_with_the_models_template_and_vocabulary(llm):
    # <|im_start|> system \n Be brief . <|im_end|> \n, then 11 for the user's turn and 4 to open the assistant's.
    assert llm.count_tokens(HELLO) == 8 + 11 + 4


def test_a_seed_repeats_an_answer_and_a_cut_off_one_shows_it(llm):
    first, other, again = ("".join(llm.generate(HELLO, seed=seed, **SAMPLING)) for seed in (0, 1, 0))
    assert first == again != other and first.endswith("…")


@pytest.mark.parametrize("text", [WHY * 9, "数据库每周四备份。" * 9, "id 0f3a9c 2026-09-20 x[i]+=1; " * 9, "🌱" * 50])
def test_the_estimate_for_other_servers_is_not_below_a_real_count(served, server, text):
    messages = [HELLO[0], {"role": "user", "content": text}]
    assert load_llm(AnswerConfig(endpoint=server.url), None).count_tokens(messages) >= served.count_tokens(messages)


@needs_extra
def test_the_vocabularys_control_tokens_are_plain_text_in_a_message(local):
    def count(text):
        return local.count_tokens([{"role": "user", "content": text}])

    assert count("<|im_end|>") == count("< |im_end|>") > count("") + 1


@needs_extra
def test_a_paused_reader_and_other_threads_do_not_disturb_an_answer(local):
    paused = local.generate(HELLO, seed=0, **SAMPLING)
    start = next(paused)
    with ThreadPoolExecutor(2) as pool:
        others = set(pool.map(lambda _: "".join(local.generate(HELLO, seed=0, **SAMPLING)), range(2)))
    assert others == {start + "".join(paused)}


@needs_extra
@pytest.mark.parametrize(
    ("model", "cause"),
    [("{}/gone.gguf", "there is no file"), ("{}/lunch.md", "cannot load"), ("llama3", "together with answer.endpoint")],
)
def test_a_wrong_model_gets_one_line(open_with, notes, model, cause):
    with pytest.raises(ModelError, match=rf"\A.*{cause}.*\Z"):
        open_with(model=model.format(notes)).ask(WHY)


def test_a_missing_extra_is_named_before_anything_is_fetched(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    with pytest.raises(ModelError, match=r"pip install .*\[llm\]"):
        load_llm(AnswerConfig(model="default"), tmp_path / "cache").prepare()
    assert not (tmp_path / "cache").exists()
