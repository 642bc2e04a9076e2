#!/usr/bin/env python3
"""Stands in for clprof-measurer, with the answers in the gzipped JSON file that ANSWERS names.
An answer of "crash" does that. If MEASURER names the real program, this asks it and writes the
file. With the argument "open", it only has the real program carry out the plan in that file,
and prints the value of each counter that further arguments name."""

import gzip
import json
import os
import signal
import sys
from pathlib import Path

from channel import receive, send, start, to_parent

PATH = Path(os.environ["ANSWERS"])


def serve(answers):
    clprof = to_parent()
    real = start(os.environ["MEASURER"])[1] if "MEASURER" in os.environ else None
    while request := receive(clprof):
        action = request["action"]
        if real:
            send(real, request)
            answers[action] = receive(real) or "crash"
            PATH.write_bytes(gzip.compress(json.dumps(answers).encode()))
        if answers[action] == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        send(clprof, answers[action])


def open_only(answers, *counters):
    process, real = start(os.environ["MEASURER"])
    with real:
        send(real, {"action": "open", "plan": answers["plan"], "tolerance": 0.0, "least_runs": 3})
        assert "duration_ns" in receive(real)
        for name in counters:
            send(real, {"action": "count_kernel", "names": [[name]]})
            print(receive(real)[name])
    process.wait()


(open_only if sys.argv[1:2] == ["open"] else serve)(
    json.loads(gzip.decompress(PATH.read_bytes())) if PATH.exists() else {}, *sys.argv[2:]
)
