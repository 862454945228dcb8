"""Fits the ranking and confidence weights, and says how they do on data that was left out of the fit.

usage: fit_weights.py CONVERSATIONS DOCUMENTS [DOCUMENTS ...] [--vectors DIR] [--write]

CONVERSATIONS is a folder of conversation sets, and each DOCUMENTS a BEIR folder, as for `bethink eval`.
"""

import argparse
import json
import os
import random
import re
import tempfile
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from _cached_embedder import CachedEmbedder
from _regression import logistic_regression, sigmoid, softmax_regression
from _workspaces import PROMPTS, Workspace, small_corpus, turns_of
from bethink.config import EmbedderConfig
from bethink.eval.sets import JudgedQuestion, read_judged_sets
from bethink.evaluation import ndcg_at_k, recall_at_k
from bethink.models import load_embedder
from bethink.recall import weights as shipped
from bethink.recall.confidence import total

# Signals in one string share a weight. Document sets judge whole files, so a free fit could not tell a passage from
# its neighbour, and would not learn to cite the right one.
TURN_SIGNALS = [
    "nearby_words",
    "closest_words",
    "meaning",
    "nearby_meaning",
    "reply",
    "speaker",
    "date",
    "length",
    "tells_when",
]
DOCUMENT_SIGNALS = ["words nearby_words", "meaning nearby_meaning like_the_best"]
WORD_GROUNDS = ["base", "turn", "workspace_size", "coverage", "rare_words", "date", "behind"]
VECTOR_GROUNDS = [*WORD_GROUNDS, "similarity"]
# The judged sets ask in sentences, and have no dated documents. These serve look-ups, and cost the sets little.
CHOSEN = {"all_words": 3.0, "identifier": 12.0}
DOCUMENT_DATE = 1.0

HITS = 5  # as many as a prompt is given
SMALL_SIZES = (3, 3, 3, 3, 3, 3, 3, 3, 12, 12, 40)
MOST_FALSE_ALARMS = 0.05  # of unrelated prompts put to a conversation, with vectors or without


class Case(NamedTuple):
    """Questions put to one workspace."""

    source: str  # the set that the workspace was made of; sets are left out of the fit one at a time
    workspace: str  # conversation, documents, or a few notes
    asked: str  # answerable; unanswerable, though on a like subject; or unrelated
    vectors: bool
    samples: list


