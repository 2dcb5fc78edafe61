"""Turns one command line of a compiler into compilations."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.inputs.compilers import dxc, slangc
from spvguard.inputs.compilers.arguments import Option, parse
from spvguard.inputs.compilers.compiler import Compiler, Role
from spvguard.inputs.sources import names
from spvguard.model.sources import MAIN, Compilation
from spvguard.workflows.sync.script_files import ScriptFiles
from spvguard.workflows.sync.steps import Step, is_known, readable, unknown

#: These only add or strip names and lines, for which spvguard passes an option of its own. Without
#: them, a debug build and a release build give the same tables.
_DEBUG_OPTIONS: Final = {
    "glslc": ("-g",),
    "glslang": ("-g", "-g0"),
    "dxc": ("-Zi",),
    "slangc": ("-g0", "-g1", "-gnone", "-gminimal"),
}
_DEFAULT_VULKAN: Final = "vulkan1.0"
_DEFAULT_OF_SLANG: Final = ("-profile", "spirv_1_5")
_PLAIN_TARGET: Final = r"vulkan1\.[0-4]"
_STAGES: Final = {word: stage for stage, word in (*dxc.PROFILES.items(), *slangc.STAGES.items())}


class NotUnderstood(Exception):
    """The message is the reason."""


class Call(NamedTuple):
    compilation: Compilation
    #: Whether it has an include folder whose place is not known.
    has_unknown_folder: bool


def calls_in(step: Step, compiler: Compiler, files: ScriptFiles) -> list[Call]:
    """Empty for a command that is not meant to make a module. Raises NotUnderstood."""
    # Scripts pass an empty argument for an option that they do not need, and DXC allows that.
    options = [option for option in parse(compiler, step.words[1:]) if any(option.words)]
    if not _makes_module(compiler, options, step):
        return []
    inputs = [n for n, option in enumerate(options) if option.role is Role.INPUT]
    _refuse_what_is_unclear(compiler, options)
    if len(inputs) > 1 and compiler.name not in ("glslc", "glslang"):
        raise NotUnderstood("it compiles several files into one module")
    folders = [files.locate(step.folder, value) for value in _values(options, Role.INCLUDE)]
    calls = []
    for position in inputs:
        source = files.locate(step.folder, options[position].value)
        if source is None:
            raise NotUnderstood(f"it is not known where {readable(options[position].value)} is")
        # glslc applies a stage to the files that follow it.
        reach = position if compiler.name == "glslc" else len(options)
        own = [o for n, o in enumerate(options) if n < reach or o.role is not Role.STAGE]
        for part in _by_output(own) if compiler.name == "slangc" else [own]:
            name = _output_name(compiler, part, source)
            compilation = _compilation(compiler, part, source)._replace(
                include_dirs=tuple(dict.fromkeys(filter(None, folders))),
                output=files.locate(step.folder, name) if name else None,
                origin=step.origin,
            )
            calls.append(Call(compilation, None in folders))
    return calls


def _values(options: Sequence[Option], role: Role) -> list[str]:
    return [option.value for option in options if option.role is role]


def _makes_module(compiler: Compiler, options: Sequence[Option], step: Step) -> bool:
    targets = " ".join(word for o in options if o.role is Role.TARGET for word in o.words)
    if any(option.role is Role.NO_MODULE for option in options):
        if "-target spirv" in targets and step.words.count("-target") > 1:
            raise NotUnderstood("it compiles for several targets at once")
        return False
    if any(option.words[0].startswith("@") for option in options):
        return True
    if not options or any(not is_known(o.value) for o in options if o.role is Role.INPUT):
        return bool(options)
    if compiler.name == "dxc":
        return "-spirv" in targets.split()
    if compiler.name == "glslang":
        return bool(re.search("-[VG]|vulkan|opengl", targets)) or "-H" in step.words
    if compiler.name == "slangc":
        is_asked_for = any(word.startswith("spirv") for word in step.words)
        return is_asked_for or "".join(_values(options, Role.OUTPUT)).endswith(".spv")
    return True


def _refuse_what_is_unclear(compiler: Compiler, options: Sequence[Option]) -> None:
    for option in options:
        word = " ".join(option.words)
        if word in ("-", "--stdin"):
            raise NotUnderstood("its source is standard input")
        if word.startswith("@") and is_known(word):
            raise NotUnderstood(
                f"only a run can tell what the response file {word[1:]} holds; "
                "`spvguard sync -- COMMAND` records it"
            )
        if option.role in (Role.INPUT, Role.UNKNOWN) and not is_known(word):
            raise NotUnderstood(f"only a run can tell the value of {readable(word)}")
    for number, option in enumerate(options):
        if option.role is Role.UNKNOWN and option.value != "--":
            value = "".join(later.words[0] for later in options[number + 1 : number + 2])
            cause = f"spvguard does not pass '{option.value}' to {compiler.name}"
            raise NotUnderstood(cause if is_known(value) else f"{cause} with {readable(value)}")
        if option.role is Role.DEFINE and not is_known(option.value):
            raise NotUnderstood(f"only a run can tell the value of {readable(option.value)}")
    if not _values(options, Role.INPUT):
        raise NotUnderstood("it names no source")


def _by_output(options: Sequence[Option]) -> list[list[Option]]:
    """slangc writes a module for each entry point if each is followed by its own -o."""
    shared: list[Option] = []
    entries: list[list[Option]] = []
    for option in options:
        if option.role is Role.ENTRY:
            entries.append([])
        is_own = option.role in (Role.ENTRY, Role.STAGE, Role.OUTPUT)
        is_own |= option.words[0] == "-specialize"
        (entries[-1] if entries and is_own else shared).append(option)
    if len(entries) > 1 and all(_values(entry, Role.OUTPUT) for entry in entries):
        return [shared + entry for entry in entries]
    return [list(options)]


def _output_name(compiler: Compiler, options: Sequence[Option], source: Path) -> str:
    """Empty if it writes no binary that stands for the source."""
    if _values(options, Role.FORMAT):
        return ""
    if named := _values(options, Role.OUTPUT):
        return "" if named[-1] == "-" else named[-1]
    if compiler.name == "glslc" and any(option.words == ("-c",) for option in options):
        is_kept = names.suffix_of(source.name) in ("vert", "frag", "tesc", "tese", "geom", "comp")
        return f"{source.name if is_kept else source.stem}.spv"
    return unknown("output")


def _compilation(compiler: Compiler, options: Sequence[Option], source: Path) -> Compilation:
    defines, settings = _defines_and_settings(compiler, options)
    target_env, target = _target(compiler, [o for o in options if o.role is Role.TARGET])
    stage, entry, selection = _entry_point(compiler, options, source)
    args = [word for words in (target, *settings, selection) for word in words]
    return Compilation(
        source, compiler.name, stage, entry, defines, args=tuple(args), target_env=target_env
    )


def _defines_and_settings(
    compiler: Compiler, options: Sequence[Option]
) -> tuple[dict[str, str], list[tuple[str, ...]]]:
    defines: dict[str, str] = {}
    settings: dict[tuple[str, ...], None] = {}
    for option in options:
        name, has_value, value = option.value.partition("=")
        undefined = re.fullmatch(r"(?:-U|--U |--undef-macro )(\w+)", " ".join(option.words))
        if option.role is Role.DEFINE and name.isidentifier() and not value.endswith("\\"):
            # Only DXC gives a value to a macro that has none.
            defines[name] = value if has_value or compiler.name != "dxc" else "1"
        elif undefined and undefined[1] in defines:
            del defines[undefined[1]]
        elif option.role in (Role.DEFINE, Role.SETTING) and option.words[0] != "-specialize":
            # Of an option that is repeated, the last counts.
            settings.pop(option.words, None)
            settings[option.words] = None
    debug = _DEBUG_OPTIONS[compiler.name]
    return dict(sorted(defines.items())), [words for words in settings if words[0] not in debug]


def _target(compiler: Compiler, options: Sequence[Option]) -> tuple[str, Sequence[str]]:
    """The value of `target-env`, or else options that state the target in full."""
    stated = [o for o in options if o.words[0] not in ("-spirv", "-target", "-V", "-V100")]
    words = [word for option in dict.fromkeys(stated) for word in option.words]
    if compiler.name == "slangc":
        return "", words if "-profile" in words else [*_DEFAULT_OF_SLANG, *words]
    values = [option.value for option in stated if option.value != "vulkan100"]
    if all(re.fullmatch(f"{_PLAIN_TARGET}|vulkan", value) for value in values):
        return values[-1] if values and values[-1] != "vulkan" else _DEFAULT_VULKAN, ()
    if compiler.name == "dxc":
        last = stated[-1]
        return (last.value, ()) if re.fullmatch(_PLAIN_TARGET, last.value) else ("", last.words)
    if all(value.startswith(("spv", "spirv")) for value in values):
        is_glslc = compiler.name == "glslc"
        client = [f"--target-env={_DEFAULT_VULKAN}"] if is_glslc else ["--target-env", "vulkan1.0"]
        return "", [*client, *words]
    return "", words


def _entry_point(
    compiler: Compiler, options: Sequence[Option], source: Path
) -> tuple[str, str, list[str]]:
    """The stage and the entry point, and the options for what those two cannot say."""
    stages, entries = _values(options, Role.STAGE), _values(options, Role.ENTRY)
    entry = entries[-1] if entries else MAIN
    if not re.fullmatch(r"[A-Za-z_]\w*", entry):
        raise NotUnderstood(f"'{entry}' is not the name of a function")
    if compiler.name == "dxc":
        if not stages:
            raise NotUnderstood("it names no profile with -T")
        stage = _STAGES.get(stages[-1].partition("_")[0], "")
        is_named = bool(stage) and entry != MAIN
        return stage * is_named, entry * is_named, ["-T", stages[-1]]
    selecting = [
        o for o in options if o.role in (Role.STAGE, Role.ENTRY) or o.words[0] == "-specialize"
    ]
    as_written = [word for option in selecting for word in option.words]
    by_name = names.stage_in(source.name) or ""
    stage = (_STAGES.get(stages[-1]) or names.stage_called(stages[-1]) or "") if stages else ""
    if compiler.name == "slangc":
        if len(entries) > 1 or not stage:
            return "", "", as_written
        return stage, entry, [w for o in selecting if o.role is Role.SETTING for w in o.words]
    words = [word for option in options for word in option.words]
    is_hlsl = "-D" in words or names.suffix_of(source.name) == "hlsl"
    # In GLSL, glslang's -e renames the function.
    renames = compiler.name == "glslang" and entry != MAIN and not is_hlsl
    if renames or (stages and not stage) or (entry != MAIN and not (stage or by_name)):
        return "", "", as_written
    if entry == MAIN and stage in ("", by_name):
        return "", "", []
    return stage or by_name, entry, []
