"""The shapes, scopes and stages in which a device has cooperative matrices."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from math import prod
from typing import Any, Final, NamedTuple

from spvguard.analysis.constants.folding import default_count
from spvguard.analysis.interface.workgroups import workgroup_size
from spvguard.device.limits import MATRIX_STAGES_KHR, MATRIX_STAGES_NV, limit_of
from spvguard.engine.registry import checks_device
from spvguard.engine.wording import either
from spvguard.model.device import Device
from spvguard.model.diagnostic import WARNING
from spvguard.rules.device.component_types import component_names
from spvguard.rules.device.needs import (
    FEATURES,
    LIMITS,
    Needs,
    default_integer,
    stages_using,
)
from spvguard.rules.device.requirements import AnyOf, PropertyTest, Requirement, Within
from spvguard.spirv.enums import Capability, CooperativeMatrixOperands, Op, Scope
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
FLEXIBLE_DIMENSIONS: Final = FEATURES.rule(
    "device-matrix-flexible",
    "Cooperative matrices of Workgroup scope need cooperativeMatrixFlexibleDimensions, since "
    "drivers offer that scope among their flexible shapes. No capability declares this. A profile "
    "that lists its fixed shapes is judged by that list instead.",
    severity=WARNING,
)
WHOLE_SUBGROUPS: Final = LIMITS.rule(
    "device-matrix-workgroup",
    "With cooperative matrices, the x size of a workgroup is a multiple of the subgroup size.",
    "08987",
    fix="Make the workgroup's x size a multiple of the subgroup size of every target.",
)
WORKGROUP_SHAPE: Final = WHOLE_SUBGROUPS.tagged(
    "10169",
    "With cooperative matrices of Workgroup scope, the x size of a workgroup is a multiple of the "
    "subgroup size, the number of subgroups is a power of two, and the workgroup is within the "
    "device's limit.",
)

_FIXED: Final = "VkCooperativeMatrixPropertiesKHR"
_FLEXIBLE: Final = "VkCooperativeMatrixFlexibleDimensionsPropertiesNV"
_FLEXIBLE_FEATURE: Final = "cooperativeMatrixFlexibleDimensions"
#: With these features, a device has shapes beyond its fixed list.
_OTHER_LISTS: Final = f"{_FLEXIBLE_FEATURE} cooperativeMatrixProperties2"
#: The rules for the NV list, the fixed list and the flexible list.
_TYPE_RULES: Final = SHAPE.tagged("06316"), SHAPE, SHAPE.tagged("10165")
_PRODUCT_RULES: Final = SHAPE.tagged("10059"), SHAPE.tagged("10060"), SHAPE.tagged("10166")
_STAGE_RULES: Final = {
    Op.TypeCooperativeMatrixKHR: (STAGES, MATRIX_STAGES_KHR),
    Op.TypeCooperativeMatrixNV: (STAGES.tagged("06322"), MATRIX_STAGES_NV),
}
#: The sizes that give the rows and the columns of each operand of a product.
_SIDES: Final = {"A": "MK", "B": "KN", "C": "MN", "Result": "MN"}
#: The operands of a product that a matrix can be, by its Use. The NV type has no Use.
_ROLES: Final[dict[int | None, tuple[str, ...]]] = {0: ("A",), 1: ("B",), 2: ("C", "Result")}
_SCOPES: Final[dict[int, str]] = {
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
            is_listed = length % step == 0 if step else length == row.get(f"{side}Size")
            if not is_listed:
                return False
        component = row.get(f"{role}Type") or row["DType"]
        if self.use is None:
            signed = self.type.signed
        names = component_names(self.type.component, signed)
        return component in names and row["scope"] == _SCOPES.get(self.scope)

    def __str__(self) -> str:
        return f"{self.rows} x {self.columns} of {self.type.component}"


class _ListedWithFlexibleDimensions(Requirement, frozen=True):
    fits: Callable[[_Row], bool]
    #: The numbers of invocations that the module's workgroups have.
    invocations: frozenset[int]

    @property
    def cause(self) -> str:
        return _FLEXIBLE

    def holds(self, device: Device, version: Version) -> bool:
        fixed, flexible = limit_of(device, _FIXED), limit_of(device, _FLEXIBLE)
        if flexible is None:
            return True
        for row in (*(fixed or ()), *flexible):
            wanted = row.get("workgroupInvocations")
            if self.fits(row) and not (wanted and self.invocations - {wanted}):
                return True
        return False

    def shortfall(self, device: Device) -> str:
        return f"the profile {device.name} lists no such entry under {_FIXED} or {_FLEXIBLE}"


class FlexibleDimensions(AnyOf, frozen=True):
    """Where the profile lists its fixed shapes, those decide instead."""

    def holds(self, device: Device, version: Version) -> bool:
        return limit_of(device, _FIXED) is not None or super().holds(device, version)


class _WholeSubgroups(Requirement, frozen=True):
    """With subgroupSizeControl a pipeline can ask for the smallest size, which fits most."""

    width: int
    #: The number of invocations, if that must be a power of two.
    total: int | None = None

    @property
    def cause(self) -> str:
        return "subgroupSize"

    def holds(self, device: Device, version: Version) -> bool:
        size = limit_of(device, self._key(device))
        if not size:
            return True
        return self.width % size == 0 and (not self.total or self.total.bit_count() == 1)

    def shortfall(self, device: Device) -> str:
        key = self._key(device)
        return f"the profile {device.name} has {key} = {limit_of(device, key)}"

    def _key(self, device: Device) -> str:
        return "minSubgroupSize" if "subgroupSizeControl" in device.features else "subgroupSize"


@checks_device(Capability.CooperativeMatrixKHR, Capability.CooperativeMatrixNV)
def cooperative_matrices(needs: Needs, module: Module) -> None:
    types = [inst for inst in module.all(*_STAGE_RULES) if isinstance(inst, Type)]
    matrices = {type: matrix for type in types if (matrix := _matrix(module, type))}
    for opcode, (rule, key) in _STAGE_RULES.items():
        for inst, entry in stages_using(needs, opcode):
            needs.stage_in(rule, inst, "a cooperative matrix", key, entry)
    of_khr = [matrix for matrix in matrices.values() if matrix.use is not None]
    totals = _workgroups(needs, {matrix.scope for matrix in of_khr})
    _flexible_dimensions(needs, [matrix for matrix in of_khr if matrix.scope == Scope.Workgroup])
    for matrix in matrices.values():
        _type(needs, matrix, totals)
    for inst in module.all(Op.CooperativeMatrixMulAddKHR, Op.CooperativeMatrixMulAddNV):
        operands = [matrices.get(operand.type) for operand in (*inst.ids(3), inst)]
        _product(needs, inst, [operand for operand in operands if operand], totals)
    for inst in module.all(Op.ExtractSubArrayQCOM):
        _sub_array(needs, inst)


def _matrix(module: Module, type: Type) -> _Matrix | None:
    values = [default_integer(module, operand) for operand in type.refs[1:]]
    known = [value for value in values if value is not None]
    return _Matrix(type, *known) if len(known) == len(values) else None


def _flexible_dimensions(needs: Needs, matrices: list[_Matrix]) -> None:
    if matrices:
        shapes = either(dict.fromkeys(map(str, matrices)), "and")
        message = f"cooperative matrices of Workgroup scope ({shapes}) need the feature "
        requirement = FlexibleDimensions(_FLEXIBLE_FEATURE, unless=_OTHER_LISTS)
        needs.add(FLEXIBLE_DIMENSIONS, matrices[0].type, message + _FLEXIBLE_FEATURE, requirement)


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
        needs.add(WHOLE_SUBGROUPS, inst, message, _WholeSubgroups(size[0]), entry)
    if Scope.Workgroup in scopes:
        total = max(0, prod(size))
        message = f"{what}, so the subgroup size must divide {size[0]}, and "
        message += "the number of subgroups must be a power of two"
        needs.add(WORKGROUP_SHAPE, inst, message, _WholeSubgroups(size[0], total), entry)
        limit = Within("cooperativeMatrixWorkgroupScopeMaxWorkgroupSize", total)
        needs.within(WORKGROUP_SHAPE, inst, what, limit, entry)


def _type(needs: Needs, matrix: _Matrix, totals: set[int]) -> None:
    type, what = matrix.type, f"a cooperative matrix is {matrix}"
    roles = _ROLES.get(matrix.use, tuple(_SIDES))
    _listed(needs, type, what, lambda row: any(matrix.fits(row, role) for role in roles), totals)
    if matrix.use is not None:
        longest = max(0, matrix.rows, matrix.columns)
        limit = Within(
            "cooperativeMatrixFlexibleDimensionsMaxDimension", longest, when=_FLEXIBLE_FEATURE
        )
        needs.within(DIMENSION, type, what, limit)
        if matrix.scope == Scope.Workgroup:
            what = "a cooperative matrix of Workgroup scope"
            needs.any_of(WORKGROUP_SCOPE, type, what, "cooperativeMatrixWorkgroupScope")


def _product(needs: Needs, inst: Instruction, operands: list[_Matrix], totals: set[int]) -> None:
    if len(operands) < len(_SIDES):
        return
    flags = inst.literal(3) if len(inst.operands) > 3 else 0
    saturating = bool(flags & CooperativeMatrixOperands.SaturatingAccumulationKHR)

    def fits(row: _Row) -> bool:
        # The lowest flags say which of the four operands are signed.
        pairs = enumerate(zip(operands, _SIDES, strict=True))
        return row.get("saturatingAccumulation", False) == saturating and all(
            matrix.fits(row, role, bool(flags >> bit & 1)) for bit, (matrix, role) in pairs
        )

    a, b, c, result = operands
    what = f"{inst.opname} multiplies {a} by {b}, adds {c} and gives {result}"
    _listed(needs, inst, what, fits, totals)


def _listed(
    needs: Needs, inst: Instruction, what: str, fits: Callable[[_Row], bool], totals: set[int]
) -> None:
    nv, fixed, flexible = _TYPE_RULES if isinstance(inst, Type) else _PRODUCT_RULES
    message = f"{what}, which must be among the shapes that the device supports"
    if inst.opname.endswith("NV"):
        key = "VkCooperativeMatrixPropertiesNV"
        needs.add(nv, inst, message, PropertyTest(key, lambda rows: any(map(fits, rows))))
        return
    in_fixed = PropertyTest(_FIXED, lambda rows: any(map(fits, rows)), unless=_OTHER_LISTS)
    needs.add(fixed, inst, message, in_fixed)
    in_either = _ListedWithFlexibleDimensions(fits, frozenset(totals), when=_FLEXIBLE_FEATURE)
    needs.add(flexible, inst, message, in_either)


def _sub_array(needs: Needs, inst: Instruction) -> None:
    def listed(member: str, length: int) -> PropertyTest:
        return PropertyTest(_FIXED, lambda rows: any(row[member] == length for row in rows))

    for rule, noun, array, member in (
        (SOURCE_LENGTH, "source", inst.ref(0).type, "NSize"),
        (RESULT_LENGTH, "result", inst.type, "KSize"),
    ):
        if array.is_array and (length := default_count(needs.module, array)):
            message = f"the {noun} of {inst.opname} has {length} elements, so the device must "
            message += f"support a matrix shape with {member} = {length}"
            needs.add(rule, inst, message, listed(member, length))
