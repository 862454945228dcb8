"""How soon `bethink mcp` answers a client's first requests, beside `python -c pass` in the same run.

usage: mcp_start.py [--python PATH] [--runs N]

The times are the processor time of the server's main thread, which a busy machine disturbs least. Linux only.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

GREETING = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
REQUESTS = {"initialize": GREETING, "tools/list": {}, "ping": {}}  # The last waits for the SDK.


def milliseconds_used(process):
    return int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e6


def start(*command):
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def one_run(python, workspace):
    with start(python, "-c", "pass") as bare:
        bare.stdout.read()
        times = {"python -c pass": milliseconds_used(bare)}
    with start(python, "-P", "-m", "bethink", "--workspace", workspace, "mcp") as server:
        for method, params in REQUESTS.items():
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            assert "result" in json.loads(server.stdout.readline())
            times[method] = milliseconds_used(server)
            if method == "initialize":
                print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin, flush=True)
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="of another installation")
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as workspace:
        runs = [one_run(args.python, workspace) for _ in range(args.runs)]
    medians = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    for name, median in medians.items():
        print(f"{name:15} {median:6.0f} ms  {median / medians['python -c pass']:5.1f} times")


if __name__ == "__main__":
    main()
