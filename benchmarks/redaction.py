"""What redaction catches, and how much harmless text it damages.

usage: redaction.py [--peer FILE] [--show] PATH...

Each PATH is a folder or a file of text that holds no credentials: logs (also in a .tar.xz), JSON lines or source code.
`--peer` measures the `redact` of another Python file instead. `--show` prints every miss and every cut.
All values are made up, anew for each place, from a fixed seed.
"""

import argparse
import json
import random
import re
import runpy
import string
import tarfile
import time
import tomllib
import warnings
from pathlib import Path

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from bethink.core import redaction
from bethink.core.redaction.public import RULE_FILE

PLACES = json.loads(Path(__file__).with_name("credential_places.json").read_text(encoding="utf-8"))
SENTENCES = ("{}", "I tried {}, and it failed.", "(use {})", '{{"text": "first\\n{}\\nlast"}}')
DRAWS = 5
LETTERS = string.ascii_letters + string.digits


def made_up(chance):
    """A value of each style."""
    word = "".join(chance.choices("bdklmnprst", k=1)[0] + chance.choice("aeiou") for _ in range(4))
    return {
        "key": ["".join(chance.choices(LETTERS, k=32)), "".join(chance.choices("0123456789abcdef", k=32))],
        "password": ["".join(chance.choices(LETTERS, k=14)) + "7", f"{word.title()}{chance.randrange(10, 99)}!"],
    }


def in_places(places):
    chance = random.Random(1)
    for place in places:
        style = "key" if "{key}" in place else "password"
        for value in (value for _ in range(DRAWS) for value in made_up(chance)[style]):
            yield place.replace(f"{{{style}}}", value), value


def of_public_rules():
    """A string drawn from each rule that needs no name beside its token, in several sentences."""
    for rule in tomllib.loads(RULE_FILE.read_text(encoding="utf-8"))["rules"]:
        if "path" in rule or "{0,50}?" in rule["regex"] or rule["id"].startswith(("curl", "private")):
            continue
        if token := drawn_from(rule["regex"]):
            yield from ((sentence.format(token), token[-12:]) for sentence in SENTENCES)


def drawn_from(pattern):
    """The longest of a few draws, or None if Python does not read the pattern."""
    found = []
    pattern = pattern.replace(r"""(?:[\x60'"\s;]|\\[nr]|$)""", "").replace("(?i)", "")
    try:
        with warnings.catch_warnings(action="error"):
            compiled = re.compile(pattern, re.ASCII)
    except (re.error, FutureWarning):
        return None

    @settings(max_examples=6, derandomize=True, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(st.from_regex(compiled, fullmatch=True, alphabet=string.printable[:94]))
    def draw(token):
        found.append(token)

    draw()
    return max(found, key=lambda token: len(set(token)))


def texts_in(path):
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file.name.endswith(".tar.xz"):
            with tarfile.open(file) as archive:
                for member in filter(tarfile.TarInfo.isfile, archive):
                    yield from texts_of(member.name, archive.extractfile(member).read())
        elif file.suffix in (".jsonl", ".py") and not {"site-packages", "test"} & set(file.relative_to(path).parts):
            yield from texts_of(file.name, file.read_bytes())


def texts_of(name, data):
    text = data.decode(errors="replace")
    if not name.endswith(".jsonl"):
        yield text
        return
    for line in text.split("\n"):
        try:
            yield from strings_in(json.loads(line))
        except ValueError:
            continue


def strings_in(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)
    elif isinstance(value, str):
        yield value


def report_catches(name, samples, redact, show):
    samples = list(samples)
    missed = [text for text, value in samples if value in redact(text)]
    print(f"{name}: caught {len(samples) - len(missed)} of {len(samples)}")
    for text in missed[::DRAWS] if show else ():
        print(f"    {text[:150]!r}")


def report_damage(name, texts, redact, show):
    texts = list(dict.fromkeys(texts))
    start = time.process_time()
    results = [redact(text) for text in texts]
    seconds, size = time.process_time() - start, sum(map(len, texts)) / 1e6
    lines = {line for text in texts for line in text.split("\n")}
    cut = {line for text in results for line in text.split("\n")} - lines
    print(f"{name}: cut {len(cut)} of {len(lines):,} distinct lines; {size:.1f} M characters in {seconds:.2f} s")
    for line in sorted(cut) if show else ():
        at = line.find(redaction.REDACTED)
        print(f"    {line[max(0, at - 60) : at + 40].strip()!r}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--show", action="store_true")
    args = parser.parse_args()
    redact = runpy.run_path(args.peer)["redact"] if args.peer else redaction.redact
    report_catches("tokens drawn from the public rules", of_public_rules(), redact, args.show)
    for name, places in PLACES["secret"].items():
        report_catches(f"places, {name}", in_places(places), redact, args.show)
    for name, sentences in PLACES["harmless"].items():
        report_damage(f"sentences about secrets, {name}", sentences, redact, args.show)
    for path in args.paths:
        report_damage(path.name, texts_in(path), redact, args.show)


if __name__ == "__main__":
    main()
