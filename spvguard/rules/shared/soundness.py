"""Whether a module keeps SPIR-V's own rules, which the dataflow analyses rely on."""

from __future__ import annotations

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
    while cx.harmless_count < len(cx.findings):
        if not _is_harmless(cx.findings[cx.harmless_count]):
            return False
        cx.harmless_count += 1
    return True


def is_sound_stage(module: Module) -> bool:
    """For `module.fact`: validates a pipeline's stage, since stages are linked unchecked."""
    env = environment.NEWEST_UNIVERSAL
    target = Target(env, with_implied_switches(env, Options()), reported=Reported(warnings=False))
    # Checks mark what they reject, which would hide it from the other pipeline checks.
    copy = decoder.decode_words(module.words)
    [findings] = run_order.judge(copy, [target])
    copy.release()
    return all(map(_is_harmless, findings))


def _is_harmless(finding: Finding) -> bool:
    rule = finding.rule
    return not (finding.is_rejection or (rule.severity == ERROR and not rule.vuid_number))
