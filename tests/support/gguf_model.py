"""A real chat model that is small enough for tests, and llama.cpp's server to run it."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import gguf
import numpy as np
from filelock import FileLock
from safetensors import deserialize

from bethink.models import hub

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
TOOLS = Path(__file__).resolve().parents[2] / ".cache" / "tools" / "llama" / "bin"


def small_gguf(cache):
    path = Path(cache, "SmolLM2-135M-Instruct-Q8_0.gguf")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                folder = Path(scratch)
                for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
                    assert hub.fetch_file(REPOSITORY, REVISION, name, folder, "answer"), f"the hub has no {name}"
                _convert(folder, folder / path.name)
                (folder / path.name).rename(path)
    return path


def _convert(folder, target):
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    _add_vocabulary(writer, folder)
    _add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_vocabulary(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if each in control else gguf.TokenType.NORMAL for each in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def _add_weights(writer, folder, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in sorted(deserialize((folder / "model.safetensors").read_bytes())):
        # A bfloat16 is the upper half of a float32.
        values = (np.frombuffer(stored["data"], np.uint16).astype(np.uint32) << 16).view(np.float32)
        if ".q_proj." in name or ".k_proj." in name:  # llama.cpp rotates neighbouring rows, not a head's two halves.
            values = values.reshape(-1, 2, head_size // 2, config["hidden_size"]).swapaxes(1, 2)
        values = values.reshape(stored["shape"])
        kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), gguf.quantize(values, kind), raw_dtype=kind)


def find_llama_server():
    return shutil.which("llama-server", path=os.pathsep.join([str(TOOLS), os.environ.get("PATH", "")]))


@contextmanager
def llama_server(model, context, log):
    """Gives the endpoint's address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # One thread, since llama.cpp's threads spin while they wait for each other on a busy machine.
    options = f"--host 127.0.0.1 --port {port} --ctx-size {context} --parallel 1 --threads 1 --offline --no-webui"
    command = [find_llama_server(), "--model", model, *options.split()]
    with open(log, "wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            while not _is_healthy(port):
                assert process.poll() is None, Path(log).read_text()
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_healthy(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        with suppress(OSError):
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        return False
    finally:
        connection.close()
