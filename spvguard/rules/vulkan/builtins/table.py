"""The stages, storage classes and type of each built-in, with the VUID of each requirement."""

from __future__ import annotations

from functools import cache
from typing import Final

from spvguard.engine.rule import Rule
from spvguard.engine.wording import either
from spvguard.model.diagnostic import WARNING
from spvguard.rules.vulkan.builtins import BUILTINS
from spvguard.rules.vulkan.builtins.shapes import SHAPES
from spvguard.spirv import stages
from spvguard.spirv.enums import StorageClass

STAGE: Final = BUILTINS.rule(
    "builtin-stage",
    "A built-in is used only in the stages that have it.",
    fix="Use it in a stage that has it, and pass the value on in an output or a buffer.",
)
STORAGE_CLASS: Final = BUILTINS.rule(
    "builtin-storage-class",
    "A built-in is an input or an output, as its stage defines it.",
    fix="Only read a built-in input, and only declare a built-in output as an output.",
)
TYPE: Final = BUILTINS.rule("builtin-type", "A built-in has the type that Vulkan gives it.")

# Columns: name, stages, storage classes and type. Each of the last three is followed by its VUID.
# A dash means no restriction, or no VUID.
_TABLE: Final = """
BaryCoordKHR                  fragment            04154  in      04155  vec3       04156
BaryCoordNoPerspAMD           fragment            04157  in      04158  vec2       04159
BaryCoordNoPerspCentroidAMD   fragment            04163  in      04164  vec2/3     04165
BaryCoordNoPerspKHR           fragment            04160  in      04161  vec3       04162
BaryCoordNoPerspSampleAMD     fragment            04166  in      04167  vec2       04168
BaryCoordPullModelAMD         fragment            04169  in      04170  vec3       04171
BaryCoordSmoothAMD            fragment            04172  in      04173  vec2       04174
BaryCoordSmoothCentroidAMD    fragment            04175  in      04176  vec2       04177
BaryCoordSmoothSampleAMD      fragment            04178  in      04179  vec2       04180
BaseInstance                  vertex              04181  in      04182  int        04183
BaseVertex                    vertex              04184  in      04185  int        04186
ClipDistance                  preraster,fragment  04187  in,out  04190  float[]    04191
ClipDistancePerViewNV         meshNV              04192  out     04193  float[][]  04195
ClusterIDNV                   hit                 10531  in      10532  int        10533
CoreCountARM                  -                   -      in      07595  int        07596
CoreIDARM                     -                   -      in      07599  int        07600
CoreMaxIDARM                  -                   -      in      07597  int        07598
CullDistance                  preraster,fragment  04196  in,out  04199  float[]    04200
CullDistancePerViewNV         meshNV              04201  out     04202  float[][]  04204
CullMaskKHR                   ray                 06735  in      06736  int        06737
CullPrimitiveEXT              meshEXT             07034  out     07035  bool       07036
CurrentRayTimeNV              ray                 04942  in      04943  float      04944
DeviceIndex                   -                   -      in      04205  int        04206
DrawIndex                     vertex,task,mesh    04207  in      04208  int        04209
FragCoord                     fragment            04210  in      04211  vec4       04212
FragDepth                     fragment            04213  out     04214  float      04215
FragInvocationCountEXT        fragment            04217  in      04218  int        04219
FragSizeEXT                   fragment            04220  in      04221  ivec2      04222
FragStencilRefEXT             fragment            04223  out     04224  anyint     04225
FragmentSizeNV                fragment            04226  in      04227  ivec2      04228
FrontFacing                   fragment            04229  in      04230  bool       04231
FullyCoveredEXT               fragment            04232  in      04233  bool       04234
GlobalInvocationId            workgroup           04236  in      04237  ivec3      04238
HelperInvocation              fragment            04239  in      04240  bool       04241
HitIsLSSNV                    hit                 10516  in      10517  bool       10518
HitIsSphereNV                 hit                 10513  in      10514  bool       10515
HitKindKHR                    hit                 04242  in      04243  int        04244
HitLSSPositionsNV             hit                 10525  in      10526  vec3[2]    10527
HitLSSRadiiNV                 hit                 10528  in      10529  float[2]   10530
HitSpherePositionNV           hit                 10519  in      10520  vec3       10521
HitSphereRadiusNV             hit                 10522  in      10523  float      10524
HitTNV                        hit                 04245  in      04246  float      04247
HitTriangleVertexPositionsKHR hit                 08747  in      08748  vec3[3]    08749
IncomingRayFlagsKHR           ray                 04248  in      04249  int        04250
InstanceCustomIndexKHR        object              04251  in      04252  int        04253
InstanceId                    object              04254  in      04255  int        04256
InstanceIndex                 vertex              04263  in      04264  int        04265
InvocationId                  control,geometry    04257  in      04258  int        04259
InvocationsPerPixelNV         fragment            04260  in      04261  int        04262
LaunchIdKHR                   launch              04266  in      04267  ivec3      04268
LaunchSizeKHR                 launch              04269  in      04270  ivec3      04271
Layer                         last,fragment       04272  in,out  -      int        04276
LayerPerViewNV                meshNV              04277  out     04278  int[]      04280
LocalInvocationId             workgroup           04281  in      04282  ivec3      04283
LocalInvocationIndex          workgroup           04284  in      04285  int        04286
MeshViewCountNV               taskNV,meshNV       04287  in      04288  int        04289
MeshViewIndicesNV             taskNV,meshNV       04290  in      04291  int[]      04292
NumSubgroups                  workgroup           04293  in      04294  int        04295
NumWorkgroups                 dispatch            04296  in      04297  ivec3      04298
ObjectRayDirectionKHR         object              04299  in      04300  vec3       04301
ObjectRayOriginKHR            object              04302  in      04303  vec3       04304
ObjectToWorldKHR              object              04305  in      04306  mat4x3     04307
PatchVertices                 tessellation        04308  in      04309  int        04310
PointCoord                    fragment            04311  in      04312  vec2       04313
PointSize                     preraster           04314  in,out  04316  float      04317
Position                      preraster           04318  in,out  04320  vec4       04321
PositionPerViewNV             prerasterNV         04322  in,out  04324  -          -
PrimitiveCountNV              meshNV              04327  out     04328  int        04329
PrimitiveId                   primitive,object    04330  in,out  -      int        04337
PrimitiveIndicesNV            meshNV              04338  out     04339  int[]      04340
PrimitiveLineIndicesEXT       meshEXT             07047  out     07049  ivec2[]    07050
PrimitivePointIndicesEXT      meshEXT             07041  out     07043  int[]      07044
PrimitiveShadingRateKHR       rate                04484  out     04485  int        04486
PrimitiveTriangleIndicesEXT   meshEXT             07053  out     07055  ivec3[]    07056
RayGeometryIndexKHR           object              04345  in      04346  int        04347
RayTmaxKHR                    ray                 04348  in      04349  float      04350
RayTminKHR                    ray                 04351  in      04352  float      04353
ResourceHeapEXT               -                   -      heap    11241  -          -
SMCountNV                     -                   -      in      04363  int        04364
SMIDNV                        -                   -      in      04365  int        04366
SampleId                      fragment            04354  in      04355  int        04356
SampleMask                    fragment            04357  in,out  04358  int[]      04359
SamplePosition                fragment            04360  in      04361  vec2       04362
SamplerHeapEXT                -                   -      heap    11239  -          -
ShaderIndexAMDX               -                   -      in      09175  int        09176
ShadingRateKHR                fragment            04490  in      04491  int        04492
SubgroupEqMask                -                   -      in      04370  ivec4      04371
SubgroupGeMask                -                   -      in      04372  ivec4      04373
SubgroupGtMask                -                   -      in      04374  ivec4      04375
SubgroupId                    workgroup           04367  in      04368  int        04369
SubgroupLeMask                -                   -      in      04376  ivec4      04377
SubgroupLocalInvocationId     -                   -      in      04380  int        04381
SubgroupLtMask                -                   -      in      04378  ivec4      04379
SubgroupSize                  -                   -      in      04382  int        04383
TaskCountNV                   taskNV              04384  out     04385  int        04386
TessCoord                     evaluation          04387  in      04388  vec3       04389
TessLevelInner                tessellation        04394  in,out  -      float[2]   04397
TessLevelOuter                tessellation        04390  in,out  -      float[4]   04393
TileApronSizeQCOM             fragment,compute    10632  in      10633  uvec2      10634
TileDimensionQCOM             fragment,compute    10629  in      10630  uvec3      10631
TileOffsetQCOM                fragment,compute    10626  in      10627  uvec2      10628
VertexIndex                   vertex              04398  in      04399  int        04400
ViewIndex                     view                04401  in      04402  int        04403
ViewportIndex                 last,fragment       04404  in,out  -      int        04408
ViewportMaskNV                lastNV              04409  out     04410  int[]      04411
ViewportMaskPerViewNV         prerasterNV         04412  out     04413  int[]      04414
WarpIDARM                     -                   -      in      07603  int        07604
WarpIDNV                      -                   -      in      04420  int        04421
WarpMaxIDARM                  -                   -      in      07601  int        07602
WarpsPerSMNV                  -                   -      in      04418  int        04419
WorkgroupId                   workgroup           04422  in      04423  ivec3      04424
WorkgroupSize                 workgroup           04425  -       -      ivec3      04427
WorldRayDirectionKHR          ray                 04428  in      04429  vec3       04430
WorldRayOriginKHR             ray                 04431  in      04432  vec3       04433
WorldToObjectKHR              object              04434  in      04435  mat4x3     04436
"""

