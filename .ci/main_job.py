"""What a new user does first, with an installed bethink. The argument is the package's folder in the checkout."""

import importlib
import json
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import bethink


def run(*words):
    return json.loads(subprocess.check_output(["bethink", *words, "--json"]))


source, installed = Path(sys.argv[1]), Path(bethink.__file__).parent
assert installed.is_relative_to(sys.prefix), installed
not_shipped = (".pyc", ".so", ".pyx", ".pxi", ".h")
shipped = [path for path in source.rglob("*") if path.is_file() and path.suffix not in not_shipped]
missing = [path for path in shipped if not (installed / path.relative_to(source)).exists()]
assert not missing, missing

assert importlib.import_module("bethink.store.scans.compiled").INSTRUCTIONS
assert run("add", "examples/notes")["added"]
found = run("recall", "why did we stop using Kafka?")
assert found["method"] == "hybrid" and found["results"][0]["provenance"]["path"].endswith("queues.md"), found
assert run("status")["kernel"] == "compiled"

run("setup", "openclaw")
plugin = {path.name for path in (Path.home() / ".openclaw/extensions/bethink").iterdir()}
assert plugin >= {"openclaw.plugin.json", *(path.name for path in source.glob("harnesses/openclaw/plugin/*"))}, plugin
assert plugin >= {path.name for path in source.glob("harnesses/plugins/*.js")}, plugin

with subprocess.Popen(["bethink", "serve"], stdout=subprocess.DEVNULL) as daemon:
    try:
        address = Path("workspace/daemon/address.json")
        while not address.exists():
            assert daemon.poll() is None
            time.sleep(0.1)
        url = "http://{host}:{port}".format_map(json.loads(address.read_text()))
        page = next(source.rglob("index.html")).parent
        for path in filter(Path.is_file, page.rglob("*")):
            served = urllib.request.urlopen(f"{url}/page/{path.relative_to(page).as_posix()}", timeout=60)
            assert served.read() == path.read_bytes(), path
        assert "/api/memory/recall" in json.load(urllib.request.urlopen(f"{url}/openapi.json", timeout=60))["paths"]
    finally:
        daemon.terminate()
print("The wheel does the main job.")
