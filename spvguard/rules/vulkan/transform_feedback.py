"""The offsets, strides and streams of the outputs that transform feedback captures."""

from typing import Final, NamedTuple

from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.layout import SCALAR, Layout, measures
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_mode
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import defined_here
from spvguard.model.diagnostic import WARNING
from spvguard.spirv.enums import Decoration, ExecutionMode, StorageClass
from spvguard.spirv.instruction import Annotation, Instruction, Type
from spvguard.spirv.module import EntryPoint

_FEEDBACK: Final = Topic(
    "transform feedback",
    why="Captured outputs are written to a buffer just as their decorations say.",
    link=f"{VULKAN_SPEC}#vertexpostproc-transform-feedback",
    fix="Correct the xfb_buffer, xfb_stride, xfb_offset and stream qualifiers of the outputs.",
)

INCOMPLETE: Final = _FEEDBACK.rule(
    "xfb-incomplete",
    "An output with an Offset has or inherits an XfbBuffer and an XfbStride.",
    "04716",
)
WIDTH: Final = _FEEDBACK.rule(
    "xfb-width",
    "A captured output is made of 32-bit and 64-bit numbers.",
    "04692",
    fix="Widen the output to 32 bits.",
)
ALIGNMENT: Final = _FEEDBACK.rule(
    "xfb-alignment", "A captured output with 32-bit numbers is at a multiple of 4 bytes.", "04691"
)
WIDE_ALIGNMENT: Final = ALIGNMENT.tagged(
    "04687", "A captured output with 64-bit numbers is at a multiple of 8 bytes."
)
# A warning, because glslang aligns each member that has its own xfb_offset, but not the block.
BLOCK_START: Final = ALIGNMENT.tagged(
    "04690", "A block that captures a 64-bit member starts at a multiple of 8 bytes.", WARNING
)
BLOCK_SIZE: Final = ALIGNMENT.tagged(
    "04689", "A block that captures a 64-bit member has a stride that is a multiple of 8 bytes."
)
STRIDES: Final = _FEEDBACK.rule(
    "xfb-mismatch", "All outputs with the same XfbBuffer have the same XfbStride.", "04693"
)
STREAMS: Final = STRIDES.tagged(
    "04694", "All outputs that one buffer captures have the same Stream."
)
BUFFERS: Final = STRIDES.tagged("04697", "All members of a block go to one buffer.")
OVERLAP: Final = _FEEDBACK.rule(
    "xfb-overlap", "No two outputs are captured to the same bytes of a buffer.", "04696"
)


class _XfbOutput(NamedTuple):
    """An output variable, or one member of the struct in it."""

    variable: Instruction
    member: int | None
    type: Type
    offset: int | None
    buffer: int | None
    stride: int | None
    stream: int

    def __str__(self) -> str:
        if self.member is None:
            return str(self.variable)
        names = data_type(self.variable).without_arrays.member_names
        return f"{self.variable}.{names.get(self.member) or self.member}"

    @property
    def widths(self) -> set[int]:
        return {scalar.width for scalar in self.type.held_scalars}


@checks_mode(ExecutionMode.Xfb)
def captured(cx: Context, entry: EntryPoint) -> None:
    buffers: dict[int, list[_XfbOutput]] = {}
    for variable in dict.fromkeys(entry.interface):
        if variable.type.storage == StorageClass.Output and variable not in cx.broken:
            outputs = _outputs(variable)
            _check_block(cx, outputs)
            for output in outputs:
                _check_output(cx, output)
                if output.buffer is not None:
                    buffers.setdefault(output.buffer, []).append(output)
    for outputs in buffers.values():
        _check_buffer(cx, outputs)


def _value(annotation: Annotation | None) -> int | None:
    return None if annotation is None else annotation.value


