"""Gives a finding its place: in the binary, in the assembly and in the shader's source."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

from spvguard.analysis.source import Origin, SourceMap
from spvguard.diagnostic import Diagnostic, Excerpt, Related, SourcePosition
from spvguard.rules.context import Finding
from spvguard.settings import Target
from spvguard.spirv import environment
from spvguard.spirv.assembly import Assembly
from spvguard.spirv.disassembler import instruction_text
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_LONGEST_EXCERPT: Final = 240


class Locator:
    def __init__(self, module: Module, assembly: Assembly | None) -> None:
        self.sources = module.fact(SourceMap)
        self.assembly = assembly
        self._excerpts: dict[Instruction, Excerpt] = {}

    def diagnostic(self, finding: Finding, failing: Sequence[Target]) -> Diagnostic:
        rule, inst, env = finding.rule, finding.inst, failing[0].env
        diagnostic = Diagnostic(
            rule.id,
            rule.vuid if env.family == environment.VULKAN else None,
            rule.severity,
            finding.message,
            help=finding.help or None,
            target_env=env.name,
            profiles=[target.device.name for target in failing if target.device],
            entry_point=finding.entry.name if finding.entry else _only_entry_point(inst),
            related=[self.related(*note) for note in finding.related if note[0].index],
            excerpt=Excerpt(fix=rule.fix),
        )
        if inst is None:
            return diagnostic
        line, column = self._position(inst)
        return diagnostic._replace(
            instruction=inst.index,
            byte_offset=4 * inst.offset,
            line=line,
            column=column,
            source=_source_position(self.sources.origin(inst)),
            excerpt=self._excerpt(inst)._replace(fix=rule.fix),
        )

    def related(self, inst: Instruction, message: str) -> Related:
        source = _source_position(self.sources.origin(inst))
        return Related(message, None, inst.index, self._position(inst)[0], source)

    def _position(self, inst: Instruction) -> tuple[int | None, int | None]:
        return self.assembly.position_of_word(inst.offset) if self.assembly else (None, None)

    def _excerpt(self, inst: Instruction) -> Excerpt:
        if inst not in self._excerpts:
            line, origin = self._position(inst)[0], self.sources.origin(inst)
            self._excerpts[inst] = Excerpt(
                shortened(instruction_text(inst)),
                str(inst.function) if inst.function else "",
                shortened(self.assembly.line(line)) if self.assembly and line else "",
                shortened(self.sources.text(origin)) if origin else "",
            )
        return self._excerpts[inst]


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_EXCERPT else text[:_LONGEST_EXCERPT] + "..."


def _only_entry_point(inst: Instruction | None) -> str | None:
    entries = inst.function.entry_points if inst and inst.function else []
    return entries[0].name if len(entries) == 1 else None


def _source_position(origin: Origin | None) -> SourcePosition | None:
    if origin is None:
        return None
    return SourcePosition(origin.file.replace("\\", "/"), origin.line, origin.column or None)