# For built-ins that can be an input or an output: which it is in each stage.
_DIRECTIONS: Final = """
ClipDistance       vertex,mesh                   out     04188
ClipDistance       fragment                      in      04189
CullDistance       vertex,mesh                   out     04197
CullDistance       fragment                      in      04198
Layer              last                          out     04274
Layer              fragment                      in      04275
PointSize          vertex,mesh                   out     04315
Position           vertex,mesh                   out     04319
PositionPerViewNV  vertex,meshNV                 out     04323
PrimitiveId        tessellation,fragment,object  in      04334
PrimitiveId        geometry                      in,out  04335
PrimitiveId        mesh                          out     04336
TessLevelInner     control                       out     04395
TessLevelInner     evaluation                    in      04396
TessLevelOuter     control                       out     04391
TessLevelOuter     evaluation                    in      04392
ViewportIndex      last                          out     04406
ViewportIndex      fragment                      in      04407
"""

#: glslang's output breaks these VUIDs, and drivers accept it.
_WARNINGS: Final = frozenset(["04409"])

_STAGES: Final = {
    "vertex": "Vertex",
    "control": "TessellationControl",
    "evaluation": "TessellationEvaluation",
    "tessellation": "TessellationControl TessellationEvaluation",
    "geometry": "Geometry",
    "fragment": "Fragment",
    "compute": "GLCompute",
    "task": "TaskNV TaskEXT",
    "taskNV": "TaskNV",
    "mesh": "MeshNV MeshEXT",
    "meshNV": "MeshNV",
    "meshEXT": "MeshEXT",
    "workgroup": "GLCompute TaskNV MeshNV TaskEXT MeshEXT",
    "dispatch": "GLCompute TaskEXT MeshEXT",
    "preraster": "Vertex TessellationControl TessellationEvaluation Geometry MeshNV MeshEXT",
    "prerasterNV": "Vertex TessellationControl TessellationEvaluation Geometry MeshNV",
    "last": "Vertex TessellationEvaluation Geometry MeshNV MeshEXT",
    "lastNV": "Vertex TessellationEvaluation Geometry MeshNV",
    "rate": "Vertex Geometry MeshNV MeshEXT",
    "primitive": "TessellationControl TessellationEvaluation Geometry Fragment MeshNV MeshEXT",
    "view": "Vertex TessellationControl TessellationEvaluation Geometry Fragment MeshEXT",
    "hit": "AnyHitKHR ClosestHitKHR",
    "object": "IntersectionKHR AnyHitKHR ClosestHitKHR",
    "ray": "IntersectionKHR AnyHitKHR ClosestHitKHR MissKHR",
    "launch": "RayGenerationKHR IntersectionKHR AnyHitKHR ClosestHitKHR MissKHR CallableKHR",
}
_CLASSES: Final = {"in": "Input", "out": "Output", "heap": "UniformConstant"}