def cases_of(judged, others, embedder, scratch):
    generator = random.Random(judged.folder.name)
    alike = [each for each in others if each.is_conversation and judged.is_conversation]
    strangers = [each for each in others if each not in alike]
    strange = [question.text for each in strangers for question in each.questions]
    strange += [text for each in strangers if not each.is_conversation for _, text in islice(each.documents(), 40)]

    def cases(name, corpus, questions, count):
        workspace = Workspace(tempfile.mkdtemp(dir=scratch), corpus, embedder)
        unrelated = generator.sample(PROMPTS, min(count, len(PROMPTS))) + generator.sample(strange, count // 2)
        groups = {"answerable": questions, "unrelated": [JudgedQuestion(text, {}) for text in unrelated]}
        if corpus.ids_by_file and name == "a few notes":
            rest = [q for q in judged.questions if q.grades.keys().isdisjoint(corpus.ids_by_file.values())]
            groups["unanswerable"] = generator.sample(rest, min(len(rest), len(questions)))
        elif alike:
            groups["unanswerable"] = about_the_wrong_people(judged, generator.choice(alike))
        for asked, group in groups.items():
            for vectors in (True, False):
                yield Case(judged.folder.name, name, asked, vectors, workspace.samples(group, vectors=vectors))

    whole = judged.lay_out(Path(tempfile.mkdtemp(dir=scratch)))
    yield from cases("conversation" if judged.is_conversation else "documents", whole, judged.questions, len(PROMPTS))
    for size in SMALL_SIZES:
        yield from cases("a few notes", *small_corpus(judged, size, Path(tempfile.mkdtemp(dir=scratch)), generator), 16)


def about_the_wrong_people(judged, other):
    """Another conversation's questions, with this one's names in them."""
    theirs, ours = (sorted({turn["speaker"] for turn in turns_of(each)}) for each in (other, judged))
    texts = [question.text for question in other.questions[::3]]
    for old, new in zip(theirs, ours, strict=False):
        texts = [text.replace(old, new) for text in texts]
    return [JudgedQuestion(text, {}) for text in texts]


def select(cases, **wanted):
    return [case for case in cases if all(getattr(case, name) == value for name, value in wanted.items())]


def fit_ranking(cases, names):
    tables, targets = [], []
    for sample in (sample for case in cases for sample in case.samples if sample and sample.relevant.any()):
        tables.append(np.stack([sum(sample.signals[part] for part in name.split()) for name in names], axis=1))
        targets.append(sample.relevant / max(sample.relevant.sum(), len(sample.question.grades)))
    fitted = zip(names, softmax_regression(tables, targets), strict=True)
    return {part: round(float(weight), 2) for name, weight in fitted for part in name.split()} | CHOSEN


def held_out_ranking(cases, names, metric):
    figures = {}
    for case in cases:
        weights = fit_ranking([other for other in cases if other is not case] or cases, names)
        orders = (np.argsort(-total(sample.signals, weights))[:30] for sample in case.samples)
        rankings = (
            (list(dict.fromkeys(s.ids[order])), s.question.grades)
            for s, order in zip(case.samples, orders, strict=True)
        )
        figures[case.source] = [metric(*ranking) for ranking in rankings]
    each = ", ".join(f"{source} {np.mean(values):.3f}" for source, values in figures.items())
    return f"{np.mean(np.concatenate(list(figures.values()))):.3f} ({each})"


def top_hits(sample, ranking):
    """The grounds for confidence of the first hits, and which of those are relevant."""
    score = total(sample.signals, ranking["TURNS" if sample.grounds["turn"][0] else "DOCUMENTS"])
    top = np.argsort(-score)[:HITS]
    return {name: each[top] for name, each in sample.grounds.items()} | {
        "behind": score.max() - score[top]
    }, sample.relevant[top]


def fit_confidence(cases, ranking, names):
    """Each kind of workspace counts alike, and so does each kind of question put to it."""
    rows, labels, importance = [], [], []
    for case in cases:
        peers = sum(len(each.samples) for each in select(cases, workspace=case.workspace, asked=case.asked))
        for grounds, relevant in (top_hits(sample, ranking) for sample in case.samples if sample):
            rows.append(np.stack([grounds[name] for name in names], axis=1))
            labels.append(relevant)
            importance.append(np.full(len(relevant), (0.25 if case.asked == "unanswerable" else 1) / peers))
    fitted = logistic_regression(*map(np.concatenate, (rows, labels, importance)))
    return {name: round(float(weight), 2) for name, weight in zip(names, fitted, strict=True)}


def held_out_confidence(cases, ranking, names):
    """For each kind of workspace and question: every question's confidences, and which hits are relevant."""
    results = {}
    for source in dict.fromkeys(case.source for case in cases):
        weights = fit_confidence([case for case in cases if case.source != source], ranking, names)
        for case in select(cases, source=source):
            for sample in case.samples:
                grounds, relevant = top_hits(sample, ranking) if sample else (None, np.zeros(0, bool))
                confidences = sigmoid(total(grounds, weights)) if sample else np.zeros(0)
                results.setdefault((case.workspace, case.asked), []).append((confidences, relevant))
    return results


def report_confidence(results, threshold):
    for (workspace, asked), rows in sorted(results.items()):
        shown = np.mean([(confidences >= threshold).any() for confidences, _ in rows])
        answered = np.mean([(relevant & (confidences >= threshold)).any() for confidences, relevant in rows])
        print(
            f"  {workspace}, {len(rows)} {asked}: {shown:.1%} get a hit"
            + f", {answered:.1%} an answer" * (asked == "answerable")
        )
    confidences, relevant = map(np.concatenate, zip(*(row for rows in results.values() for row in rows), strict=True))
    bins = [(confidences * 5).astype(int).clip(max=4) == fifth for fifth in range(5)]
    pairs = (f"{confidences[each].mean():.2f} -> {relevant[each].mean():.2f}" for each in bins if each.any())
    print("  confidence -> share relevant:", ", ".join(pairs))


def fit(cases):
    fitted = {}
    for name, workspace, signals, label, metric in (
        ("TURNS", "conversation", TURN_SIGNALS, "recall@10", lambda ids, grades: recall_at_k(ids, grades, 10)),
        (
            "DOCUMENTS",
            "documents",
            DOCUMENT_SIGNALS,
            "nDCG@10",
            lambda ids, grades: ndcg_at_k(ids, grades, 10, gain="linear"),
        ),
    ):
        chosen = select(cases, workspace=workspace, asked="answerable", vectors=True)
        print(f"{name}, each set left out: {label} {held_out_ranking(chosen, signals, metric)}")
        fitted[name] = fit_ranking(chosen, signals)
    fitted["DOCUMENTS"]["date"] = DOCUMENT_DATE

    models = {
        "CONFIDENCE": (select(cases, vectors=True), VECTOR_GROUNDS),
        "CONFIDENCE_BY_WORDS": (select(cases, vectors=False), WORD_GROUNDS),
    }
    held_out = {name: held_out_confidence(chosen, fitted, grounds) for name, (chosen, grounds) in models.items()}
    unrelated = [results["conversation", "unrelated"] for results in held_out.values()]
    limits = [np.quantile([each.max(initial=0) for each, _ in rows], 1 - MOST_FALSE_ALARMS) for rows in unrelated]
    threshold = round(float(max(limits)) + 0.005, 2)
    for name, (chosen, grounds) in models.items():
        for least in dict.fromkeys([shipped.WORTH_SHOWING, threshold]):
            print(f"{name}, each set left out, hits at {least} or more among the first {HITS}:")
            report_confidence(held_out[name], least)
        fitted[name] = fit_confidence(chosen, fitted, grounds)
    return fitted | {"WORTH_SHOWING": threshold}


def write_weights(fitted):
    """Replace the values, and leave the comments."""
    path = Path(shipped.__file__)
    text = path.read_text(encoding="utf-8")
    for name, value in fitted.items():
        spelt = json.dumps(value, indent=4).replace("\n}", ",\n}")
        text = re.sub(rf"^{name} = (\{{[^}}]*\}}|.*)", f"{name} = {spelt}", text, flags=re.MULTILINE)
    path.write_text(text, encoding="utf-8")


def collect(paths, embedder):
    sets = [judged for path in paths for judged in read_judged_sets(path)]
    with tempfile.TemporaryDirectory() as scratch:
        return [
            case
            for judged in sets
            for case in cases_of(judged, [s for s in sets if s is not judged], embedder, scratch)
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--vectors", type=Path, default=".cache/vectors", help="keeps vectors between runs")
    parser.add_argument("--model-cache", type=Path, default=os.environ.get("BETHINK_MODEL_CACHE", ".cache/models"))
    parser.add_argument("--write", action="store_true", help="put the weights in bethink/recall/weights.py")
    arguments = parser.parse_args()
    embedder = CachedEmbedder(load_embedder(EmbedderConfig(), arguments.model_cache), arguments.vectors)
    fitted = fit(collect(arguments.sets, embedder))
    print(json.dumps(fitted, indent=2))
    if arguments.write:
        write_weights(fitted)


if __name__ == "__main__":
    main()
