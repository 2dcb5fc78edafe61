"""Runs a command with a shim in front of each compiler, and reads what the shims noted.

The shims stay in the user's data folder, since a build that is configured meanwhile keeps their
paths. Outside a recording, a shim only starts its compiler.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final

from distlib.scripts import ScriptMaker, enquote_executable
from platformdirs import user_data_path

from spvguard.inputs.compilers.choice import COMPILERS
from spvguard.inputs.sources.directives import text_of
from spvguard.model.errors import SetupError
from spvguard.workflows.sync.response_files import with_response_files
from spvguard.workflows.sync.steps import PROGRAMS, Step, program_name

_PREFIX: Final = "spvguard-"
_VARIABLE: Final = "SPVGUARD_RECORDING"
#: It must work without spvguard, whose environment may be gone by the next build.
_SHIM: Final = """\
import os, sys
command = [{real!a}, *sys.argv[1:]]
folder = os.environ.pop({variable!r}, "")
if os.path.isdir(folder):
    with open(os.path.join(folder, os.urandom(16).hex()), "wb") as note:
        note.write(b"\\0".join(map(os.fsencode, [os.getcwd(), *command])))
    for number, word in enumerate(command):
        if word.startswith("@") and os.path.isfile(word[1:]):
            with open(word[1:], "rb") as file, open(f"{{note.name}}.{{number}}", "wb") as copy:
                copy.write(file.read())
if os.name != "nt":
    os.execv(command[0], command)
import subprocess
sys.exit(subprocess.call(command))
"""
#: These compile only what has changed since their last run.
_INCREMENTAL: Final = r"bazel|cargo|(c|g|n|x|mingw32-)?make|gradlew?|meson|msbuild|ninja|scons|zig"


def is_incremental(command: Sequence[str]) -> bool:
    words = " ".join(command).split()
    return any(re.fullmatch(_INCREMENTAL, program_name(w).removesuffix(".bat")) for w in words)


def record(command: Sequence[str], folder: Path) -> list[Step]:
    """Raises SetupError if the command fails."""
    variables, shims = _shimmed_environment()
    path = variables["PATH"]
    # A generator of shaders may be handed the compiler's path.
    words = [_redirected(word, shims) for word in command]
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as notes:
        try:
            code = subprocess.call(
                [shutil.which(words[0], path=path) or words[0], *words[1:]],
                cwd=folder,
                env={**variables, _VARIABLE: notes},
            )
        except OSError as problem:
            raise SetupError(f"{command[0]} cannot be started: {problem.strerror}") from None
        if code:
            raise SetupError(f"{command[0]} failed with code {code}, so nothing was written")
        calls = sorted(_call_in(note) for note in Path(notes).iterdir() if not note.suffix)
    # The build may run spvguard, which compiles copies in temporary folders of its own.
    own = os.path.join(os.path.realpath(tempfile.gettempdir()), _PREFIX)
    return [
        Step(tuple(words), Path(place), "recorded")
        for place, *words in calls
        if words and not os.path.realpath(place).startswith(own)
    ]


def _call_in(note: Path) -> list[str]:
    """The folder and the command. A build may delete a response file, so the shim has copied it."""
    place, *words = os.fsdecode(note.read_bytes()).split("\0")
    copies = {word[1:]: note.with_suffix(f".{number}") for number, word in enumerate(words)}

    def response_text(name: str) -> str | None:
        file = copies.get(name) or Path(place, name)
        return text_of(file.read_bytes()) if os.path.isfile(file) else None

    return [place, *(with_response_files(words, response_text) if words else ())]


def _redirected(word: str, shims: Mapping[Path, Path]) -> str:
    option, equals, path = word.rpartition("=")
    return f"{option}{equals}{shims.get(Path(path), path)}"


def _shimmed_environment() -> tuple[dict[str, str], dict[Path, Path]]:
    """The variables, and the shim of each real program."""
    variables = dict(os.environ)
    names = [name for compiler in COMPILERS.values() for name in compiler.programs]
    on_path = {name: os.path.abspath(found) for name in names if (found := shutil.which(name))}
    folder = _home_of(on_path)
    shims = {Path(real): _write_shim(folder, name, real) for name, real in on_path.items()}
    variables["PATH"] = os.pathsep.join([str(folder), *os.get_exec_path()])
    if os.path.isdir(sdk := variables.get("VULKAN_SDK", "")):
        variables["VULKAN_SDK"] = str(_mirror_sdk(Path(os.path.abspath(sdk)), shims))
    return variables, shims


def _home_of(programs: object) -> Path:
    """Other compilers get other shims, so that those which a build knows never change."""
    digest = hashlib.sha256(ascii(programs).encode()).hexdigest()[:12]
    return user_data_path("spvguard", appauthor=False) / "shims" / digest


def _mirror_sdk(sdk: Path, shims: dict[Path, Path]) -> Path:
    """A folder that is the SDK in all but its compilers."""
    mirror = _home_of(str(sdk))
    mirror.mkdir(parents=True, exist_ok=True)
    for entry in sdk.iterdir():
        if entry.name.lower() not in ("bin", "bin32") or not entry.is_dir():
            _link(mirror / entry.name, entry)
            continue
        programs = mirror / entry.name
        programs.mkdir(exist_ok=True)
        for program in entry.iterdir():
            is_exe = program.suffix.lower() == ".exe"
            if program_name(program.name) in PROGRAMS or is_exe:
                name = program.stem if is_exe else program.name
                shims[program] = _write_shim(programs, name, str(program))
            else:
                _link(programs / program.name, program)
    return mirror


def _link(link: Path, target: Path) -> None:
    if os.path.lexists(link):
        return
    if sys.platform != "win32":
        link.symlink_to(target)
    elif target.is_dir():
        # Unlike a link, a junction takes no privilege.
        import _winapi

        _winapi.CreateJunction(str(target), str(link))
    elif target.suffix.lower() in (".dll", ".json"):
        # A build may copy these beside its program.
        shutil.copyfile(target, link)


def _write_shim(folder: Path, name: str, real: str) -> Path:
    """distlib makes it an .exe file on Windows, as pip does for a console script."""
    maker = ScriptMaker(None, str(folder))
    maker.script_template = _SHIM.format(real=real, variable=_VARIABLE).replace("%", "%%")
    python = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    maker.executable = enquote_executable(python)
    maker.variants, maker.clobber, maker.set_mode = {""}, True, True
    return Path(maker.make(f"{name} = unused:unused", {"interpreter_args": ["-IS"]})[0])
