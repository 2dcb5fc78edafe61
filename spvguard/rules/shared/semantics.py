"""The rules for the Memory Semantics operands of atomics and barriers."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.engine.wording import any_of, capability_name, defined_here
from spvguard.rules.shared.scopes import check_memory_scope, form_problem
from spvguard.spirv import grammar
from spvguard.spirv.enums import Capability, MemoryModel, MemorySemantics, Op, Scope
from spvguard.spirv.instruction import Instruction

_SEMANTICS: Final = Topic(
    "semantics",
    why="Memory semantics say which accesses must not be reordered across an atomic or a barrier. "
    "An invalid combination orders nothing, and the resulting race shows only on some devices.",
    link=f"{SPIRV_SPEC}#Memory_Semantics_-id-",
    fix="Correct the semantics arguments of the call. If the source has none, update the compiler.",
)

OPERAND: Final = _SEMANTICS.rule(
    "semantics-operand",
    "Memory semantics must be a 32-bit integer, and in a shader they must be a constant.",
)
CAPABILITY: Final = _SEMANTICS.rule(
    "semantics-capability",
    "UniformMemory needs the Shader capability. OutputMemory, MakeAvailable, MakeVisible and "
    "Volatile need VulkanMemoryModel.",
    fix="Compile for the Vulkan memory model, or drop the flag.",
)
SEVERAL_ORDERS: Final = _SEMANTICS.rule(
    "semantics-order", "Memory semantics can have at most one memory order.", "10865"
)
SEQUENTIAL: Final = SEVERAL_ORDERS.tagged(
    "10866", "Vulkan does not support the SequentiallyConsistent memory order."
)
STORE_ACQUIRES: Final = SEVERAL_ORDERS.tagged(
    "10867", "An atomic store cannot have acquire semantics."
)
LOAD_RELEASES: Final = SEVERAL_ORDERS.tagged(
    "10868", "An atomic load cannot have release semantics."
)
RELAXED_BARRIER: Final = SEVERAL_ORDERS.tagged(
    "10869", "In Vulkan, a memory barrier must have Acquire, Release or AcquireRelease semantics."
)
ARRIVE_ACQUIRES: Final = SEVERAL_ORDERS.tagged(
    "13556", "The arrive half of a split barrier cannot have acquire semantics."
)
WAIT_RELEASES: Final = SEVERAL_ORDERS.tagged(
    "13557", "The wait half of a split barrier cannot have release semantics."
)
INVOCATION_ORDER: Final = SEVERAL_ORDERS.tagged(
    "04641", "In Vulkan, the Invocation memory scope needs relaxed semantics."
)
NO_STORAGE: Final = _SEMANTICS.rule(
    "semantics-storage",
    "In Vulkan, acquire or release semantics must include at least one storage class flag, such as "
    "UniformMemory.",
    "10870",
)
NO_ORDER: Final = NO_STORAGE.tagged(
    "10871", "In Vulkan, relaxed semantics must not include a storage class flag."
)
AVAILABLE: Final = _SEMANTICS.rule(
    "semantics-flag", "MakeAvailable needs Release or AcquireRelease.", "10872"
)
VISIBLE: Final = AVAILABLE.tagged("10873", "MakeVisible needs Acquire or AcquireRelease.")
VOLATILE: Final = AVAILABLE.tagged(
    "13551", "Only atomics can have Volatile semantics; barriers cannot."
)
UNEQUAL_RELEASES: Final = _SEMANTICS.rule(
    "semantics-unequal",
    "A compare-exchange that fails writes nothing, so its Unequal semantics cannot release.",
    "10875",
)
UNEQUAL_ORDER: Final = UNEQUAL_RELEASES.tagged(
    "10876",
    "The Unequal semantics of a compare-exchange must not have a stronger memory order than its "
    "Equal semantics.",
)
UNEQUAL_STORAGE: Final = UNEQUAL_RELEASES.tagged(
    "10877",
    "The Unequal semantics of a compare-exchange can include only storage classes that its Equal "
    "semantics include.",
)
UNEQUAL_VISIBLE: Final = UNEQUAL_RELEASES.tagged(
    "10878",
    "The Unequal semantics of a compare-exchange can include MakeVisible only if its Equal "
    "semantics do.",
)
UNEQUAL_VOLATILE: Final = UNEQUAL_RELEASES.tagged(
    "10879", "Either both semantics of a compare-exchange include Volatile, or neither does."
)

_ACQUIRES: Final = MemorySemantics.Acquire | MemorySemantics.AcquireRelease
_RELEASES: Final = MemorySemantics.Release | MemorySemantics.AcquireRelease
_SEQUENTIAL: Final = MemorySemantics.SequentiallyConsistent
_ORDERS: Final = _ACQUIRES | _RELEASES | _SEQUENTIAL
_VULKAN_STORAGE: Final = (
    MemorySemantics.UniformMemory
    | MemorySemantics.WorkgroupMemory
    | MemorySemantics.ImageMemory
    | MemorySemantics.OutputMemory
)
_NEEDED: Final = {
    MemorySemantics.UniformMemory: Capability.Shader,
    MemorySemantics.OutputMemory: Capability.VulkanMemoryModel,
    MemorySemantics.MakeAvailable: Capability.VulkanMemoryModel,
    MemorySemantics.MakeVisible: Capability.VulkanMemoryModel,
    MemorySemantics.Volatile: Capability.VulkanMemoryModel,
}

#: The rule that is broken, and the end of the message.
_Fault = tuple[Rule, str]

#: The memory orders that each instruction must not have.
_IMPOSSIBLE_ORDERS: Final[dict[int, tuple[int, _Fault]]] = {
    Op.AtomicStore: (_ACQUIRES, (STORE_ACQUIRES, "a store cannot acquire")),
    Op.AtomicFlagClear: (_ACQUIRES, (STORE_ACQUIRES, "a store cannot acquire")),
    Op.AtomicLoad: (_RELEASES, (LOAD_RELEASES, "a load cannot release")),
}
_IMPOSSIBLE_SPLIT_ORDERS: Final[dict[int, tuple[int, _Fault]]] = {
    Op.ControlBarrierArriveINTEL: (
        _ACQUIRES,
        (ARRIVE_ACQUIRES, "the arrive half of a barrier cannot acquire"),
    ),
    Op.ControlBarrierWaitINTEL: (
        _RELEASES,
        (WAIT_RELEASES, "the wait half of a barrier cannot release"),
    ),
}


def check_ordering(cx: Context, inst: Instruction, position: int) -> None:
    """Check the memory scope at `position` and the semantics that follow it."""
    scope = check_memory_scope(cx, inst, inst.ref(position))
    equal = _check_semantics(cx, inst, position + 1, scope)
    if inst.opcode not in (Op.AtomicCompareExchange, Op.AtomicCompareExchangeWeak):
        return
    unequal = _check_semantics(cx, inst, position + 2, scope)
    if unequal is not None and (fault := _unequal_fault(cx, equal, unequal)):
        _report(cx, inst, position + 2, unequal, fault)


def _check_semantics(
    cx: Context, inst: Instruction, position: int, scope: int | None
) -> int | None:
    """Report the first error in one operand. Returns its flags if it is a constant."""
    operand = inst.ref(position)
    if problem := form_problem(cx, operand):
        message = f"the semantics operand {operand} of {inst.opname} {problem}"
        cx.report(OPERAND, inst, message, related=defined_here(operand))
        return None
    if (value := operand.int_value) is None:
        return None
    flags = value & 0xFFFFFFFF
    fault = _order_fault(cx, inst, flags) or _flag_fault(cx, inst, flags)
    if not fault and _follows_vulkan(cx):
        fault = _placement_fault(inst, flags, scope)
    if fault:
        _report(cx, inst, position, flags, fault)
    return flags


def _report(cx: Context, inst: Instruction, position: int, flags: int, fault: _Fault) -> None:
    rule, problem = fault
    role = inst.operand_name(position).replace("Semantics", "memory")
    found = f"the {role} semantics of {inst.opname} are {_spelled(flags)}"
    cx.report(rule, inst, f"{found}, but {problem}")


def _spelled(flags: int) -> str:
    return grammar.name_of("MemorySemantics", flags)


def _follows_vulkan(cx: Context) -> bool:
    return cx.vulkan or cx.module.memory_model == MemoryModel.Vulkan


def _order_fault(cx: Context, inst: Instruction, flags: int) -> _Fault | None:
    order = flags & _ORDERS
    vulkan = _follows_vulkan(cx)
    if order.bit_count() > 1:
        return SEVERAL_ORDERS, "they can have only one memory order"
    if vulkan and order == _SEQUENTIAL:
        return SEQUENTIAL, "Vulkan's strongest order is AcquireRelease"
    impossible = _IMPOSSIBLE_ORDERS.get(inst.opcode)
    if impossible and order & impossible[0]:
        return impossible[1]
    if not vulkan:
        return None
    if not order and inst.opcode == Op.MemoryBarrier:
        return RELAXED_BARRIER, "a memory barrier needs Acquire, Release or AcquireRelease"
    if order and not flags & _VULKAN_STORAGE:
        kinds = any_of("MemorySemantics", grammar.bits(_VULKAN_STORAGE))
        return NO_STORAGE, f"must also include a storage class: {kinds}"
    if not order and flags & _VULKAN_STORAGE:
        return (
            NO_ORDER,
            "without Acquire, Release or AcquireRelease they must not include a storage class",
        )
    return None


def _flag_fault(cx: Context, inst: Instruction, flags: int) -> _Fault | None:
    for flag, capability in _NEEDED.items():
        if flags & flag and not cx.module.has(capability):
            name = capability_name(capability)
            return CAPABILITY, f"{_spelled(flag)} needs the {name} capability"
    if flags & MemorySemantics.MakeAvailable and not flags & _RELEASES:
        return AVAILABLE, "MakeAvailable needs Release or AcquireRelease"
    if flags & MemorySemantics.MakeVisible and not flags & _ACQUIRES:
        return VISIBLE, "MakeVisible needs Acquire or AcquireRelease"
    if flags & MemorySemantics.Volatile and not inst.opname.startswith("OpAtomic"):
        return VOLATILE, "only atomics can be Volatile"
    return None


def _placement_fault(inst: Instruction, flags: int, scope: int | None) -> _Fault | None:
    """Finds semantics that are not allowed at this scope or in this half of a split barrier."""
    if scope == Scope.Invocation and flags & _ORDERS:
        return INVOCATION_ORDER, "with the Invocation scope they must be relaxed"
    impossible = _IMPOSSIBLE_SPLIT_ORDERS.get(inst.opcode)
    return impossible[1] if impossible and flags & impossible[0] else None


def _unequal_fault(cx: Context, equal: int | None, unequal: int) -> _Fault | None:
    if unequal & _RELEASES:
        return UNEQUAL_RELEASES, "a failed exchange cannot release"
    if equal is None:
        return None
    added = unequal & ~equal
    if added & _SEQUENTIAL or (unequal & _ORDERS and not equal & _ORDERS):
        rule, problem = UNEQUAL_ORDER, "have a stronger order than"
    elif added & _VULKAN_STORAGE and _follows_vulkan(cx):
        rule, problem = UNEQUAL_STORAGE, "include more storage classes than"
    elif added & MemorySemantics.MakeVisible:
        rule, problem = UNEQUAL_VISIBLE, "add MakeVisible to"
    elif (equal ^ unequal) & MemorySemantics.Volatile:
        rule, problem = UNEQUAL_VOLATILE, "differ in Volatile from"
    else:
        return None
    return rule, f"they cannot {problem} the Equal semantics, {_spelled(equal)}"