class Restriction:
    """The stages or storage classes that a rule allows."""

    __slots__ = ("allowed", "rule", "text")

    def __init__(self, rule: Rule, allowed: frozenset[int], text: str) -> None:
        self.rule = rule
        self.allowed = allowed
        self.text = text


class BuiltInRow:
    """What Vulkan requires of one built-in."""

    __slots__ = ("directions", "name", "shape", "stage", "storage", "type_rule")

    def __init__(self, line: str) -> None:
        name, groups, stage_vuid, classes, storage_vuid, shape, type_vuid = line.split()
        self.name = name
        self.stage = None if groups == "-" else _stage_restriction(name, groups, stage_vuid)
        self.storage = None if classes == "-" else _storage_restriction(name, classes, storage_vuid)
        #: By execution model, where it is narrower than `storage`.
        self.directions: dict[int, Restriction] = {}
        self.shape = SHAPES.get(shape)
        self.type_rule = TYPE
        if self.shape:
            self.type_rule = _tagged(TYPE, type_vuid, f"{name} is {self.shape.text}.")


def _tagged(rule: Rule, vuid: str, explanation: str) -> Rule:
    if vuid == "-":
        return rule
    return rule.tagged(vuid, explanation, WARNING if vuid in _WARNINGS else "")


@cache
def _stages(groups: str) -> tuple[frozenset[int], str]:
    names = " ".join([_STAGES[group] for group in groups.split(",")])
    return stages.named(names), either(names.split())


@cache
def _classes(words: str) -> tuple[frozenset[int], str]:
    names = [_CLASSES[word] for word in words.split(",")]
    return frozenset([getattr(StorageClass, name) for name in names]), either(names)


def _stage_restriction(name: str, groups: str, vuid: str) -> Restriction:
    models, text = _stages(groups)
    return Restriction(_tagged(STAGE, vuid, f"{name} is for {text} shaders only."), models, text)


def _storage_restriction(name: str, words: str, vuid: str, where: str = "") -> Restriction:
    classes, text = _classes(words)
    explanation = f"{name} has the {text} storage class{where}."
    return Restriction(_tagged(STORAGE_CLASS, vuid, explanation), classes, text)


def _rows() -> dict[str, BuiltInRow]:
    rows = {row.name: row for row in map(BuiltInRow, _TABLE.strip().splitlines())}
    for line in _DIRECTIONS.strip().splitlines():
        name, groups, classes, vuid = line.split()
        models, text = _stages(groups)
        restriction = _storage_restriction(name, classes, vuid, f" in a {text} shader")
        rows[name].directions.update(dict.fromkeys(models, restriction))
    return rows


ROWS: Final = _rows()
