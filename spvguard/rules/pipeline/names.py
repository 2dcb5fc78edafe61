"""Inputs whose location links them to one output, while their name matches another."""

from __future__ import annotations

import re
from typing import Final

from spvguard.analysis.interface.components import Part, parts_of
from spvguard.analysis.interface.interfaces import InterfaceVariable, interface_of
from spvguard.analysis.pointers import used_globals
from spvguard.engine.registry import checks_pipeline
from spvguard.model.diagnostic import WARNING
from spvguard.rules.pipeline.context import PIPELINES, PipelineContext, Remark, Stage
from spvguard.rules.pipeline.stages import adjacent_stages
from spvguard.spirv.enums import Op

NAME: Final = PIPELINES.rule(
    "pipeline-input-name",
    "An input is not fed by an output of another name while an output of its own name exists.",
    fix="Give the input the location of its namesake. HLSL compilers number inputs and outputs in "
    "the order of their declarations, whatever their semantics, so declare them in one order.",
    severity=WARNING,
)

#: The direction in a name: DXC's `in.var.`, the struct of other HLSL compilers, and
#: the prefix of `inNormal` or `out_normal`.
_DIRECTION: Final = re.compile(r"(.*\.|(in|out)_var_)?((in|out)(_|(?=[A-Z])))?")
#: A number, or what a compiler or a disassembler makes of one.
_NO_NAME: Final = re.compile(r"_?\d*")


@checks_pipeline
def inputs_are_fed_by_their_namesakes(cx: PipelineContext) -> None:
    for earlier, later in adjacent_stages(cx):
        outputs = _named(earlier, interface_of(earlier.module, earlier.entry).outputs)
        by_name = dict(outputs)
        by_place = {(part.location, part.component): (name, part) for name, part in outputs}
        used = used_globals(later.module, later.entry)
        for name, part in _named(later, interface_of(later.module, later.entry).inputs):
            feeding_name, feeding = by_place.get((part.location, part.component), (name, part))
            if feeding_name == name or name not in by_name or part.owner.variable not in used:
                continue
            namesake = by_name[name]
            where = f"location {part.location}"
            there = (
                f"{earlier} writes {feeding} there, and {namesake} at location {namesake.location}"
            )
            cx.report(
                NAME,
                Remark(later, part.owner.variable, f"the input {part} takes {where}"),
                Remark(earlier, feeding.owner.variable, there),
                cause=where,
                notes=[Remark(earlier, namesake.owner.variable, f"{namesake} is declared here")],
            )


def _named(stage: Stage, variables: list[InterfaceVariable]) -> list[tuple[str, Part]]:
    """The first part of each variable or member that has a name."""
    firsts: dict[tuple[object, int | None], Part] = {}
    for variable in variables:
        for parts in parts_of(stage.module, variable):
            for part in parts:
                firsts.setdefault((variable.variable, part.member), part)
    return [(name, part) for part in firsts.values() if (name := _plain_name(part))]


def _plain_name(part: Part) -> str:
    variable = part.owner.variable
    if part.member is None:
        # In assembly, `name` is the %name, which may have been changed to make it unique.
        names = [user.string(1) for user in variable.users if user.opcode == Op.Name]
        name = names[0] if names else variable.name
    else:
        name = part.owner.type.without_arrays.member_names.get(part.member, "")
    name = _DIRECTION.sub("", name, count=1)
    return "" if _NO_NAME.fullmatch(name) else name.lower()
