"""What a check is given: the module, the target, and a way to report."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, final

from spvguard.engine.input_rules import NEWER_SPIRV
from spvguard.engine.rule import Rule
from spvguard.engine.rule_groups import GROUPS
from spvguard.engine.targets import Target
from spvguard.engine.wording import Note, any_of, run_by
from spvguard.model.device import Device
from spvguard.model.diagnostic import ERROR, WARNING, ConfigChange
from spvguard.model.options import LIMITS
from spvguard.spirv import environment
from spvguard.spirv.environment import Environment
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Function, Module


class DeviceHelp(NamedTuple):
    """The clauses of the help for a need that a profile does not meet. Any may be empty."""

    #: What to write instead.
    instead: str = ""
    #: What the profile has.
    shortfall: str = ""
    #: How to assume it, if an application can test for it.
    assume: str = ""
    #: What the profile would have to say.
    profile: str = ""
    #: Whether the cause is that of another finding, whose fix also resolves this one.
    is_side_effect: bool = False
    #: What the clauses propose for the config, as data.
    changes: Sequence[ConfigChange] = ()
    #: Whether the cause is the very name that `assume` would take.
    is_cause_assumed: bool = True


#: One text, or clauses. A clause that is the same on several profiles is said once.
Help = str | tuple[str, ...] | DeviceHelp


def clauses_of(help: Help) -> tuple[str, ...]:
    if isinstance(help, DeviceHelp):
        return help.instead, help.shortfall, help.assume, help.profile
    return (help,) if isinstance(help, str) else help


#: A note in one stage of a pipeline, with that stage's file first. Its ids are those of the file.
StageNote = tuple[str, Instruction, str]


class Finding(NamedTuple):
    """What a check reports. Its texts still hold their mentions: see `spirv.mentions`."""

    rule: Rule
    #: None for the header, or for the module as a whole.
    inst: Instruction | None
    message: str
    help: Help = ""
    related: Sequence[Note] = ()
    entry: EntryPoint | None = None
    #: See `Diagnostic` for these three.
    cause: str = ""
    amount: int | float | None = None
    hides_dependents: bool = False
    #: Whether it comes from `Context.reject`.
    is_rejection: bool = False
    #: In a pipeline: the stage that `inst` is in, the clause after ", but", and the notes.
    file: str = ""
    but: StageNote | None = None
    stage_notes: Sequence[StageNote] = ()

    @property
    def identity(self) -> object:
        """Equal for the findings of several targets that are one fault."""
        stage = self.entry if self.file else None
        return self.rule, self.inst, self.message, self.cause, stage, self.but

    @property
    def has_device_cause(self) -> bool:
        """A check says that its cause is a feature, limit or version by giving help in clauses."""
        return bool(self.cause) and not isinstance(self.help, str)

    @property
    def is_harmless(self) -> bool:
        """Whether the dataflow analyses can still rely on the module."""
        rule = self.rule
        if rule is NEWER_SPIRV:
            return not self.is_rejection
        return not (self.is_rejection or (rule.severity == ERROR and not rule.vuid_number))


#: One fault: its finding on each target that has it.
Fault = list[tuple[Finding, Target]]


class PassState:
    """What one pass has found and rejected. The contexts of device and pipeline checks hold one,
    since an interpreted class cannot derive from a compiled one.
    """

    def __init__(self, broken: set[Instruction | Function]) -> None:
        self.broken = broken
        self.findings: list[Finding] = []
        #: How many of the first findings `is_sound` has found harmless, so that it reads each once.
        self.harmless_count = 0
        self.target_was_read = False


@final
class Context(PassState):
    """Profiles differ in `env`, `allows`, `descriptor_layout` and `device` alone, so only a check
    that reads one of those is run again for each further profile. Never cache what they give.
    """

    def __init__(self, module: Module, target: Target) -> None:
        super().__init__(module.broken)
        self.module = module
        self.vulkan = target.env.family == environment.VULKAN
        self.opencl = target.env.family == environment.OPENCL
        self.application = target.application
        self.wants_hazards = target.reported.hazards
        #: False in the pass for one profile, which must not change what the other passes see.
        self.may_reject = True
        self._target = target
        chosen = target.options.limits
        self._limits = {**LIMITS, **chosen} if chosen else LIMITS

    @property
    def env(self) -> Environment:
        self.target_was_read = True
        return self._target.env

    @property
    def device(self) -> Device | None:
        self.target_was_read = True
        return self._target.device

    def allows(self, switch: str) -> bool:
        """Whether a switch of `spvguard.model.options` is on: chosen, or implied by the target."""
        self.target_was_read = True
        return switch in self._target.options.switches

    def descriptor_layout(self, kind: str) -> tuple[int, int] | None:
        self.target_was_read = True
        return self._target.options.descriptor_layouts.get(kind)

    def wants(self, rule: Rule) -> bool:
        """Whether a finding of this rule could show in the report."""
        reported = self._target.reported
        if not reported.hazards and rule.id in GROUPS["hazards"]:
            return False
        if rule.id in reported.turned_on or rule.vuid_number in reported.turned_on:
            return True
        return rule.severity == ERROR or (rule.severity == WARNING and reported.warnings)

    def limit(self, name: str) -> int:
        """A universal limit, by the name of its option."""
        return self._limits[name]

    def report(
        self,
        rule: Rule,
        inst: Instruction | None,
        message: str,
        help: Help = "",
        related: Sequence[Note] = (),
        entry: EntryPoint | None = None,
        cause: str = "",
        amount: int | float | None = None,
        hides_dependents: bool = False,
    ) -> None:
        """Record a fault, unless the instruction is already known to be broken.

        `cause` names the feature, limit or version that would mend it, if there is one.
        """
        if inst is None or inst not in self.broken:
            self.findings.append(
                Finding(rule, inst, message, help, related, entry, cause, amount, hides_dependents)
            )

    def reject(
        self,
        rule: Rule,
        inst: Instruction,
        message: str,
        related: Sequence[Note] = (),
        help: Help = "",
        also: Sequence[Instruction] = (),
    ) -> None:
        """Report a fault that makes `inst` unusable: it and what is built on it are then skipped.

        So are the instructions in `also`. Only for errors that hold on every profile.
        """
        if not self.may_reject:
            self.report(rule, inst, message, help, related)
        elif inst not in self.broken:
            hides = self.module.invalidate(inst, *also)
            self.findings.append(
                Finding(
                    rule, inst, message, help, related, hides_dependents=hides, is_rejection=True
                )
            )

    def require_stage(
        self, rule: Rule, inst: Instruction, allowed: Collection[int], what: str = ""
    ) -> None:
        """Report `inst` for each stage that runs it and is not among the allowed ones."""
        if inst.function is None:
            return
        for model, entry in inst.function.stages.items():
            if model not in allowed:
                only = any_of("ExecutionModel", allowed)
                message = f"{what or inst.opname} is for {only} shaders only, but {entry} runs it"
                self.report(rule, inst, message, related=run_by(inst, entry), entry=entry)
