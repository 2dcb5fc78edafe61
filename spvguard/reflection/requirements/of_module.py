"""What one module requires of a device, as plain data that a cache can hold."""

from __future__ import annotations

from typing import NamedTuple

from spvguard.engine.context import Finding
from spvguard.engine.targets import Target
from spvguard.model.diagnostic import Diagnostic, SourcePosition
from spvguard.model.options import Options
from spvguard.reflection.requirements.standalone import SmallDescriptors, StandaloneRequirements
from spvguard.rules.device.cooperative_matrices import FlexibleDimensions
from spvguard.rules.device.judge import needs_of
from spvguard.rules.device.mesh import MeshOutputMemory
from spvguard.rules.device.requirements import AnyOf, Impossible, Within
from spvguard.rules.device.resources import DescriptorCount
from spvguard.spirv.environment import dotted
from spvguard.validation.decoded import Loaded
from spvguard.validation.locator import Locator

#: The requirements that say which value a device must have. Others only test a given value.
Definite = (
    AnyOf | FlexibleDimensions | Within | DescriptorCount | MeshOutputMemory | SmallDescriptors
)


class Reason(NamedTuple):
    """The attributes are the keys of the JSON output."""

    path: str
    message: str
    rule: str | None = None
    vuid: str | None = None
    instruction: int | None = None
    line: int | None = None
    #: A variant's defines, or the name of an embedded array.
    module: str | None = None
    source: SourcePosition | None = None

    @staticmethod
    def of(path: str, found: Diagnostic) -> Reason:
        return Reason(
            path,
            found.message,
            found.rule,
            found.vuid,
            found.instruction,
            found.line,
            found.module,
            found.source,
        )


#: A `Need` as plain data: its requirement, and its place in a file.
Demand = tuple[Definite, Reason]


class ModuleRequirements(NamedTuple):
    demands: list[Demand]
    #: The errors that no device would mend.
    errors: list[Diagnostic]


def requirements_of(path: str, loaded: Loaded, options: Options) -> ModuleRequirements:
    """`loaded` is a module for Vulkan that no pass has used."""
    module = loaded.module
    standalone = StandaloneRequirements(module, options)
    locator, target = Locator(*loaded), Target(standalone.env, standalone.options)

    def reason(finding: Finding | None) -> Reason:
        if finding is None:
            return Reason(path, f"the module is SPIR-V {dotted(module.version)}")
        rule, inst, message = finding.rule, finding.inst, finding.message
        found = Reason(path, locator.descriptions.explained(message), rule.id, rule.vuid)
        if inst is None:
            return found
        line, source = locator.position(inst)[0], locator.source(inst)
        return found._replace(instruction=inst.index, line=line, source=source)

    needs = module.fact(needs_of)
    errors = [
        locator.diagnostic([(error, target)]) for error in standalone.errors + needs.state.findings
    ]
    demands: list[Demand] = [
        (requirement, reason(finding)) for requirement, finding in standalone.found
    ]
    for need in needs.found:
        requirement, located = need.requirement, need.located()
        finding = Finding(need.rule, located.inst, located.message, cause=requirement.cause)
        if isinstance(requirement, Impossible):
            errors.append(locator.diagnostic([(finding, target)]))
        elif isinstance(requirement, AnyOf | Within):
            demands.append((requirement, reason(finding)))
    return ModuleRequirements(demands, errors)
