"""Embeds a BEIR set with bethink's embedder, and with the same model in padded float32 batches of 32.

usage: embedding_speed.py SET [--model-cache DIR]

The two take turns on slices of the corpus, so that a busy machine slows both. Each uses every core.
"""

import argparse
import json
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Padding, Tokenizer, Truncation

from bethink.config import EmbedderConfig
from bethink.eval.sets import read_judged_sets
from bethink.evaluation import ndcg_at_k
from bethink.models import hub, load_embedder
from bethink.models.graph import BertGraph
from bethink.models.runtime import open_session
from bethink.models.sources import source_of

BATCH = 32
SLICE = 8 * BATCH


class PaddedFloat32:
    """As sentence-transformers does it: texts sorted by length, padded within a batch, and cut at the window."""

    def __init__(self, folder):
        hub.download(source_of("embedder", EmbedderConfig()), folder)
        config = json.loads((folder / "config.json").read_text())
        BertGraph(load_file(folder / "model.safetensors"), config, quantized=False).save(folder / "float32.onnx")
        self._session = open_session(folder / "float32.onnx", threads=os.cpu_count())
        tokenizer = Tokenizer.from_file(folder / "tokenizer.json")
        window = json.loads((folder / "sentence_bert_config.json").read_text())["max_seq_length"]
        tokenizer.padding, tokenizer.truncation = Padding(), Truncation(max_length=window)
        self._tokenizer = tokenizer.compile()

    def embed_passages(self, texts):
        order = np.argsort([len(text) for text in texts])
        batches = [self._batch([texts[i] for i in order[at : at + BATCH]]) for at in range(0, len(texts), BATCH)]
        return np.concatenate(batches)[np.argsort(order)]

    def _batch(self, texts):
        encodings = self._tokenizer.encode_batch(texts)
        ids = np.array([encoding.ids for encoding in encodings], np.int32)
        mask = np.array([encoding.attention_mask for encoding in encodings], np.int32)
        states = self._session.run(None, {"input_ids": ids, "token_type_ids": ids * 0, "attention_mask": mask})[0]
        sums = np.einsum("btd,bt->bd", states, mask.astype(np.float32))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--model-cache", type=Path, default=os.environ.get("BETHINK_MODEL_CACHE", ".cache/models"))
    arguments = parser.parse_args()
    judged = read_judged_sets(arguments.set)[0]
    names, texts = zip(*judged.documents(), strict=True)

    with tempfile.TemporaryDirectory() as scratch:
        ours = load_embedder(EmbedderConfig(), arguments.model_cache)
        ours.prepare()
        embedders = {"bethink": ours, "padded float32": PaddedFloat32(Path(scratch))}
        seconds, vectors = dict.fromkeys(embedders, 0.0), {name: [] for name in embedders}
        for at in range(0, len(texts), SLICE):
            for name, embedder in embedders.items():
                start = time.perf_counter()
                vectors[name].append(embedder.embed_passages(texts[at : at + SLICE]))
                seconds[name] += time.perf_counter() - start
        for name, embedder in embedders.items():
            cosines = embedder.embed_passages([q.text for q in judged.questions]) @ np.concatenate(vectors[name]).T
            rankings = [[names[i] for i in np.argsort(-row)[:10]] for row in cosines]
            pairs = zip(rankings, judged.questions, strict=True)
            ndcg = np.mean([ndcg_at_k(ranked, question.grades, 10, gain="linear") for ranked, question in pairs])
            print(f"{name}: {len(texts) / seconds[name]:.1f} documents a second, nDCG@10 {ndcg:.3f}")
    print(f"bethink is {seconds['padded float32'] / seconds['bethink']:.2f} times as fast")


if __name__ == "__main__":
    main()
