"""Runs the registered checks over a module, for each of its targets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

from spvguard.engine import registry
from spvguard.engine.context import Context, Finding
from spvguard.engine.input_rules import INTERNAL_ERROR
from spvguard.engine.registry import Check
from spvguard.engine.targets import Target
from spvguard.model.application import NOTHING_DECLARED
from spvguard.spirv import environment, opcodes
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Module

_FAMILY_PACKAGES: Final = {environment.VULKAN: ("vulkan",), environment.OPENCL: ("opencl",)}

#: Tests set this, so that a check that raises shows its traceback.
reraise = False

# Checks, and the subjects that each of them is to see.
_Job = tuple[Sequence[Check], Sequence[Any]]


def judge(module: Module, targets: Sequence[Target]) -> list[list[Finding]]:
    """The findings for each target.

    One pass runs every check, and makes all rejections. The checks that read the target then run
    for each target, on what is left of the module.
    """
    first = targets[0]
    packages = packages_for(first)
    shared = _Pass(module, first, packages)
    shared.run_all()
    # If nothing was rejected, the shared pass has already done the first target's work.
    has_rejections = any(finding.is_rejection for finding in shared.cx.findings)
    results = [] if has_rejections else [shared.cx.findings + shared.target_findings]
    for target in targets[len(results) :]:
        own = _Pass(module, target, packages)
        own.cx.may_reject = False
        # Some checks keep quiet about what is already reported, so they must see it again.
        own.cx.findings += shared.cx.findings
        own.run(shared.target_jobs)
        results.append(own.cx.findings + own.target_findings)
    return results


def packages_for(target: Target) -> tuple[str, ...]:
    """The packages of `spvguard.rules` whose checks apply."""
    packages = ("core", "extensions", *_FAMILY_PACKAGES.get(target.env.family, ()))
    if target.env.family == environment.VULKAN:
        # No hazard is an error unless the user makes it one.
        if target.reported.warnings or target.reported.turned_on:
            packages += ("hazards",)
        if target.application != NOTHING_DECLARED:
            packages += ("application",)
    return (*packages, "device") if target.device else packages


class _Pass:
    def __init__(self, module: Module, target: Target, packages: tuple[str, ...]) -> None:
        self.cx = Context(module, target)
        self.checks = registry.checks_of(packages)
        #: The jobs that read the target, and their findings, which `cx` no longer holds.
        self.target_jobs: list[_Job] = []
        self.target_findings: list[Finding] = []

    def run_all(self) -> None:
        """In this order, because what one step rejects is withheld from those that follow."""
        module, checks = self.cx.module, self.checks
        self.run([(checks[registry.STRUCTURE], [module])])
        declarations = module.all(*registry.DECLARATIONS.intersection(module.by_opcode))
        self.run([(checks[inst.opcode], (inst,)) for inst in declarations])
        self.run(
            [
                (checks[opcode], instructions)
                for opcode, instructions in module.by_opcode.items()
                if opcode not in registry.DECLARATIONS
            ]
        )
        self.run(
            [(checks["storage", variable.operands[0]], (variable,)) for variable in module.globals]
        )
        self.run([(checks[name], each) for name, each in _extended_by_name(module).items()])
        for kind, applied in module.annotations.items():
            if wanted := checks["decoration", kind]:
                self.run(
                    [
                        (
                            wanted,
                            [
                                a
                                for a in applied
                                if not (a.inst in module.broken or a.target in module.broken)
                            ],
                        )
                    ]
                )
        functions = [
            function
            for function in module.functions
            if not (function in module.broken or function.inst in module.broken)
        ]
        self.run([(checks[registry.FUNCTION], functions)])
        entries = [
            e
            for e in module.entry_points
            if not (e.inst in module.broken or e.function.inst in module.broken)
        ]
        self.run(
            [
                (checks[registry.ENTRY_POINT], entries),
                *[(checks.for_any("mode", entry.modes), [entry]) for entry in entries],
                (checks[registry.MODULE], [module]),
                (checks.for_any("capability", sorted(module.capabilities)), [module]),
            ]
        )

    def run(self, jobs: list[_Job]) -> None:
        cx, findings, broken = self.cx, self.cx.findings, self.cx.broken
        for checks, subjects in jobs:
            for check in checks:
                known = len(findings)
                try:
                    for subject in subjects:
                        if not (broken and subject in broken):
                            check(cx, subject)
                except Exception as problem:
                    if reraise:
                        raise
                    findings.append(_failure(check, subject, problem))
                if cx.target_was_read:
                    cx.target_was_read = False
                    self.target_jobs.append(([check], subjects))
                    if len(findings) > known:
                        self._set_aside(known)

    def _set_aside(self, start: int) -> None:
        """Move the newest findings to the target's own, except rejections, which hold for all."""
        newest = self.cx.findings[start:]
        del self.cx.findings[start:]
        self.cx.harmless_count = min(self.cx.harmless_count, start)
        for finding in newest:
            (self.cx.findings if finding.is_rejection else self.target_findings).append(finding)


def _extended_by_name(module: Module) -> dict[tuple[str, str], list[ExtInst]]:
    groups: dict[tuple[str, str], list[ExtInst]] = {}
    for inst in module.all(*opcodes.EXTENDED):
        if isinstance(inst, ExtInst):
            groups.setdefault((inst.family, inst.spec.name), []).append(inst)
    return groups


def _failure(check: Check, subject: object, problem: Exception) -> Finding:
    place = subject if isinstance(subject, Instruction) else None
    name = getattr(check, "__name__", type(check).__name__)
    return Finding(INTERNAL_ERROR, place, f"the check {name} failed: {problem!r}")
