"""The committed trace in format version 1, and what it holds."""

import gzip

from support.build import SOURCE

CALLS, LAUNCHES, KERNEL_NS = 99, 20, 29_501_305


def released_trace(folder):
    path = folder / "1.clprof"
    path.write_bytes(gzip.decompress((SOURCE / "tests/data/formats/1.clprof.gz").read_bytes()))
    return path
