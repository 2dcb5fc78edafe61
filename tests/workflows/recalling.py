"""Runs the real program, and tells whether it answered from a saved run."""

import subprocess
import sys
import time
from typing import NamedTuple

_SCRIPT = """
import sys
from spvguard.commands.main import console_script
{prelude}
code = console_script()
sys.stderr.write("-+"[sys.modules.keys().isdisjoint(["spvguard.config", "spvguard.engine"])])
sys.exit(code)
"""


class Done(NamedTuple):
    #: The exit code, standard output and standard error.
    result: tuple[int, str, str]
    is_recalled: bool


def spvguard(*arguments, prelude="", **options):
    command = [sys.executable, "-c", _SCRIPT.format(prelude=prelude), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    return Done((done.returncode, done.stdout, done.stderr[:-1]), done.stderr[-1] == "+")


def let_files_settle():
    """A run is saved only if the files that it reads are older than a tick of the clock."""
    time.sleep(0.06)
