"""Whether a module keeps SPIR-V's own rules, which the dataflow analyses rely on."""

from spvguard.engine.context import Context


def is_sound(cx: Context) -> bool:
    """Judges by the findings so far, so call it only after the checks of functions have run."""
    while cx.harmless_count < len(cx.findings):
        if not cx.findings[cx.harmless_count].is_harmless:
            return False
        cx.harmless_count += 1
    return True
