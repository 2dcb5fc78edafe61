"""Execution modes: their form, the stages that they suit, and which of them go together."""

from functools import lru_cache
from typing import Final, final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_entry_point, checks_module
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import BOOL, expect_operand
from spvguard.engine.wording import any_of, defined_here, either
from spvguard.spirv import modes, opcodes, stages
from spvguard.spirv.enums import ExecutionMode, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

_MODES: Final = Topic(
    "execution modes",
    why="Execution modes configure the fixed-function hardware around a stage, so they must be "
    "complete and consistent.",
    link=f"{SPIRV_SPEC}#Execution_Mode",
)

TARGET: Final = _MODES.rule(
    "mode-target", "An execution mode must be declared on the function of an entry point."
)
FORM: Final = _MODES.rule(
    "mode-operands",
    "A mode that takes ids must be declared with OpExecutionModeId, and the ids must be constants. "
    "Every other mode must be declared with OpExecutionMode.",
)
STAGE: Final = _MODES.rule(
    "mode-stage",
    "An execution mode can be used only with the stages that it applies to.",
    fix="Remove the layout qualifier or attribute, or compile the shader for the stage it is for.",
)
DUPLICATE: Final = _MODES.rule(
    "mode-duplicate",
    "An entry point can declare each execution mode only once, or a floating-point mode once for "
    "each type.",
)
CONFLICT: Final = _MODES.rule(
    "mode-conflict",
    "An entry point can have at most one mode from each mutually exclusive group, such as the "
    "origin, depth, interlock, primitive, spacing and winding modes.",
    fix="Keep one of the conflicting layout qualifiers or attributes.",
)
MISSING: Final = _MODES.rule(
    "mode-missing",
    "A fragment shader must declare its origin, and a geometry shader its input and output "
    "primitives. A mesh shader must declare its output primitive and its maximum vertex and "
    "primitive counts.",
    fix="Add the layout qualifier or attribute, such as layout(triangles) in.",
)


_ORIGINS: Final = modes.named("OriginUpperLeft OriginLowerLeft")
_DEPTHS: Final = modes.named("DepthGreater DepthLess DepthUnchanged")
_FRONT_STENCILS: Final = modes.named(
    "StencilRefUnchangedFrontAMD StencilRefGreaterFrontAMD StencilRefLessFrontAMD"
)
_BACK_STENCILS: Final = modes.named(
    "StencilRefUnchangedBackAMD StencilRefGreaterBackAMD StencilRefLessBackAMD"
)
_SPACINGS: Final = modes.named("SpacingEqual SpacingFractionalEven SpacingFractionalOdd")
_WINDINGS: Final = modes.named("VertexOrderCw VertexOrderCcw")

_MODES_OF_STAGES: Final = {
    stages.FRAGMENT: [
        *_ORIGINS,
        *_DEPTHS,
        *_FRONT_STENCILS,
        *_BACK_STENCILS,
        *modes.INTERLOCKS,
        *modes.named(
            "PixelCenterInteger EarlyFragmentTests DepthReplacing PostDepthCoverage "
            "NonCoherentColorAttachmentReadEXT NonCoherentDepthAttachmentReadEXT "
            "NonCoherentStencilAttachmentReadEXT EarlyAndLateFragmentTestsAMD "
            "StencilRefReplacingEXT RequireFullQuadsKHR"
        ),
    ],
    stages.FRAGMENT | stages.COMPUTE: modes.named("QuadDerivativesKHR"),
    stages.TESSELLATION: _SPACINGS + _WINDINGS + modes.named("PointMode Quads Isolines"),
    stages.GEOMETRY: modes.named(
        "Invocations InputPoints InputLines InputLinesAdjacency InputTrianglesAdjacency "
        "OutputLineStrip OutputTriangleStrip"
    ),
    stages.GEOMETRY | stages.TESSELLATION: modes.named("Triangles"),
    stages.GEOMETRY | stages.TESSELLATION | stages.MESH: modes.named("OutputVertices"),
    stages.GEOMETRY | stages.MESH: modes.named("OutputPoints"),
    stages.MESH: modes.named("OutputLinesEXT OutputTrianglesEXT OutputPrimitivesEXT"),
    stages.WORKGROUP | stages.KERNEL: modes.named("LocalSize LocalSizeId"),
    stages.KERNEL: modes.named("LocalSizeHint LocalSizeHintId VecTypeHint ContractionOff"),
}
_STAGES: Final = {mode: models for models, group in _MODES_OF_STAGES.items() for mode in group}

_TAKE_ANY_IDS: Final = modes.named("FPFastMathDefault MaximumRegistersIdINTEL")
_PER_TYPE: Final = modes.named(
    "DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve RoundingModeRTE RoundingModeRTZ "
    "FPFastMathDefault RoundingModeRTPINTEL RoundingModeRTNINTEL FloatingPointModeALTINTEL "
    "FloatingPointModeIEEEINTEL"
)


@final
class _Choice:
    """A group of mutually exclusive modes, and the stages that it applies to."""

    __slots__ = ("group", "models", "required")

    def __init__(self, models: frozenset[int], group: list[int], required: bool = False) -> None:
        self.models = models
        self.group = group
        self.required = required


