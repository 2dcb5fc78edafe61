"""Runs the registered checks over a module, for each of its targets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from spvguard.engine import registry
from spvguard.engine.context import Context, Finding
from spvguard.engine.runner import Runner
from spvguard.engine.targets import Target
from spvguard.model.application import NOTHING_DECLARED
from spvguard.spirv import environment
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Annotation, ExtInst, Function, Instruction
from spvguard.spirv.module import Module

_FAMILY_PACKAGES: Final = {environment.VULKAN: ("vulkan",), environment.OPENCL: ("opencl",)}


def judge(module: Module, targets: Sequence[Target]) -> list[list[Finding]]:
    """The findings for each target.

    One pass runs every check, and makes all rejections. The checks that read the target then run
    for each target, on what is left of the module.
    """
    packages = packages_for(targets[0])
    if module.unknown:
        return _judge_newer(module, targets, packages)
    return _judge(module, targets, packages, [])


def _judge_newer(
    module: Module, targets: Sequence[Target], packages: tuple[str, ...]
) -> list[list[Finding]]:
    from spvguard.engine import newer

    if module.has_unread_code:
        packages = tuple([package for package in packages if package != "hazards"])
    unknown, generous = newer.findings_for(module), newer.with_every_capability(module)
    results = _judge(module, targets, packages, unknown)
    if generous is not None:
        packages = tuple([package for package in packages if package != "device"])
        remaining = _judge(generous, targets, packages, unknown)
        results = [newer.confirmed(found, remaining[n]) for n, found in enumerate(results)]
        generous.drop_facts()
    return [newer.without_guesses(module, found) for found in results]


def _judge(
    module: Module, targets: Sequence[Target], packages: tuple[str, ...], known: list[Finding]
) -> list[list[Finding]]:
    first = Context(module, targets[0])
    first.findings += known
    shared = Runner(first, first)
    _run_all(shared, module, registry.checks_of(packages))
    # If nothing was rejected, the shared pass has already done the first target's work.
    has_rejections = any(finding.is_rejection for finding in first.findings)
    results = [] if has_rejections else [shared.findings()]
    for target in targets[len(results) :]:
        cx = Context(module, target)
        cx.may_reject = False
        # Some checks keep quiet about what is already reported, so they must see it again.
        cx.findings += first.findings
        own = Runner(cx, cx)
        for check, subjects in shared.target_jobs:
            own.run([check], subjects)
        results.append(own.findings())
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


def _run_all(runner: Runner, module: Module, checks: registry.Checks) -> None:
    """In this order, because what one step rejects is withheld from those that follow."""
    broken, by_decoration = module.broken, checks.decorations
    runner.run_one(checks[registry.STRUCTURE], module)
    _run_on_instructions(runner, module, checks)
    for applied in module.annotations.values():
        if wanted := by_decoration.of(applied[0].kind):
            runner.run(wanted, _usable(applied, broken) if broken else applied)
    functions, entries = module.functions, module.entry_points
    if broken:
        functions = [f for f in functions if f not in broken and f.inst not in broken]
    runner.run(checks[registry.FUNCTION], functions)
    if broken:
        entries = [e for e in entries if e.inst not in broken and e.function.inst not in broken]
    runner.run(checks[registry.ENTRY_POINT], entries)
    for entry in entries:
        if entry.modes:
            runner.run_one(checks.for_any("mode", list(entry.modes)), entry)
    runner.run_one(checks[registry.MODULE], module)
    runner.run_one(checks.for_any("capability", sorted(module.capabilities)), module)


def _run_on_instructions(runner: Runner, module: Module, checks: registry.Checks) -> None:
    by_opcode, by_storage = checks.opcodes, checks.storage_classes
    for inst in module.declarations:
        if wanted := by_opcode.of(inst.opcode):
            runner.run_one(wanted, inst)
    for instructions in module.groups:
        first = instructions[0]
        if first.spec.is_type or first.spec.is_constant:
            continue
        if wanted := by_opcode.of(first.opcode):
            runner.run(wanted, instructions)
    for variable in module.globals:
        if wanted := by_storage.of(variable.literal(0)):
            runner.run_one(wanted, variable)
    for group in _extended_by_name(module):
        runner.run(checks[group[0].family, group[0].spec.name], group)


def _usable(annotations: list[Annotation], broken: set[Instruction | Function]) -> list[Annotation]:
    return [
        annotation
        for annotation in annotations
        if annotation.inst not in broken and annotation.target not in broken
    ]


def _extended_by_name(module: Module) -> list[list[ExtInst]]:
    by_name: dict[object, list[ExtInst]] = {}
    for inst in module.all(Op.ExtInst, Op.ExtInstWithForwardRefsKHR):
        if isinstance(inst, ExtInst):
            by_name.setdefault(inst.spec, []).append(inst)
    return list(by_name.values())
