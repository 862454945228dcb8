"""What it costs a conversation and a document set to share one workspace.

usage: mixed_workspace.py CONVERSATIONS DOCUMENTS [--vectors DIR]

Each conversation joins the documents in turn. The document questions are shared out among those workspaces.
"""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import fmean

from _cached_embedder import CachedEmbedder
from bethink import Engine
from bethink.config import EmbedderConfig
from bethink.eval.sets import read_judged_sets
from bethink.evaluation import ndcg_at_k, recall_at_k
from bethink.models import load_embedder


def ranking(engine, corpus, question, limit):
    return list(dict.fromkeys(map(corpus.id_of, engine.recall(question.text, limit).primary)))


def recalls(engine, corpus, questions):
    return [recall_at_k(ranking(engine, corpus, each, 10), each.grades, 10) for each in questions]


def ndcgs(engine, corpus, questions):
    return [ndcg_at_k(ranking(engine, corpus, each, 30), each.grades, 10, gain="linear") for each in questions]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("conversations", type=Path)
    parser.add_argument("documents", type=Path)
    parser.add_argument("--vectors", type=Path, default=".cache/vectors", help="keeps vectors between runs")
    parser.add_argument("--model-cache", type=Path, default=os.environ.get("BETHINK_MODEL_CACHE", ".cache/models"))
    arguments = parser.parse_args()
    embedder = CachedEmbedder(load_embedder(EmbedderConfig(), arguments.model_cache), arguments.vectors)
    conversations, (documents,) = read_judged_sets(arguments.conversations), read_judged_sets(arguments.documents)

    with tempfile.TemporaryDirectory() as scratch, Engine.open(Path(scratch, "mixed"), embedder=embedder) as mixed:
        files = documents.lay_out(Path(scratch, "documents"))
        mixed.add(files.path)
        documents_alone = ndcgs(mixed, files, documents.questions)
        documents_mixed, turns_alone, turns_mixed = [], [], []
        for number, conversation in enumerate(conversations):
            log = conversation.lay_out(Path(scratch))
            with Engine.open(Path(scratch, str(number)), embedder=embedder) as alone:
                alone.add(log.path)
                turns_alone += recalls(alone, log, conversation.questions)
            mixed.add(log.path, name="conversation")
            turns_mixed += recalls(mixed, log, conversation.questions)
            documents_mixed += ndcgs(mixed, files, documents.questions[number :: len(conversations)])
            mixed.remove("conversation")
    print(f"conversations, recall@10: {fmean(turns_alone):.3f} alone, {fmean(turns_mixed):.3f} mixed")
    print(f"documents, nDCG@10: {fmean(documents_alone):.3f} alone, {fmean(documents_mixed):.3f} mixed")


if __name__ == "__main__":
    main()
