"""The SCons tool: `Environment(tools=["default", generate])`, then `env.SpvGuard(files)`."""

from __future__ import annotations

import hashlib
import os
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Final

from spvguard.commands import arguments, check
from spvguard.commands.main import Parser, main
from spvguard.config.project import Project
from spvguard.model.errors import SetupError
from spvguard.runs.affected import foreseen_reads
from spvguard.storage.dependencies import ABSENT, CONTENT, Dependencies
from spvguard.version import __version__

# Checks run inside SCons, so no shell sees a name; under -j they come from several threads.
_ONE_AT_A_TIME: Final = threading.Lock()


def generate(env: Any, **_: object) -> None:
    env.SetDefault(SPVGUARDFLAGS=[], SPVGUARDCOMSTR="Checking $SOURCE")
    env["BUILDERS"]["_SpvGuardStamp"] = env.Builder(
        action=env.Action(_check, "$SPVGUARDCOMSTR"), target_scanner=env.Scanner(_scan)
    )
    env.AddMethod(_spv_guard, "SpvGuard")


def exists(env: Any) -> bool:
    return True


def _spv_guard(env: Any, source: Any, **overrides: Any) -> list[Any]:
    """One stamp for each module. Its name stands for the module, the flags and our version."""
    env = env.Override(overrides)
    flags = [str(word) for line in env.subst_list("$SPVGUARDFLAGS") for word in line]
    stamps = []
    for module in env.arg2nodes(source, env.fs.File):
        options = (*_source_twin(module.dir, flags), *flags)
        digest = hashlib.sha256(ascii((__version__, module.path, options)).encode()).hexdigest()
        [stamp] = env._SpvGuardStamp(env.File(f".spvguard/{digest[:16]}.stamp"), module)
        stamp.attributes.spvguard_options = options
        stamps.append(stamp)
    return stamps


def _source_twin(folder: Any, flags: list[str]) -> list[str]:
    """Configs of the source folder govern a variant folder."""
    if any(flag.startswith("--config-from") for flag in flags):
        return []
    while folder.srcnode() is not folder:
        if os.path.isdir(folder.srcnode().abspath):
            return [f"--config-from={folder.srcnode().path}", f"--build-dir={folder.path}"]
        folder = folder.dir
    return []


def _check(target: list[Any], source: list[Any], env: Any) -> int:
    options = target[0].attributes.spvguard_options
    with _ONE_AT_A_TIME:
        return main(["check", *options, f"--stamp={target[0].path}", "--", str(source[0].rfile())])


def _scan(stamp: Any, env: Any, path: object) -> list[Any]:
    """SCons runs this in every build, so it also notices a config that is new."""
    module, reads = Path(stamp.sources[0].abspath), Dependencies()
    # The check itself will say what is wrong with the flags or a config.
    with suppress(SetupError):
        reads = foreseen_reads(_project(stamp.attributes.spvguard_options), module)
    inputs = {path for what, path in reads if what in (CONTENT, ABSENT)} - {str(module)}
    nodes = [env.fs.Entry(each) for each in sorted(inputs)]
    files = [node for node in nodes if not isinstance(node, type(stamp.dir))]
    return [node for node in files if node.has_builder() or os.path.isfile(node.abspath)]


@cache
def _project(options: tuple[str, ...]) -> Project:
    parser = Parser("spvguard check", "")
    check.add_arguments(parser)
    return Project(arguments.overrides(parser.parse_command(list(options))))
