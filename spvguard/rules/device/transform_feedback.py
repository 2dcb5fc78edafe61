"""The streams and buffers of transform feedback."""

from collections.abc import Iterator
from typing import Final

from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.layout import SCALAR, extent
from spvguard.engine.registry import checks_device
from spvguard.rules.device.needs import FEATURES, LIMITS, Needs, default_integer, reached_from
from spvguard.rules.device.requirements import Within
from spvguard.spirv.enums import Capability, Decoration, ExecutionMode, Op, StorageClass
from spvguard.spirv.instruction import Annotation, Instruction
from spvguard.spirv.module import EntryPoint, Module

STREAM: Final = LIMITS.rule(
    "device-xfb-streams", "Streams are numbered below maxTransformFeedbackStreams.", "06312"
)
EMITTED_STREAM: Final = STREAM.tagged("06310")
STRIDE: Final = LIMITS.rule(
    "device-xfb-stride",
    "The stride of a feedback buffer is at most maxTransformFeedbackBufferDataStride.",
    "06313",
)
BUFFER_SIZE: Final = LIMITS.rule(
    "device-xfb-size",
    "What one vertex writes is within the device's limits for one buffer and for one stream.",
    "06308",
)
STREAM_SIZE: Final = BUFFER_SIZE.tagged("06309")
STREAM_PRIMITIVES: Final = FEATURES.rule(
    "device-xfb-primitives",
    "Emitting lines or triangles to several streams needs transformFeedbackStreamsLinesTriangles.",
    "06311",
)

_STREAMS: Final = "maxTransformFeedbackStreams"


@checks_device(Capability.TransformFeedback, Capability.GeometryStreams)
def streams_and_buffers(needs: Needs, module: Module) -> None:
    if highest := _highest(module, Decoration.Stream):
        what = f"{highest.target} is in stream {highest.value}"
        needs.within(STREAM, highest.inst, what, Within(_STREAMS, highest.value + 1))
    if highest := _highest(module, Decoration.XfbStride):
        what = f"{highest.target} has an XfbStride of {highest.value}"
        limit = Within("maxTransformFeedbackBufferDataStride", highest.value)
        needs.within(STRIDE, highest.inst, what, limit)
    emissions = module.all(Op.EmitStreamVertex, Op.EndStreamPrimitive)
    streams = {default_integer(module, inst.ref(0)) or 0: inst for inst in reversed(emissions)}
    if streams and (last := max(streams)) >= 0:
        what = f"{streams[last].opname} names stream {last}"
        needs.within(EMITTED_STREAM, streams[last], what, Within(_STREAMS, last + 1))
    for entry in needs.entries:
        _primitives(needs, entry)
        _sizes(needs, entry)


def _highest(module: Module, decoration: int) -> Annotation | None:
    found = module.annotations.get(decoration, [])
    return max(found, key=lambda annotation: annotation.value) if found else None


def _primitives(needs: Needs, entry: EntryPoint) -> None:
    emissions = reached_from(entry, needs.module.all(Op.EmitStreamVertex))
    streams = {default_integer(needs.module, inst.ref(0)) for inst in emissions} - {None}
    if len(streams) > 1 and ExecutionMode.OutputPoints not in entry.modes:
        what = f"{entry}, which emits lines or triangles to {len(streams)} streams,"
        option = "transformFeedbackStreamsLinesTriangles="
        needs.any_of(STREAM_PRIMITIVES, entry.inst, what, option, entry)


def _sizes(needs: Needs, entry: EntryPoint) -> None:
    by_stream: dict[int, dict[int, tuple[int, Instruction]]] = {}
    for variable in entry.interface:
        if variable.type.storage == StorageClass.Output and variable not in needs.module.broken:
            for stream, buffer, end in _captured(needs.module, variable):
                buffers = by_stream.setdefault(stream, {})
                if buffer not in buffers or buffers[buffer][0] < end:
                    buffers[buffer] = end, variable
    for stream, buffers in by_stream.items():
        for buffer, (end, variable) in buffers.items():
            what = f"{variable} ends at byte {end} of feedback buffer {buffer}"
            limit = Within("maxTransformFeedbackBufferDataSize", end)
            needs.within(BUFFER_SIZE, variable, what, limit, entry)
        total = sum([end for end, _ in buffers.values()])
        what = f"{entry} writes {total} bytes per vertex to stream {stream}"
        limit = Within("maxTransformFeedbackStreamDataSize", total)
        needs.within(STREAM_SIZE, entry.inst, what, limit, entry)


def _captured(module: Module, variable: Instruction) -> Iterator[tuple[int, int, int]]:
    """The stream, the buffer and the end of the variable, or of each of its members."""
    whole = data_type(variable)
    block = whole.without_arrays
    for member, type in [(None, whole), *enumerate(block.members)]:
        holder = variable if member is None else block
        stream, buffer = [
            holder.decoration(kind, member) or variable.decoration(kind)
            for kind in (Decoration.Stream, Decoration.XfbBuffer)
        ]
        if buffer and (offset := holder.decoration(Decoration.Offset, member)):
            end = offset.value + extent(module, type, SCALAR)
            yield stream.value if stream else 0, buffer.value, end
