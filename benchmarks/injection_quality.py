"""How often a prompt is given what answers it, and how often an unrelated prompt is given anything.

usage: injection_quality.py DATA [--vectors FOLDER] [--keyword] [--verbose]

DATA holds the locomo, scifact and transcripts folders. Every prompt is a new session's. The prompts of
unrelated_prompts.txt and coding_prompts.json are model-written and model-labelled.
"""

import argparse
import json
import re
import tempfile
import uuid
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

from _cached_embedder import CachedEmbedder
from bethink import Config, Engine
from bethink.eval.sets import read_judged_sets
from bethink.models import load_embedder
from bethink.workspace.folder import model_cache

HERE = Path(__file__).parent
UNRELATED = (HERE / "unrelated_prompts.txt").read_text(encoding="utf-8").splitlines()
ON_SUBJECT = json.loads((HERE / "coding_prompts.json").read_text(encoding="utf-8"))["on_subject"]
CLAIMS = 60
PATIENCE = 60  # seconds; this measures what is chosen, not how soon


class Tally:
    def __init__(self, verbose):
        self._verbose = verbose
        self._outcomes = defaultdict(list)
        self._stages = defaultdict(Counter)

    def unrelated(self, engine, sort, prompts, project=None):
        for prompt in prompts:
            given = inject(engine, prompt, project)
            self._note(f"{sort} given anything", prompt, given, bool(given.results), wanted=False)

    def related(self, sort, prompt, given, is_answered):
        self._note(f"{sort} given an answering turn", prompt, given, is_answered, wanted=True)

    def _note(self, what, prompt, given, outcome, wanted):
        self._outcomes[what].append(outcome)
        self._stages[what].update([given.engine] * outcome)
        if self._verbose and outcome != wanted:
            print(f"  {what}? {outcome}: {prompt}", [(hit.confidence, hit.content[:60]) for hit in given.results[:2]])

    def report(self):
        for what, outcomes in self._outcomes.items():
            print(f"{what}: {sum(outcomes) / len(outcomes):.1%} of {len(outcomes)} {dict(self._stages[what])}")


def inject(engine, prompt, project=None):
    return engine.session(str(uuid.uuid4())).inject(prompt, project, seconds=PATIENCE)


@contextmanager
def workspace_of(paths, args):
    config = Config.from_dict({"embedder": {"model": "none"}} if args.keyword else {})
    embedder = load_embedder(config.embedder, model_cache())
    if embedder and args.vectors:
        embedder = CachedEmbedder(embedder, args.vectors)
    with tempfile.TemporaryDirectory() as folder, Engine.open(folder, config=config, embedder=embedder) as engine:
        engine.add(paths)
        yield engine


def locomo(args, tally, claims):
    for judged in read_judged_sets(args.data / "locomo"):
        with workspace_of(judged.folder / "sessions.jsonl", args) as engine:
            for question in judged.questions:
                given = inject(engine, question.text)
                is_answered = any(hit.provenance.ref in question.grades for hit in given.results)
                tally.related("locomo: questions", question.text, given, is_answered)
            tally.unrelated(engine, "locomo: requests and small talk", UNRELATED)
            tally.unrelated(engine, "locomo: scifact claims", claims)


def coding(args, tally, claims):
    with workspace_of([args.data / "transcripts" / name for name in ("claude-code", "codex")], args) as engine:
        for project, prompts in ON_SUBJECT.items():
            for prompt, pattern in prompts.items():
                given = inject(engine, prompt, project)
                is_answered = any(re.search(pattern, hit.content, re.IGNORECASE) for hit in given.results)
                tally.related("coding: prompts on the project's subject", prompt, given, is_answered)
            others = [prompt for other, prompts in ON_SUBJECT.items() if other != project for prompt in prompts]
            tally.unrelated(engine, "coding: prompts on another project's subject", others, project)
            tally.unrelated(engine, "coding: requests and small talk", UNRELATED, project)
            tally.unrelated(engine, "coding: scifact claims", claims, project)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--vectors", type=Path, help="a folder that keeps vectors for the next run")
    parser.add_argument("--keyword", action="store_true", help="without an embedder")
    parser.add_argument("--verbose", action="store_true", help="print each prompt that fared badly")
    args = parser.parse_args()
    claims = [question.text for question in read_judged_sets(args.data / "scifact")[0].questions[:CLAIMS]]
    tally = Tally(args.verbose)
    coding(args, tally, claims)
    locomo(args, tally, claims)
    tally.report()


if __name__ == "__main__":
    main()
