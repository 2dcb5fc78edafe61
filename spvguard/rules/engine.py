"""Runs the registered checks over a module, for each of its targets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Final

from spvguard.rules import registry
from spvguard.rules.context import Context, Finding
from spvguard.rules.input import INTERNAL_ERROR
from spvguard.rules.registry import Check
from spvguard.settings import Target
from spvguard.spirv import environment, opcodes
from spvguard.spirv.instruction import Annotation, ExtInst, Instruction
from spvguard.spirv.module import Module

_FAMILY_PACKAGES: Final = {environment.VULKAN: ("vulkan",), environment.OPENCL: ("opencl",)}

#: Tests set this, so that a check that raises shows its traceback.
reraise = False

# A check and the subjects that it is to see.
_Job = tuple[Check, Sequence[Any]]


def judge(module: Module, targets: Sequence[Target]) -> list[list[Finding]]:
    """The findings for each target. Checks that ignore the target run once for all of them."""
    first = targets[0]
    packages = ("core", "extensions", *_FAMILY_PACKAGES.get(first.env.family, ()))
    packages += ("device",) if first.device else ()
    cx = Context(module, first)
    own: list[Finding] = []
    sensitive: list[_Job] = []
    for job in _jobs(module, packages):
        known = len(cx.findings)
        _run(cx, *job)
        if cx.target_was_read:
            cx.target_was_read = False
            sensitive.append(job)
            own += cx.findings[known:]
            del cx.findings[known:]
    results = [cx.findings + own]
    for target in targets[1:]:
        again = Context(module, target)
        for job in sensitive:
            _run(again, *job)
        results.append(cx.findings + again.findings)
    return results


def _jobs(module: Module, packages: tuple[str, ...]) -> Iterator[_Job]:
    """Lazy, because what one job rejects is withheld from those that follow."""

    def jobs(trigger: object, subjects: Sequence[Any]) -> list[_Job]:
        return (
            [(check, subjects) for check in registry.checks_for(packages, trigger)]
            if subjects
            else []
        )

    yield from jobs(registry.STRUCTURE, [module])
    for inst in module.all(*registry.DECLARATIONS.intersection(module.by_opcode)):
        for check in registry.checks_for(packages, inst.opcode):
            yield check, (inst,)
    for opcode, instructions in module.by_opcode.items():
        if opcode not in registry.DECLARATIONS:
            yield from jobs(opcode, instructions)
    for name, extended in _extended_by_name(module).items():
        yield from jobs(name, extended)
    for kind, applied in module.annotations.items():
        yield from jobs(("decoration", kind), [each for each in applied if _is_sound(each)])
    functions = [each for each in module.functions if not (each.broken or each.inst.broken)]
    yield from jobs(registry.FUNCTION, functions)
    entries = [e for e in module.entry_points if not (e.inst.broken or e.function.inst.broken)]
    yield from jobs(registry.ENTRY_POINT, entries)
    yield from jobs(registry.MODULE, [module])


def _extended_by_name(module: Module) -> dict[tuple[str, str], list[ExtInst]]:
    groups: dict[tuple[str, str], list[ExtInst]] = {}
    for inst in module.all(*opcodes.EXTENDED):
        if isinstance(inst, ExtInst):
            groups.setdefault((inst.family, inst.spec.name), []).append(inst)
    return groups


def _is_sound(annotation: Annotation) -> bool:
    return not (annotation.inst.broken or annotation.target.broken)


def _run(cx: Context, check: Check, subjects: Sequence[Any]) -> None:
    subject = subjects[0]
    try:
        if isinstance(subject, Instruction):
            for subject in subjects:
                if not subject.broken:
                    check(cx, subject)
        else:
            for subject in subjects:
                check(cx, subject)
    except Exception as problem:
        if reraise:
            raise
        place = subject if isinstance(subject, Instruction) else None
        name = getattr(check, "__name__", type(check).__name__)
        cx.findings.append(Finding(INTERNAL_ERROR, place, f"the check {name} failed: {problem!r}"))
