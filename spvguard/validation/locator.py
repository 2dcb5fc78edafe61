"""Turns findings into diagnostics: their text, and their place in the module and the source."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Final

from spvguard.analysis.descriptions import Descriptions
from spvguard.engine.context import DeviceHelp, Fault, clauses_of
from spvguard.engine.input_rules import ASSEMBLY_SYNTAX, UNDECODABLE, failure
from spvguard.engine.rule import TOOL_FAULT, Rule
from spvguard.model.diagnostic import (
    ERROR,
    ConfigChange,
    Diagnostic,
    Excerpt,
    Related,
    SourcePosition,
)
from spvguard.spirv import environment
from spvguard.spirv.assembly import Assembly
from spvguard.spirv.disassembler import instruction_text
from spvguard.spirv.enums import Op
from spvguard.spirv.errors import AssemblyError, DecodeError
from spvguard.spirv.generators import compiler_of
from spvguard.spirv.instruction import Instruction, entry_point_text
from spvguard.spirv.mentions import pieces, plain
from spvguard.spirv.module import Module

if TYPE_CHECKING:
    from spvguard.analysis.source import Origin, SourceMap

_LONGEST_EXCERPT: Final = 240


class Locator:
    def __init__(self, module: Module, assembly: Assembly | None) -> None:
        self.sources = _source_map(module)
        self.descriptions = module.fact(Descriptions)
        self.assembly = assembly
        self.compiler = compiler_of(module)
        self._excerpts: dict[Instruction, Excerpt] = {}

    def diagnostic(self, fault: Fault, stages: Mapping[str, Locator] | None = None) -> Diagnostic:
        """`stages` has the locator of each file, for a fault of a pipeline."""
        finding, env, stages = fault[0][0], fault[0][1].env, stages or {}
        rule, inst, help, but = finding.rule, finding.inst, finding.help, finding.but
        vuid = rule.vuid if env.family == environment.VULKAN else None
        entry_point = finding.entry.name if finding.entry else _only_entry_point(inst)
        message, mentions = self.descriptions.explained(finding.message), pieces(finding.message)
        if but:
            file, _, clause = but
            message += ", but " + stages[file].descriptions.explained(clause)
            mentions += pieces(clause)
        notes = [note for note in dict.fromkeys(finding.related) if note[0].index]
        related = [self._related(None, *note) for note in notes]
        related += [stages[note[0]]._related(*note) for note in finding.stage_notes]
        clauses = _joint_help(fault)
        device_help = help if isinstance(help, DeviceHelp) else DeviceHelp()
        excerpt = (self._excerpt(inst) if inst else Excerpt())._replace(
            fix=self._fix(rule),
            quotes={str(place.index): self._quote(place) for place, _ in notes},
            names_entry_point=entry_point_text(entry_point or "") in mentions,
            has_device_cause=finding.has_device_cause,
            ignores_device=rule.severity != ERROR and not finding.has_device_cause,
            help_clauses=[] if isinstance(help, str) else clauses,
            can_be_assumed=bool(device_help.assume) and device_help.is_cause_assumed,
            is_side_effect=device_help.is_side_effect,
            instead=plain(device_help.instead),
            changes=_changes(fault),
        )
        diagnostic = Diagnostic(
            rule.id,
            vuid,
            rule.severity,
            message,
            help="; ".join(clauses) or None,
            target_env=env.name,
            profiles=[target.device.name for _, target in fault if target.device],
            entry_point=entry_point,
            related=related,
            excerpt=excerpt,
            cause=plain(finding.cause) or None,
            amount=finding.amount,
            hides_dependents=finding.hides_dependents,
            is_standalone=rule.topic.standalone and not (vuid and rule.is_run_time),
        )
        if inst is None:
            return diagnostic
        line, column = self.position(inst)
        return diagnostic._replace(
            instruction=inst.index,
            byte_offset=4 * inst.offset,
            line=line,
            column=column,
            source=self.source(inst),
        )

    def _related(self, file: str | None, inst: Instruction, message: str) -> Related:
        return Related(plain(message), file, inst.index, self.position(inst)[0], self.source(inst))

    def source(self, inst: Instruction) -> SourcePosition | None:
        return _source_position(self._origin(inst))

    def _origin(self, inst: Instruction) -> Origin | None:
        return self.sources.origin(inst) if self.sources else None

    def _fix(self, rule: Rule) -> str:
        if rule.fix != TOOL_FAULT:
            return rule.fix
        # In assembly the message already says what to change.
        advice = (
            f"This is most likely a fault of {self.compiler}. Rebuild with a current version; "
            "if the fault stays, write this part of the shader another way and report it."
        )
        return "" if self.assembly else advice

    def _quote(self, inst: Instruction) -> str:
        excerpt = self._excerpt(inst)
        if self._origin(inst):
            return excerpt.source
        return excerpt.assembly or excerpt.instruction

    def _function(self, inst: Instruction) -> str:
        """Empty for an unnamed entry function, since the entry point's name is shown."""
        if inst.function is None:
            return ""
        entries = inst.function.entry_points
        is_nameless = inst.function.inst.id_text[1:].isdigit()
        if is_nameless and [entry.function for entry in entries] == [inst.function]:
            return ""
        return self.descriptions.explained(str(inst.function))

    def position(self, inst: Instruction) -> tuple[int | None, int | None]:
        return self.assembly.position_of_word(inst.offset) if self.assembly else (None, None)

    def _excerpt(self, inst: Instruction) -> Excerpt:
        if inst not in self._excerpts:
            line, origin = self.position(inst)[0], self._origin(inst)
            self._excerpts[inst] = Excerpt(
                shortened(instruction_text(inst)),
                self._function(inst),
                shortened(self.assembly.line(line)) if self.assembly and line else "",
                shortened(self.sources.text(origin)) if self.sources and origin else "",
            )
        return self._excerpts[inst]


