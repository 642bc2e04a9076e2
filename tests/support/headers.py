"""What the installed OpenCL headers declare."""

import re
import subprocess
from collections import namedtuple

from support.build import cache_value

Function = namedtuple("Function", "name returns first_type")

_SOURCE = """
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <CL/cl_egl.h>
#include <CL/cl_gl.h>
"""


def declared_functions():
    """The core, GL and EGL functions, less vendors' additions, which no loader exports."""
    command = [cache_value("CMAKE_C_COMPILER"), "-E", "-P", "-x", "c", "-"]
    text = subprocess.run(command, input=_SOURCE, capture_output=True, text=True, check=True).stdout
    text = re.sub(r"__attribute__\s*\(\(\w+\)\)", "", text)
    found = re.findall(r"extern\s+(\w+\s*\*?)\s*(cl[A-Z]\w+)\s*\(\s*(?:const\s+)?(\w+ ?\*?)", text)
    functions = [Function(name, returns.strip(), first.strip()) for returns, name, first in found]
    assert len(functions) == len(re.findall(r"\bcl[A-Z]\w+\s*\(", text)) >= 129
    return [function for function in functions if not function.name.endswith("INTEL")]
