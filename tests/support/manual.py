"""clprof's commands and options, as its source and its help give them."""

import re
import shutil

import pytest

from support.build import SOURCE, clprof

COMMANDS = re.findall(r"^COMMAND\((\w+)", (SOURCE / "collector/cli/commands.def").read_text(), re.M)


def options_of(command):
    return re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", clprof(command, "--help").stdout, re.M)


def require(*tools):
    """Skips the test unless these programs are installed."""
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
