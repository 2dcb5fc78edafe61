"""Reports what is newer than the grammar, and withdraws the findings that it may explain."""

from typing import Final

from spvguard.engine.context import Finding
from spvguard.engine.input_rules import INTERNAL_ERROR, NEWER_SPIRV
from spvguard.model.diagnostic import ERROR
from spvguard.spirv import grammar
from spvguard.spirv.enums import Capability, ExecutionModel, Op
from spvguard.spirv.module import Module, Unknown

_FIRST_OF_EXTENSIONS: Final = 4096

# The rules that miss something which an unknown part may supply.
_NEED_A_MODE: Final = (
    "mode-missing",
    "workgroup-size-missing",
    "builtin-execution-mode",
    "fragment-interlock-mode",
)
_NEED_DERIVATIVES: Final = ("derivative-stage", "image-stage")
_NEED_A_DECLARATION: Final = (
    "entry-point-missing",
    "graph-entry-point-missing",
    "misc-handle-width",
)
_NEED_AN_EXTENSION: Final = ("extension-missing", "capability-not-in-environment")
#: These follow a value back to its variable, and lose the trail at a broken instruction.
_NEED_AN_ORIGIN: Final = ("heap-buffer", "image-processing-decoration")


def findings_for(module: Module) -> list[Finding]:
    """One for each unknown number or name, at its first use."""
    first_uses: dict[str, Unknown] = {}
    for part in module.unknown:
        first_uses.setdefault(part.message, part)
    return [
        Finding(
            NEWER_SPIRV,
            part.inst,
            part.message,
            hides_dependents=not part.is_label_only,
            is_rejection=part.hides_code,
        )
        for part in first_uses.values()
    ]


def without_guesses(module: Module, findings: list[Finding]) -> list[Finding]:
    rules: set[str] = set()
    has_unknown_mode = False
    for part in module.unknown:
        inst = part.inst
        if inst is None:
            rules.update(_NEED_AN_EXTENSION)
        elif part.kind == "ExecutionMode":
            has_unknown_mode = True
        elif part.kind == "opcode" and inst.function is None and not inst.id:
            rules.update(_NEED_A_DECLARATION)
            if inst.refs and inst.refs[0].opcode == Op.Function:
                has_unknown_mode = True
        if part.hides_code and part.kind != "Capability":
            rules.update(_NEED_AN_ORIGIN)
    if has_unknown_mode:
        rules.update(_NEED_A_MODE)
        findings = [finding for finding in findings if not _lacks_derivative_group(finding)]
    return [finding for finding in findings if finding.rule.id not in rules]


def _lacks_derivative_group(finding: Finding) -> bool:
    entry = finding.entry
    is_compute_like = entry is not None and entry.model > ExecutionModel.Fragment
    return is_compute_like and finding.rule.id in _NEED_DERIVATIVES


def with_every_capability(module: Module) -> Module | None:
    """A view with all that a new capability may imply or allow; None if the module has none.

    The capabilities of past extensions stand for that, with the core ones that they imply.
    """
    if not any(part.kind == "Capability" for part in module.unknown):
        return None
    rows = grammar.kind("Capability").enumerants.rows
    granted = {number for number in rows if number >= _FIRST_OF_EXTENSIONS}
    granted.update([implied for number in granted for implied in rows[number][4]])
    granted.add(Capability.Matrix)
    # These would make it another kind of module.
    granted -= {Capability.Kernel, Capability.Addresses, Capability.Linkage}
    if module.has(Capability.Kernel):
        granted.discard(Capability.Shader)
    view = module.view()
    view.capabilities = module.capabilities | granted
    return view


def confirmed(findings: list[Finding], with_capabilities: list[Finding]) -> list[Finding]:
    """The findings that no capability would mend. What a device lacks, it lacks in any case."""
    remaining = {(finding.rule.id, finding.inst) for finding in with_capabilities}
    return [
        finding
        for finding in findings
        if (finding.rule.id, finding.inst) in remaining
        or finding.rule.id in (NEWER_SPIRV.id, INTERNAL_ERROR.id)
        or (finding.rule.severity == ERROR and not finding.rule.topic.standalone)
    ]
