"""A module and its settings go in, diagnostics come out. No files, no printing."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from spvguard.engine import run_order
from spvguard.engine.context import Finding, clauses_of
from spvguard.engine.targets import Target, newest_spirv, targets
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.spirv import decoder
from spvguard.spirv.assembly import Assembly
from spvguard.spirv.errors import AssemblyError, DecodeError
from spvguard.spirv.module import Module
from spvguard.validation import memory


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
    memory.done_with(loaded.module)
    return diagnostics


def load(source: bytes | str, settings: Settings) -> Loaded | Diagnostic:
    """The module, or why there is none."""
    memory.free_finished()
    assembly = None
    try:
        if isinstance(source, bytes):
            return Loaded(decoder.decode(source), None)
        assembly = _assemble(source, settings)
        return Loaded(_decode_with_names(assembly), assembly)
    except (AssemblyError, DecodeError) as problem:
        from spvguard.validation import locator

        if isinstance(problem, AssemblyError):
            return locator.syntax_error(problem)
        return locator.decode_error(problem, assembly)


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
            key = finding.rule, finding.inst, finding.message, finding.cause
            alike, failing = merged.setdefault(key, ([], []))
            if not failing or failing[-1] is not target:
                alike.append(finding)
                failing.append(target)
    locator = Locator(*loaded)
    diagnostics = [
        _with_joint_help(locator.diagnostic(alike[0], failing), alike)
        for alike, failing in merged.values()
    ]
    return sorted(diagnostics, key=lambda each: (each.instruction or 0, each.name, each.message))


def _with_joint_help(diagnostic: Diagnostic, alike: list[Finding]) -> Diagnostic:
    """The first clause of every profile's help, then the second, and so on, without repeats."""
    helps = [clauses_of(each.help) for each in alike]
    in_order = chain.from_iterable(zip_longest(*helps, fillvalue=""))
    clauses = [each for each in dict.fromkeys(in_order) if each]
    excerpt = diagnostic.excerpt
    if not isinstance(alike[0].help, str):
        excerpt = excerpt._replace(help_clauses=clauses)
    return diagnostic._replace(help="; ".join(clauses) or None, excerpt=excerpt)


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
