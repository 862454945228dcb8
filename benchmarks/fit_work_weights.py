"""Fits the weights that rank an agent's work, and says how they do on questions that were left out of the fit.

usage: fit_work_weights.py SET [--vectors DIR] [--write]

SET is a coding set, as for `bethink eval`.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np

from _cached_embedder import CachedEmbedder
from _regression import softmax_regression
from _workspaces import question_of
from bethink import Engine, Sensitivity
from bethink.config import EmbedderConfig, RecallConfig
from bethink.eval.coding_sets import read_coding_set
from bethink.eval.matching import gives
from bethink.models import load_embedder
from bethink.recall import weights as shipped
from bethink.recall.confidence import total
from bethink.recall.ranking import gather
from bethink.recall.signals import signals_of
from bethink.recall.subject import subject_of
from bethink.workspace.folder import model_cache
from fit_weights import CHOSEN, write_weights

SIGNALS = [
    *("closest_words", "meaning", "opening", "length", "speaker", "owner", "commit", "report", "call", "output"),
    *("conclusion", "exchange", "episode", "latest"),
]
# No question of the set names a time, and few quote an error.
CHOSEN_FOR_WORK = {"date": shipped.TURNS["date"], "fix": 1.0} | CHOSEN
FOLDS = 5
RIDGE = 0.01  # A hundred questions are few for this many weights.


def samples_of(engine, questions, embedder):
    """For each question, its candidates' signals and which of them hold an answer."""
    with engine._search_parts()[0].view(Sensitivity.SECRET) as view:
        for question in questions:
            asked = question_of(question.text, embedder)
            for evidence in gather(asked, subject_of(asked, view), view, RecallConfig())[1]:
                if evidence.pool.sort == "work":
                    kept = evidence.pool.may_be_hit
                    rows = evidence.pool.rows[kept].tolist()
                    texts = view.texts(rows)
                    signals = {name: values[kept] for name, values in signals_of(evidence).items()}
                    yield signals, np.array([gives(question.answers, texts[row]) for row in rows])


def fit(samples):
    answered = [(signals, relevant) for signals, relevant in samples if relevant.any()]
    tables = [np.stack([signals[name] for name in SIGNALS], axis=1) for signals, _ in answered]
    fitted = softmax_regression(tables, [relevant / relevant.sum() for _, relevant in answered], RIDGE)
    return dict(zip(SIGNALS, fitted.round(2).tolist(), strict=True)) | CHOSEN_FOR_WORK


def answered_within(samples, weights):
    orders = [relevant[np.argsort(-total(signals, weights))] for signals, relevant in samples]
    return [[order[:count].any() for count in (1, 6, len(order))] for order in orders]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--vectors", type=Path, default=".cache/vectors", help="keeps vectors between runs")
    parser.add_argument("--write", action="store_true", help="put the weights in bethink/recall/weights.py")
    arguments = parser.parse_args()
    embedder = CachedEmbedder(load_embedder(EmbedderConfig(), model_cache()), arguments.vectors)
    with tempfile.TemporaryDirectory() as scratch, Engine.open(Path(scratch, "workspace"), embedder=embedder) as engine:
        coding = read_coding_set(arguments.set, Path(scratch))
        engine.add(coding.logs[0].path.parent)
        samples = list(samples_of(engine, [each for each in coding.questions if each.answers], embedder))
    fitted, left_out = fit(samples), []
    for fold in range(FOLDS):
        others = [sample for at, sample in enumerate(samples) if at % FOLDS != fold]
        left_out += answered_within(samples[fold::FOLDS], fit(others))
    for name, outcomes in (("fitted", answered_within(samples, fitted)), ("left out", left_out)):
        first, six, anywhere = np.mean(outcomes, axis=0)
        print(f"{name}: an answer comes first {first:.2f}, in the first six {six:.2f}, at all {anywhere:.2f}")
    print(json.dumps(fitted, indent=2))
    if arguments.write:
        write_weights({"WORK": fitted})


if __name__ == "__main__":
    main()
