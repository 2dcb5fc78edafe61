"""What a module needs because of the rules that hold with or without a profile.

Those rules do not state their needs. So the module is validated with everything that a device can
offer, and then with one thing less at a time, to see which of them it cannot do without.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Final

from spvguard.device.limits import DESCRIPTOR_LAYOUTS, descriptor_layouts, limit_of
from spvguard.device.names import bare
from spvguard.engine import run_order
from spvguard.engine.context import Finding
from spvguard.engine.targets import SWITCHED_BY, Target, with_implied_switches
from spvguard.model import options
from spvguard.model.device import Device
from spvguard.model.diagnostic import ERROR
from spvguard.model.options import Options
from spvguard.model.settings import Reported
from spvguard.rules.device.requirements import AnyOf, Requirement
from spvguard.rules.vulkan.layout import UNENFORCED
from spvguard.spirv.enums import Capability
from spvguard.spirv.environment import ENVIRONMENTS, VULKAN, Environment, dotted
from spvguard.spirv.grammar import Version
from spvguard.spirv.module import Module

_ENVIRONMENTS: Final = sorted(
    [env for env in ENVIRONMENTS.values() if env.family == VULKAN],
    key=lambda env: (env.version, env.spirv),
)
#: What turns each switch on. The scalar layout comes first, since it makes two others needless.
_ENABLERS: Final = {options.SCALAR_BLOCK_LAYOUT: ["scalarBlockLayout"]} | {
    switch: [name] for name, switch in SWITCHED_BY.items()
}
_ENABLERS[options.RELAX_BLOCK_LAYOUT] += ["1.1", "scalarBlockLayout"]
_ENABLERS[options.UNIFORM_BUFFER_STANDARD_LAYOUT] += ["scalarBlockLayout"]
_HEAP_DEVICE: Final = Device("", None, frozenset(), frozenset(["descriptorHeap"]), {})


class SmallDescriptors(Requirement, frozen=True):
    """The descriptors of one kind in a heap take at most this many bytes."""

    kind: str
    size: int

    @property
    def cause(self) -> str:
        return bare(DESCRIPTOR_LAYOUTS[self.kind][0])

    @property
    def amount_needed(self) -> int:
        return self.size

    def holds(self, device: Device, version: Version) -> bool:
        keys = DESCRIPTOR_LAYOUTS[self.kind]
        return all((limit_of(device, key) or 0) <= self.size for key in keys)

    def limits_wanted(self, device: Device) -> dict[str, Any]:
        return dict.fromkeys(DESCRIPTOR_LAYOUTS[self.kind], self.size)


class StandaloneRequirements:
    def __init__(self, module: Module, chosen: Options) -> None:
        self.module = module
        self.env = next((e for e in _ENVIRONMENTS if e.spirv >= module.version), _ENVIRONMENTS[-1])
        self.options = chosen._replace(switches=chosen.switches.difference(_ENABLERS))
        #: Each with the finding that shows it, or None for the version of SPIR-V itself.
        self.found: list[tuple[AnyOf | SmallDescriptors, Finding | None]] = []
        self.found.append((_version_for(self.env), None))
        #: The errors that no device would mend.
        self.errors = self._errors(self.env, self.options)
        if self.errors:
            self._find_environment()
            self._find_switches()
        if module.has(Capability.DescriptorHeapEXT):
            self._find_layouts()
        self.errors = [error for error in self.errors if error.rule is not UNENFORCED]

    def _errors(self, env: Environment, chosen: Options) -> list[Finding]:
        switches = with_implied_switches(env, chosen, on_device=True)
        # No hazard is an error, and a module may be judged here many times.
        target = Target(env, switches, reported=Reported(hazards=False))
        findings = run_order.judge(self.module, [target])[0]
        # The warning is about a layout that Vulkan forbids, although spirv-val accepts it.
        return [
            finding
            for finding in findings
            if finding.rule.severity == ERROR or finding.rule is UNENFORCED
        ]

    def _first_new(self, errors: list[Finding]) -> Finding | None:
        """The first error that is not among those that the module has on every device."""
        known = {(error.rule, error.inst) for error in self.errors}
        return next((error for error in errors if (error.rule, error.inst) not in known), None)

    def _find_environment(self) -> None:
        """A rejected declaration is reported only by the first validation, so keep its error."""
        first, self.options = self.errors, self.options.with_switches(_ENABLERS)
        rejected = [error for error in first if error.is_rejection]
        self.errors = self._errors(self.env, self.options)
        for env in _ENVIRONMENTS[_ENVIRONMENTS.index(self.env) + 1 :]:
            # spirv-val's vulkan1.1spv1.4 checks no capabilities, so it would mend too much.
            if self.errors and env.version > self.env.version:
                before, errors = self.errors, self._errors(env, self.options)
                if len(errors) < len(before):
                    self.env, self.errors = env, errors
                    self.found.append((_version_for(env), self._first_new(before)))
        self.errors += rejected

    def _find_switches(self) -> None:
        for switch, enablers in _ENABLERS.items():
            without = self.options._replace(switches=self.options.switches - {switch})
            if finding := self._first_new(self._errors(self.env, without)):
                self.found.append((AnyOf(" ".join(enablers)), finding))
            else:
                self.options = without

    def _find_layouts(self) -> None:
        for kind, (largest, _) in descriptor_layouts(_HEAP_DEVICE).items():
            self._find_descriptor_size(kind, largest)

    def _find_descriptor_size(self, kind: str, largest: int) -> None:
        """Halves the size of one kind of descriptor until the module's heap layout is valid."""
        last_error = None
        for size in _halved(largest):
            trial = self.options._replace(descriptor_layouts={kind: (size, size)})
            error = self._first_new(self._errors(self.env, trial))
            if error is None:
                if last_error:
                    self.found.append((SmallDescriptors(kind, size), last_error))
                return
            last_error = error
        if last_error:
            self.errors.append(last_error)


def _version_for(env: Environment) -> AnyOf:
    by_extension = env is ENVIRONMENTS["vulkan1.1spv1.4"]
    return AnyOf("1.2 VK_KHR_spirv_1_4" if by_extension else dotted(env.version))


def _halved(size: int) -> Iterator[int]:
    while size:
        yield size
        size //= 2
