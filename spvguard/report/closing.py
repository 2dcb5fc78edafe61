"""The closing lines of a run."""

from spvguard.report.text import counted, safe_lines
from spvguard.runs.results import CHECKED, Report
from spvguard.spirv.environment import NEWEST_UNIVERSAL, NEWEST_VULKAN


def closing_lines(report: Report) -> str:
    """They never hold "error:", which build tools would take for one more diagnostic."""
    files = report.files
    with_findings = [file for file in files if file.diagnostics]
    errors = sum(len(file.errors) for file in with_findings)
    warnings = sum(len(file.diagnostics) for file in with_findings) - errors
    failing = counted(sum(bool(file.errors) for file in with_findings), "file")
    parts = [f"{counted(errors, 'error')} in {failing}" if errors else "no errors"]
    if warnings:
        parts.append(counted(warnings, "warning"))
    if muted := sum(file.muted for file in files):
        parts.append(f"{counted(muted, 'finding')} muted")
    if baselined := sum(file.baselined for file in files):
        parts.append(f"{counted(baselined, 'known error')} in the baseline")
    checked = sum(file.modules for file in files if file.status == CHECKED)
    if unreadable := sum(file.status != CHECKED for file in files):
        parts.append(f"{counted(unreadable, 'file')} could not be read")
    lines = list(report.notices)
    lines.append(f"Checked {counted(checked, 'module')}: {', '.join(parts)}.")
    if partly := [file.path for file in files if file.is_partly_checked]:
        others = f" and {counted(len(partly) - 1, 'more file')}" if len(partly) > 1 else ""
        cause = "it is built on an error that is ignored or in the baseline"
        lines.append(f"Part of {partly[0]}{others} was not checked: {cause}.")
    if any(file.target_is_auto for file in files):
        lines.append(
            f"The target is auto: {NEWEST_VULKAN} for shaders, "
            f"{NEWEST_UNIVERSAL} for kernels. Set target-env to choose."
        )
    return safe_lines(lines)