_MESH_EXT: Final = stages.named("MeshEXT")
_CHOICES: Final = [
    _Choice(stages.FRAGMENT, _ORIGINS, required=True),
    _Choice(stages.FRAGMENT, _DEPTHS),
    _Choice(stages.FRAGMENT, modes.INTERLOCKS),
    _Choice(stages.FRAGMENT, _FRONT_STENCILS),
    _Choice(stages.FRAGMENT, _BACK_STENCILS),
    _Choice(stages.TESSELLATION, _SPACINGS),
    _Choice(stages.TESSELLATION, _WINDINGS),
    _Choice(stages.TESSELLATION, modes.named("Triangles Quads Isolines")),
    _Choice(
        stages.GEOMETRY,
        modes.named("InputPoints InputLines InputLinesAdjacency Triangles InputTrianglesAdjacency"),
        required=True,
    ),
    _Choice(
        stages.GEOMETRY,
        modes.named("OutputPoints OutputLineStrip OutputTriangleStrip"),
        required=True,
    ),
    _Choice(
        _MESH_EXT, modes.named("OutputPoints OutputLinesEXT OutputTrianglesEXT"), required=True
    ),
    _Choice(_MESH_EXT, modes.named("OutputVertices"), required=True),
    _Choice(_MESH_EXT, modes.named("OutputPrimitivesEXT"), required=True),
]


@checks(*opcodes.EXECUTION_MODES)
def form(cx: Context, inst: Instruction) -> None:
    target, parameters = inst.refs[0], inst.refs[1:]
    mode, takes_ids = inst.literal(1), bool(parameters)
    if takes_ids != (inst.opcode == Op.ExecutionModeId):
        right = "OpExecutionModeId" if takes_ids else "OpExecutionMode"
        message = f"{modes.name(mode)} is declared with {inst.opname}, but needs {right}"
        cx.report(FORM, inst, message)
    elif takes_ids and mode not in _TAKE_ANY_IDS:
        if value := next(
            (parameter for parameter in parameters if not parameter.is_constant), None
        ):
            message = f"{value} is an {value.opname}, but {modes.name(mode)} takes constants"
            cx.report(FORM, inst, message, related=defined_here(value))
        if mode == ExecutionMode.OpacityMicromapIdKHR and parameters[0].is_constant:
            expect_operand(cx, FORM, inst, 2, BOOL, modes.name(mode))
    entries = cx.module.entry_points
    is_first = bool(entries) and entries[0].function.inst is target
    if not (is_first or target in cx.module.fact(_entry_targets)):
        message = f"{modes.name(mode)} is declared for {target}, which is not an entry point"
        cx.report(TARGET, inst, message)


def _entry_targets(module: Module) -> set[Instruction]:
    plain = module.by_opcode.get(Op.EntryPoint, ())
    conditional = module.by_opcode.get(Op.ConditionalEntryPointINTEL, ())
    return {i.ref(1) for i in plain} | {i.ref(2) for i in conditional}


@checks_module
def duplicates(cx: Context, module: Module) -> None:
    seen: dict[tuple[object, ...], Instruction] = {}
    declared = module.all(Op.ExecutionMode, Op.ExecutionModeId)
    if len(declared) < 2:
        return
    for inst in declared:
        target, mode = inst.refs[0], inst.literal(1)
        first = seen.setdefault(inst.operands[: 3 if mode in _PER_TYPE else 2], inst)
        if first is not inst:
            message = f"{modes.name(mode)} is declared again for {target}"
            cx.report(DUPLICATE, inst, message, related=[(first, "it is first declared here")])


@lru_cache(maxsize=32)
def _choices_of(model: int) -> list[_Choice]:
    return [choice for choice in _CHOICES if model in choice.models]


@checks_entry_point
def modes_of_stage(cx: Context, entry: EntryPoint) -> None:
    misfits = [mode for mode in entry.modes if entry.model not in _STAGES.get(mode, stages.ALL)]
    for mode in misfits:
        only = any_of("ExecutionModel", _STAGES.get(mode, stages.ALL))
        message = f"{modes.name(mode)} is for {only} shaders only, but {entry} has it"
        cx.report(STAGE, entry.modes[mode], message, related=defined_here(entry.inst), entry=entry)
    for choice in _choices_of(entry.model):
        group, required = choice.group, choice.required
        if not (required or len(entry.modes) > 1):
            continue
        chosen = [mode for mode in entry.modes if mode in group]
        if len(chosen) > 1:
            message = (
                f"{entry} has {either(map(modes.name, chosen), 'and')}, but can have only one of "
                "them"
            )
            first = entry.modes[chosen[0]], f"{modes.name(chosen[0])} is declared here"
            notes = [first, *defined_here(entry.inst)]
            cx.report(CONFLICT, entry.modes[chosen[1]], message, related=notes, entry=entry)
        elif required and not chosen:
            message = f"{entry} needs the execution mode {either(map(modes.name, group))}"
            help = "in Vulkan, add OriginUpperLeft" if group == _ORIGINS else ""
            cx.report(MISSING, entry.inst, message, help, entry=entry)
