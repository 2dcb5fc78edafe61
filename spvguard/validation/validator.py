"""A module and its settings go in, diagnostics come out. No files, no printing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from spvguard.engine import run_order
from spvguard.engine.context import Fault, Finding
from spvguard.engine.targets import Target, targets, with_implied_switches
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.options import Options
from spvguard.model.settings import Reported, Settings
from spvguard.spirv import environment
from spvguard.spirv.module import Module
from spvguard.validation import memory
from spvguard.validation.decoded import Decoded, Loaded, Values, load, open_module


def validate(source: bytes | str, settings: Settings) -> list[Diagnostic]:
    """Check a binary or assembly text. The diagnostics are in the order of the instructions."""
    if not memory.shares_decodes():
        return _validate_once(source, settings)
    decoded = open_module(source, settings)
    if isinstance(decoded, Diagnostic):
        return [decoded]
    diagnostics = validate_decoded(decoded, settings)
    decoded.close()
    return diagnostics


def _validate_once(source: bytes | str, settings: Settings) -> list[Diagnostic]:
    """No other pass follows, so this one needs no view."""
    loaded = load(source, settings)
    if isinstance(loaded, Diagnostic):
        return [loaded]
    diagnostics = judge(loaded, settings)
    memory.done_with(loaded.module.release)
    return diagnostics


def validate_decoded(
    decoded: Decoded, settings: Settings, values: Values | None = None
) -> list[Diagnostic]:
    with decoded.view(values) as loaded:
        chosen = targets(settings, loaded.module)
        findings = run_order.judge(loaded.module, chosen)
        # What is valid for an environment, with no rule relaxed, is valid SPIR-V.
        if settings.options == Options() and not any(map(_makes_invalid, findings[0])):
            decoded.soundness[values and values.key] = True
        return _diagnose(loaded, chosen, findings)


def judge(loaded: Loaded, settings: Settings) -> list[Diagnostic]:
    """For a caller that goes on to analyse what the checks have not rejected."""
    chosen = targets(settings, loaded.module)
    return _diagnose(loaded, chosen, run_order.judge(loaded.module, chosen))


def is_sound(decoded: Decoded, values: Values | None, module: Module) -> bool:
    """Whether a view keeps SPIR-V's own rules. Validates it unless that is known already."""
    key = values and values.key
    if key not in decoded.soundness:
        env, reported = environment.NEWEST_UNIVERSAL, Reported(warnings=False)
        target = Target(env, with_implied_switches(env, Options()), reported=reported)
        own = module.view()
        [findings] = run_order.judge(own, [target])
        own.drop_facts()
        decoded.soundness[key] = all(finding.is_harmless for finding in findings)
    return decoded.soundness[key]


def faults(findings: Iterable[tuple[Finding, Target]]) -> list[Fault]:
    """Groups the findings that several targets share."""
    found: dict[object, Fault] = {}
    for finding, target in findings:
        fault = found.setdefault(finding.identity, [])
        if not fault or fault[-1][1] is not target:
            fault.append((finding, target))
    return list(found.values())


def _makes_invalid(finding: Finding) -> bool:
    rule = finding.rule
    return finding.is_rejection or (rule.severity == ERROR and rule.topic.standalone)


def _diagnose(
    loaded: Loaded, chosen: Sequence[Target], findings: Sequence[Sequence[Finding]]
) -> list[Diagnostic]:
    if not any(findings):
        return []
    from spvguard.validation.locator import Locator

    by_target = zip(chosen, findings, strict=True)
    found = faults((finding, target) for target, of_target in by_target for finding in of_target)
    return sorted(
        map(Locator(*loaded).diagnostic, found),
        key=lambda diagnostic: (diagnostic.instruction or 0, diagnostic.name, diagnostic.message),
    )