def _outputs(variable: Instruction) -> list[_XfbOutput]:
    held = data_type(variable)
    struct = held.without_arrays
    shared = Decoration.XfbBuffer, Decoration.XfbStride, Decoration.Stream
    inherited = [variable.decoration(kind) for kind in shared]
    offset = variable.decoration(Decoration.Offset)
    if offset or not struct.is_struct:
        buffer, stride, stream = map(_value, inherited)
        return [_XfbOutput(variable, None, held, _value(offset), buffer, stride, stream or 0)]
    outputs = []
    for member, type in enumerate(struct.members):
        buffer, stride, stream = [
            _value(struct.decoration(kind, member) or outer)
            for kind, outer in zip(shared, inherited, strict=True)
        ]
        start = _value(struct.decoration(Decoration.Offset, member))
        outputs.append(_XfbOutput(variable, member, type, start, buffer, stride, stream or 0))
    return outputs


def _report(
    cx: Context, rule: Rule, output: _XfbOutput, problem: str, other: _XfbOutput | None = None
) -> None:
    related = (
        defined_here(other.variable) if other and other.variable is not output.variable else []
    )
    cx.report(rule, output.variable, f"the output {output} {problem}", related=related)


def _check_output(cx: Context, output: _XfbOutput) -> None:
    if output.offset is None:
        return
    widths = output.widths
    if output.buffer is None or output.stride is None:
        missing = "XfbBuffer" if output.buffer is None else "XfbStride"
        _report(cx, INCOMPLETE, output, f"has an Offset, but no {missing}")
    if not widths <= {32, 64}:
        _report(
            cx, WIDTH, output, f"is {output.type}, but only 32-bit and 64-bit types are captured"
        )
    elif output.offset % (alignment := 8 if 64 in widths else 4):
        problem = f"is at offset {output.offset}, but {output.type} needs a multiple of {alignment}"
        _report(cx, WIDE_ALIGNMENT if 64 in widths else ALIGNMENT, output, problem)


def _check_block(cx: Context, members: list[_XfbOutput]) -> None:
    _check_all_equal(cx, BUFFERS, "XfbBuffer", [(member, member.buffer) for member in members])
    placed = [
        member for member in members if member.offset is not None and member.member is not None
    ]
    wide = next((member for member in placed if 64 in member.widths), None)
    if wide is None:
        return
    first = placed[0]
    if first is not wide and (first.offset or 0) % 8:
        needed = f"the 64-bit member {wide} needs a multiple of 8"
        problem = f"starts its block at offset {first.offset}, but {needed}"
        _report(cx, BLOCK_START, first, problem)
    if (wide.stride or 0) % 8:
        problem = f"is 64-bit, so its XfbStride must be a multiple of 8, but is {wide.stride}"
        _report(cx, BLOCK_SIZE, wide, problem)


def _check_buffer(cx: Context, outputs: list[_XfbOutput]) -> None:
    _check_all_equal(cx, STRIDES, "XfbStride", [(output, output.stride) for output in outputs])
    # Compilers give the default buffer to outputs of every stream, even if they are not captured.
    placed = [output for output in outputs if output.offset is not None]
    _check_all_equal(cx, STREAMS, "Stream", [(output, output.stream) for output in placed])
    sizes = measures(cx.module, Layout(SCALAR))
    end, last = 0, None
    for output in sorted(placed, key=lambda output: output.offset or 0):
        start = output.offset or 0
        if start < end:
            problem = (
                f"at offset {start} of buffer {output.buffer} overlaps {last}, which ends at {end}"
            )
            _report(cx, OVERLAP, output, problem, last)
        if (own_end := start + sizes.of(output.type).size) > end:
            end, last = own_end, output


def _check_all_equal(
    cx: Context, rule: Rule, what: str, values: list[tuple[_XfbOutput, int | None]]
) -> None:
    given = [(output, value) for output, value in values if value is not None]
    for output, value in given[1:]:
        first, expected = given[0]
        if value != expected:
            _report(cx, rule, output, f"has {what} {value}, but {first} has {expected}", first)
            return
