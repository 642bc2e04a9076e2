#!/usr/bin/env python3
"""Stands in for clprof-replayer, and passes requests to the real one that REPLAYER names. The
device is NVIDIA's if IS_NVIDIA is set. An instrumented kernel crashes unless its warps are kept in
step, and always if IS_BROKEN is set. Each try adds a line to the file that TRIES names."""

import os
import signal

from channel import receive, send, start, to_parent

clprof = to_parent()
_, real = start(os.environ["REPLAYER"])
while request := receive(clprof):
    if request["action"] == "record":
        is_in_step = request.pop("syncs_warps", False)  # only NVIDIA's compiler could build that
        with open(os.environ["TRIES"], "a") as tries:
            print("in_step" if is_in_step else "plain", file=tries)
        if not is_in_step or "IS_BROKEN" in os.environ:
            os.kill(os.getpid(), signal.SIGKILL)
    send(real, request)
    answer = receive(real)
    if request["action"] == "open":
        answer["has_cuda"] = "IS_NVIDIA" in os.environ
    send(clprof, answer)
