"""A module and its settings go in, diagnostics come out. No files, no printing."""

from __future__ import annotations

from spvguard.diagnostic import Diagnostic, Related
from spvguard.rules import engine
from spvguard.rules.context import Finding
from spvguard.rules.input import ASSEMBLY_SYNTAX, UNDECODABLE
from spvguard.settings import Settings, Target, targets
from spvguard.spirv import decoder, environment
from spvguard.spirv.errors import AssemblyError, DecodeError
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module


class _Places:
    """Where the instructions of a module stand in its text, if it has one."""

    def __init__(self) -> None:
        self.lines: dict[int, tuple[int, int]] = {}

    def of(self, offset: int | None) -> tuple[int | None, int | None]:
        return self.lines.get(offset or 0, (None, None))


def validate(source: bytes | str, settings: Settings) -> list[Diagnostic]:
    """Check a binary or assembly text. The diagnostics are in the order of the instructions."""
    places = _Places()
    try:
        module = (
            decoder.decode(source) if isinstance(source, bytes) else _read(source, settings, places)
        )
    except AssemblyError as problem:
        rule = ASSEMBLY_SYNTAX
        return [
            Diagnostic(
                rule.id,
                None,
                rule.severity,
                problem.message,
                line=problem.line,
                column=problem.column,
            )
        ]
    except DecodeError as problem:
        line, column = places.of(problem.offset)
        return [
            Diagnostic(
                UNDECODABLE.id,
                None,
                UNDECODABLE.severity,
                problem.message,
                instruction=problem.index,
                byte_offset=4 * problem.offset,
                line=line,
                column=column,
            )
        ]
    chosen = targets(settings, module)
    merged: dict[object, tuple[Finding, list[Target]]] = {}
    for target, findings in zip(chosen, engine.judge(module, chosen), strict=True):
        for finding in findings:
            key = finding.rule, finding.inst, finding.message
            failing = merged.setdefault(key, (finding, []))[1]
            if not failing or failing[-1] is not target:
                failing.append(target)
    diagnostics = [_diagnostic(finding, failing, places) for finding, failing in merged.values()]
    return sorted(diagnostics, key=lambda each: (each.instruction or 0, each.rule, each.message))


def _read(text: str, settings: Settings, places: _Places) -> Module:
    from spvguard.spirv import assembler

    env = environment.ENVIRONMENTS.get(settings.target_env, environment.NEWEST_UNIVERSAL)
    version = settings.spirv_version or assembler.declared_version(text) or env.spirv
    assembly = assembler.assemble(text, version)
    places.lines = assembly.positions()
    module = decoder.decode_words(assembly.words)
    for name, id in assembly.ids.items():
        inst = module.by_id.get(id)
        if inst is not None and not (inst.name and name[1:].isdigit()):
            inst.name = name[1:]
    return module


def _diagnostic(finding: Finding, failing: list[Target], places: _Places) -> Diagnostic:
    rule, inst, env = finding.rule, finding.inst, failing[0].env
    line, column = places.of(inst.offset if inst else None)
    return Diagnostic(
        rule.id,
        rule.vuid if env.family == environment.VULKAN else None,
        rule.severity,
        finding.message,
        help=finding.help or None,
        target_env=env.name,
        profiles=tuple(target.device.name for target in failing if target.device),
        entry_point=finding.entry.name if finding.entry else None,
        instruction=inst.index if inst else None,
        byte_offset=4 * inst.offset if inst else None,
        line=line,
        column=column,
        related=tuple(_related(*note, places) for note in finding.related if note[0].index),
    )


def _related(inst: Instruction, message: str, places: _Places) -> Related:
    return Related(message, instruction=inst.index, line=places.of(inst.offset)[0])
