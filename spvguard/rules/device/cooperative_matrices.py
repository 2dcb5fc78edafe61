"""The shapes, scopes and stages in which a device has cooperative matrices."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import prod
from typing import Any, Final, NamedTuple

from spvguard.analysis.constants import default_count
from spvguard.analysis.workgroups import workgroup_size
from spvguard.device.limits import MATRIX_STAGES_KHR, MATRIX_STAGES_NV, limit_of
from spvguard.model.device import Device
from spvguard.rules.device.component_types import component_names
from spvguard.rules.device.demands import Accepted, Demand, Within
from spvguard.rules.device.needs import FEATURES, LIMITS, Needs, by_stage, number, using
from spvguard.spirv.enums import CooperativeMatrixOperands, Op, Scope
from spvguard.spirv.grammar import Version
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import EntryPoint, Module

SHAPE: Final = LIMITS.rule(
    "device-matrix-shape",
    "Cooperative matrices, and their products, have sizes and component types that the device "
    "lists. This is judged only where the profile gives that list.",
    "10163",
    fix="Choose a combination that the device lists, for instance by specialization constants.",
)
SOURCE_LENGTH: Final = SHAPE.tagged("12352")
RESULT_LENGTH: Final = SHAPE.tagged("12353")
STAGES: Final = FEATURES.rule(
    "device-matrix-stage",
    "Cooperative matrices are used only in the stages of cooperativeMatrixSupportedStages.",
    "08985",
)
WORKGROUP_SCOPE: Final = FEATURES.rule(
    "device-matrix-scope",
    "A cooperative matrix spans a workgroup only with cooperativeMatrixWorkgroupScope.",
    "10164",
)
DIMENSION: Final = LIMITS.rule(
    "device-matrix-dimension",
    "With flexible dimensions, no side of a cooperative matrix is longer than the device's limit.",
    "10167",
)
WHOLE_SUBGROUPS: Final = LIMITS.rule(
    "device-matrix-workgroup",
    "A workgroup that holds cooperative matrices is whole subgroups wide.",
    "08987",
    fix="Make the workgroup's x size a multiple of the subgroup size of every target.",
)
WORKGROUP_SHAPE: Final = WHOLE_SUBGROUPS.tagged(
    "10169",
    "A workgroup that shares a cooperative matrix is whole subgroups wide, has a power of two of "
    "them, and is within the device's limit.",
)

_FIXED: Final = "VkCooperativeMatrixPropertiesKHR"
_FLEXIBLE: Final = "VkCooperativeMatrixFlexibleDimensionsPropertiesNV"
_FLEXIBLE_FEATURE: Final = "cooperativeMatrixFlexibleDimensions"
#: For a type and for a product: the rules with the NV list, the fixed one and the flexible one.
_TYPE_RULES: Final = SHAPE.tagged("06316"), SHAPE, SHAPE.tagged("10165")
_PRODUCT_RULES: Final = SHAPE.tagged("10059"), SHAPE.tagged("10060"), SHAPE.tagged("10166")
_STAGE_RULES: Final = {
    Op.TypeCooperativeMatrixKHR: (STAGES, MATRIX_STAGES_KHR),
    Op.TypeCooperativeMatrixNV: (STAGES.tagged("06322"), MATRIX_STAGES_NV),
}
#: The sizes that give the rows and the columns of each operand of a product.
_SIDES: Final = {"A": "MK", "B": "KN", "C": "MN", "Result": "MN"}
#: By Use; the NV type has none.
_ROLES: Final[dict[int | None, tuple[str, ...]]] = {0: ("A",), 1: ("B",), 2: ("C", "Result")}
_SCOPES: Final = {
    Scope.Workgroup: "VK_SCOPE_WORKGROUP_KHR",
    Scope.Subgroup: "VK_SCOPE_SUBGROUP_KHR",
}

_Row = Mapping[str, Any]


class _Matrix(NamedTuple):
    type: Type
    scope: int
    rows: int
    columns: int
    use: int | None = None

    def fits(self, row: _Row, role: str, signed: bool | None = None) -> bool:
        """Whether an entry of any of the three lists has this matrix as that operand."""
        for side, length in zip(_SIDES[role], (self.rows, self.columns), strict=True):
            step = row.get(f"{side}Granularity")
            if length % step if step else length != row.get(f"{side}Size"):
                return False
        component = row.get(f"{role}Type") or row["DType"]
        if self.use is None:
            signed = self.type.signed
        names = component_names(self.type.component, signed)
        return component in names and row["scope"] == _SCOPES.get(self.scope)

    def __str__(self) -> str:
        return f"{self.rows} x {self.columns} of {self.type.component}"


class _Flexible(Demand):
    def __init__(self, fits: Callable[[_Row], bool], invocations: set[int]) -> None:
        self.fits = fits
        self.invocations = invocations

    def is_met(self, device: Device, version: Version) -> bool:
        fixed, flexible = limit_of(device, _FIXED), limit_of(device, _FLEXIBLE)
        if flexible is None:
            return True
        for row in (*(fixed or ()), *flexible):
            wanted = row.get("workgroupInvocations")
            if self.fits(row) and not (wanted and self.invocations - {wanted}):
                return True
        return False

    def help(self, device: Device) -> str:
        return f"the profile {device.name} lists no such entry under {_FIXED} or {_FLEXIBLE}"


class _SubgroupSize(Demand):
    """With subgroupSizeControl a pipeline can ask for the smallest size, which fits most."""

    def __init__(self, width: int, total: int | None) -> None:
        self.width = width
        self.total = total

    def is_met(self, device: Device, version: Version) -> bool:
        size = limit_of(device, self._key(device))
        return not size or not (self.width % size or (self.total or 1).bit_count() > 1)

    def help(self, device: Device) -> str:
        key = self._key(device)
        return f"the profile {device.name} has {key} = {limit_of(device, key)}"

    def _key(self, device: Device) -> str:
        return "minSubgroupSize" if "subgroupSizeControl" in device.features else "subgroupSize"


def collect(needs: Needs) -> None:
    module = needs.module
    types = [each for each in module.all(*_STAGE_RULES) if isinstance(each, Type)]
    if types:
        matrices = {type: matrix for type in types if (matrix := _matrix(module, type))}
        _stages(needs)
        totals = _workgroups(
            needs, {each.scope for each in matrices.values() if each.use is not None}
        )
        for matrix in matrices.values():
            _type(needs, matrix, totals)
        for inst in module.all(Op.CooperativeMatrixMulAddKHR, Op.CooperativeMatrixMulAddNV):
            operands = [matrices.get(each.type) for each in (*inst.operands[:3], inst)]
            _product(needs, inst, [each for each in operands if each], totals)
    for inst in module.all(Op.ExtractSubArrayQCOM):
        _sub_array(needs, inst)


def _matrix(module: Module, type: Type) -> _Matrix | None:
    values = [number(module, operand) for operand in type.operands[1:]]
    known = [value for value in values if value is not None]
    return _Matrix(type, *known) if len(known) == len(values) else None


def _stages(needs: Needs) -> None:
    for opcode, (rule, key) in _STAGE_RULES.items():
        for inst, entry in by_stage(using(needs.module, opcode)):
            needs.stage_in(rule, inst, "a cooperative matrix", key, entry)


def _workgroups(needs: Needs, scopes: set[int]) -> set[int]:
    """Returns the numbers of invocations that the workgroups have."""
    totals = set()
    for entry in needs.entries:
        if workgroup := workgroup_size(needs.module, entry):
            totals.add(prod(workgroup.size))
            _workgroup(needs, entry, workgroup.inst, workgroup.size, scopes)
    return totals


def _workgroup(
    needs: Needs, entry: EntryPoint, inst: Instruction, size: tuple[int, ...], scopes: set[int]
) -> None:
    what = f"{entry} has cooperative matrices and a workgroup of {' x '.join(map(str, size))}"
    if Scope.Subgroup in scopes:
        message = f"{what}, so the subgroup size must divide {size[0]}"
        needs.add(WHOLE_SUBGROUPS, inst, message, _SubgroupSize(size[0], None), entry)
    if Scope.Workgroup in scopes:
        total = max(0, prod(size))
        message = f"{what}, which must be a power of two of subgroups, and whole ones along x"
        needs.add(WORKGROUP_SHAPE, inst, message, _SubgroupSize(size[0], total), entry)
        demand = Within("cooperativeMatrixWorkgroupScopeMaxWorkgroupSize", total)
        needs.within(WORKGROUP_SHAPE, inst, what, demand, entry)


def _type(needs: Needs, matrix: _Matrix, totals: set[int]) -> None:
    type, what = matrix.type, f"a cooperative matrix is {matrix}"
    roles = _ROLES.get(matrix.use, tuple(_SIDES))
    _listed(needs, type, what, lambda row: any(matrix.fits(row, role) for role in roles), totals)
    if matrix.use is not None:
        longest = max(0, matrix.rows, matrix.columns)
        demand = Within("cooperativeMatrixFlexibleDimensionsMaxDimension", longest)
        needs.within(DIMENSION, type, what, demand, when=_FLEXIBLE_FEATURE)
        if matrix.scope == Scope.Workgroup:
            what = "a cooperative matrix of Workgroup scope"
            needs.any_of(WORKGROUP_SCOPE, type, what, "cooperativeMatrixWorkgroupScope")


def _product(needs: Needs, inst: Instruction, operands: list[_Matrix], totals: set[int]) -> None:
    if len(operands) < len(_SIDES):
        return
    flags = inst.operands[3] if len(inst.operands) > 3 else 0
    saturating = bool(flags & CooperativeMatrixOperands.SaturatingAccumulationKHR)

    def fits(row: _Row) -> bool:
        # The lowest flags say which of the four operands are signed.
        pairs = enumerate(zip(operands, _SIDES, strict=True))
        return row.get("saturatingAccumulation", False) == saturating and all(
            matrix.fits(row, role, bool(flags >> bit & 1)) for bit, (matrix, role) in pairs
        )

    a, b, c, result = operands
    _listed(needs, inst, f"{inst.opname} takes {a}, {b} and {c} to {result}", fits, totals)


def _listed(
    needs: Needs, inst: Instruction, what: str, fits: Callable[[_Row], bool], totals: set[int]
) -> None:
    nv, fixed, flexible = _TYPE_RULES if isinstance(inst, Type) else _PRODUCT_RULES
    message = f"{what}, which the device must list"
    if inst.opname.endswith("NV"):
        key = "VkCooperativeMatrixPropertiesNV"
        needs.add(nv, inst, message, Accepted(key, lambda rows: any(map(fits, rows))))
        return
    other_lists = f"{_FLEXIBLE_FEATURE} cooperativeMatrixProperties2"
    demand = Accepted(_FIXED, lambda rows: any(map(fits, rows)))
    needs.add(fixed, inst, message, demand, unless=other_lists)
    needs.add(flexible, inst, message, _Flexible(fits, totals), when=_FLEXIBLE_FEATURE)


def _sub_array(needs: Needs, inst: Instruction) -> None:
    def listed(member: str, length: int) -> Accepted:
        return Accepted(_FIXED, lambda rows: any(row[member] == length for row in rows))

    for rule, noun, array, member in (
        (SOURCE_LENGTH, "source", inst.operands[0].type, "NSize"),
        (RESULT_LENGTH, "result", inst.type, "KSize"),
    ):
        if array.is_array and (length := default_count(needs.module, array)):
            message = f"the {noun} of {inst.opname} has {length} elements, so a matrix that "
            message += f"the device lists must have that {member}"
            needs.add(rule, inst, message, listed(member, length))
