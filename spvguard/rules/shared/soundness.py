"""Whether a module keeps SPIR-V's own rules, which the dataflow analyses rely on."""

from __future__ import annotations

from collections.abc import Iterable

from spvguard.engine import run_order
from spvguard.engine.context import Context, Finding
from spvguard.engine.targets import Target, with_implied_switches
from spvguard.model.diagnostic import ERROR
from spvguard.model.options import Options
from spvguard.model.settings import Reported
from spvguard.spirv import decoder, environment
from spvguard.spirv.module import Module


def is_sound(cx: Context) -> bool:
    """Judges by the findings so far, so call it only after the checks of functions have run."""
    return not cx.findings or _are_harmless(cx.findings)


def is_sound_stage(module: Module) -> bool:
    """For `module.fact`: validates a pipeline's stage, since stages are linked unchecked."""
    env = environment.NEWEST_UNIVERSAL
    target = Target(env, with_implied_switches(env, Options()), reported=Reported(warnings=False))
    # Checks mark what they reject, which would hide it from the other pipeline checks.
    copy = decoder.decode_words(list(module.words))
    [findings] = run_order.judge(copy, [target])
    copy.release()
    return _are_harmless(findings)


def _are_harmless(findings: Iterable[Finding]) -> bool:
    return not any(
        each.is_rejection or (each.rule.severity == ERROR and not each.rule.vuid_number)
        for each in findings
    )