def _source_map(module: Module) -> SourceMap | None:
    """None without an OpString, which any debug information needs to name its file."""
    if Op.String not in module.by_opcode:
        return None
    from spvguard.analysis.source import SourceMap

    return module.fact(SourceMap)


def syntax_error(problem: AssemblyError) -> Diagnostic:
    return failure(ASSEMBLY_SYNTAX, problem.message)._replace(
        line=problem.line,
        column=problem.column,
        excerpt=Excerpt(assembly=shortened(problem.line_text)),
    )


def decode_error(problem: DecodeError, assembly: Assembly | None) -> Diagnostic:
    diagnostic = failure(UNDECODABLE, problem.message)._replace(
        instruction=problem.index, byte_offset=4 * problem.offset
    )
    if assembly is None:
        return diagnostic._replace(excerpt=Excerpt(fix=UNDECODABLE.fix))
    line, column = assembly.position_of_word(problem.offset)
    quoted = Excerpt(assembly=shortened(assembly.line(line)) if line else "")
    return diagnostic._replace(line=line, column=column, excerpt=quoted)


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_EXCERPT else text[:_LONGEST_EXCERPT] + "..."


def _joint_help(fault: Fault) -> list[str]:
    """The first clause of every profile's help, then the second, and so on, without repeats."""
    helps = [clauses_of(finding.help) for finding, _ in fault]
    in_order = chain.from_iterable(zip_longest(*helps, fillvalue=""))
    return [plain(clause) for clause in dict.fromkeys(in_order) if clause]


def _changes(fault: Fault) -> list[ConfigChange]:
    helps = [finding.help for finding, _ in fault if isinstance(finding.help, DeviceHelp)]
    return [change for help in helps for change in help.changes]


def _only_entry_point(inst: Instruction | None) -> str | None:
    entries = inst.function.entry_points if inst and inst.function else []
    return entries[0].name if len(entries) == 1 else None


def _source_position(origin: Origin | None) -> SourcePosition | None:
    if origin is None:
        return None
    path = origin.file.replace("\\", "/")
    return SourcePosition(path, origin.line, origin.column or None, origin.end_column or None)
