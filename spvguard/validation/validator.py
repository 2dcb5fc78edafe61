"""A module and its settings go in, diagnostics come out. No files, no printing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Final, NamedTuple

from spvguard.engine import run_order
from spvguard.engine.context import Finding
from spvguard.engine.input_rules import ASSEMBLY_SYNTAX, UNDECODABLE, failure
from spvguard.engine.targets import Target, newest_spirv, targets
from spvguard.model.diagnostic import Diagnostic, Excerpt
from spvguard.model.settings import Settings
from spvguard.spirv import decoder
from spvguard.spirv.errors import AssemblyError, DecodeError
from spvguard.spirv.module import Module

if TYPE_CHECKING:
    from spvguard.spirv.assembly import Assembly

_LARGE_MODULE: Final = 10_000


class Loaded(NamedTuple):
    module: Module
    #: None for a binary.
    assembly: Assembly | None


def validate(source: bytes | str, settings: Settings) -> list[Diagnostic]:
    """Check a binary or assembly text. The diagnostics are in the order of the instructions."""
    loaded = load(source, settings)
    if isinstance(loaded, Diagnostic):
        return [loaded]
    diagnostics = judge(loaded, settings)
    # A large module is often the only one, and the process then ends without freeing it.
    if len(loaded.module.instructions) < _LARGE_MODULE:
        loaded.module.release()
    return diagnostics


def load(source: bytes | str, settings: Settings) -> Loaded | Diagnostic:
    """The module, or why there is none."""
    assembly = None
    try:
        if isinstance(source, bytes):
            return Loaded(decoder.decode(source), None)
        assembly = _assemble(source, settings)
        return Loaded(_decode_with_names(assembly), assembly)
    except AssemblyError as problem:
        from spvguard.validation.locator import shortened

        return failure(ASSEMBLY_SYNTAX, problem.message)._replace(
            line=problem.line,
            column=problem.column,
            excerpt=Excerpt(assembly=shortened(problem.line_text)),
        )
    except DecodeError as problem:
        from spvguard.validation.locator import shortened

        line, column = assembly.position_of_word(problem.offset) if assembly else (None, None)
        quoted = Excerpt(assembly=shortened(assembly.line(line)) if assembly and line else "")
        return failure(UNDECODABLE, problem.message)._replace(
            instruction=problem.index,
            byte_offset=4 * problem.offset,
            line=line,
            column=column,
            excerpt=quoted if assembly else Excerpt(fix=UNDECODABLE.fix),
        )


def judge(loaded: Loaded, settings: Settings) -> list[Diagnostic]:
    chosen = targets(settings, loaded.module)
    return diagnose(loaded, chosen, run_order.judge(loaded.module, chosen))


def diagnose(
    loaded: Loaded, chosen: Sequence[Target], findings: Sequence[Sequence[Finding]]
) -> list[Diagnostic]:
    """Turn the findings of each target into diagnostics, one for a fault that several share."""
    if not any(findings):
        return []
    from spvguard.validation.locator import Locator

    merged: dict[object, tuple[list[Finding], list[Target]]] = {}
    for target, found in zip(chosen, findings, strict=True):
        for finding in found:
            alike, failing = merged.setdefault(
                (finding.rule, finding.inst, finding.message), ([], [])
            )
            if not failing or failing[-1] is not target:
                alike.append(finding)
                failing.append(target)
    locator = Locator(*loaded)
    diagnostics = []
    for alike, failing in merged.values():
        diagnostics.append(locator.diagnostic(alike[0]._replace(help=_joint_help(alike)), failing))
    return sorted(diagnostics, key=lambda each: (each.instruction or 0, each.name, each.message))


def _joint_help(alike: list[Finding]) -> str:
    """What each profile has, and then, once, the advice that they share."""
    clauses = [clause for each in alike if each.help for clause in each.help.split("; ")]
    return "; ".join(reversed(dict.fromkeys(reversed(clauses))))


def _assemble(text: str, settings: Settings) -> Assembly:
    from spvguard.spirv import assembler

    version = settings.spirv_version or assembler.declared_version(text) or newest_spirv(settings)
    return assembler.assemble(text, version)


def _decode_with_names(assembly: Assembly) -> Module:
    """Messages then name ids as the text does."""
    module = decoder.decode_words(assembly.words)
    for name, id in assembly.ids.items():
        inst = module.by_id.get(id)
        if inst is not None and not (inst.name and name[1:].isdigit()):
            inst.name = name[1:]
    return module
