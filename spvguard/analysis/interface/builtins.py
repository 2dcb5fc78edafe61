"""The built-ins of a module, and which of them an entry point declares, uses, reads or writes."""

from __future__ import annotations

from spvguard.analysis.accesses import KEPT_INDICES, Access, accesses
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.spirv import grammar
from spvguard.spirv.enums import BuiltIn, Decoration, Op
from spvguard.spirv.instruction import NO_ANNOTATIONS, Annotation, Instruction, Type
from spvguard.spirv.module import EntryPoint, Module


class BuiltInVariable:
    """A variable that is a built-in, or one built-in member of the block that a variable holds."""

    __slots__ = ("annotation", "holds", "kind", "member", "storage", "type", "variable")

    def __init__(self, annotation: Annotation, variable: Instruction) -> None:
        self.annotation = annotation
        #: The BuiltIn enumerant.
        self.kind = annotation.value
        self.variable = variable
        self.storage = variable.literal(0)
        self.member = annotation.member
        #: The type of the whole variable.
        self.holds = data_type(variable)
        #: The decorated type. For a variable it includes any per-vertex or per-primitive array.
        self.type = declared_type(annotation)

    @property
    def name(self) -> str:
        return grammar.name_of("BuiltIn", self.kind)

    def has(self, decoration: int) -> bool:
        """Whether the variable, or this member of it, has a decoration."""
        on_member = self.annotation.target.decoration(decoration, self.member)
        return bool(on_member or self.variable.decoration(decoration))

    def __str__(self) -> str:
        return f"the {self.name} built-in {'' if self.member is None else 'in '}{self.variable}"


def named(names: str) -> frozenset[int]:
    return frozenset([getattr(BuiltIn, name) for name in names.split()])


def label(annotation: Annotation) -> str:
    """How messages refer to the target of a BuiltIn decoration."""
    name, target = grammar.name_of("BuiltIn", annotation.value), annotation.target
    if annotation.member is not None and isinstance(target, Type):
        return f"the {name} built-in, {target.member_label(annotation.member)},"
    return f"the {name} built-in {target}"


def declared_type(annotation: Annotation) -> Type:
    """The type of the variable, constant or member that a valid BuiltIn decoration is on."""
    target = annotation.target
    if annotation.member is not None and isinstance(target, Type):
        return target.members[annotation.member]
    return data_type(target) if target.spec.is_variable else target.type


def is_sound(module: Module, annotation: Annotation) -> bool:
    """Whether a decoration is on a variable, a constant or a member that exists."""
    target = annotation.target
    if annotation.inst in module.broken or target in module.broken:
        return False
    if annotation.member is None:
        return target.spec.is_variable or target.is_constant
    return isinstance(target, Type) and annotation.member < len(target.members)


def builtins_by_variable(module: Module) -> dict[Instruction, list[BuiltInVariable]]:
    """The built-ins that each variable is or contains. Call it through `module.fact`."""
    found: dict[Instruction, list[BuiltInVariable]] = {}
    of_blocks: dict[Instruction, list[Annotation]] = {}
    for annotation in module.annotations.get(Decoration.BuiltIn, NO_ANNOTATIONS):
        target = annotation.target
        if not is_sound(module, annotation):
            continue
        if annotation.member is not None:
            of_blocks.setdefault(target, []).append(annotation)
        elif not target.is_constant:
            found.setdefault(target, []).append(BuiltInVariable(annotation, target))
    if not of_blocks:
        return found
    for variable in module.all(Op.Variable, Op.UntypedVariableKHR):
        held = data_type(variable).without_arrays
        for annotation in of_blocks.get(held, NO_ANNOTATIONS) if held.is_struct else NO_ANNOTATIONS:
            found.setdefault(variable, []).append(BuiltInVariable(annotation, variable))
    return found


def builtin_members(module: Module) -> dict[Type, set[int]]:
    """The built-in members of each struct that has any. Call it through `module.fact`."""
    found: dict[Type, set[int]] = {}
    for annotation in module.annotations.get(Decoration.BuiltIn, NO_ANNOTATIONS):
        struct, member = annotation.target, annotation.member
        if isinstance(struct, Type) and member is not None and member < len(struct.members):
            found.setdefault(struct, set()).add(member)
    return found


def declared_builtins(module: Module, entry: EntryPoint) -> list[BuiltInVariable]:
    """The built-ins in the entry point's interface, whether or not it uses them."""
    return module.fact_for(_declared, entry)


def _declared(module: Module, entry: EntryPoint) -> list[BuiltInVariable]:
    known = module.fact(builtins_by_variable)
    return [builtin for variable in entry.variables for builtin in known.get(variable, ())]


def used_builtins(module: Module, entry: EntryPoint) -> list[BuiltInVariable]:
    """The built-ins that the entry point uses statically. Using a block uses all its members."""
    known = module.fact(builtins_by_variable)
    return [
        builtin for variable in used_globals(module, entry) for builtin in known.get(variable, ())
    ]


def reads(module: Module, entry: EntryPoint, builtin: BuiltInVariable) -> list[Access]:
    """Where the entry point reads this built-in, alone or as part of its whole block."""
    return [access for access in accesses_of(module, entry, builtin) if access.reads]


def writes(module: Module, entry: EntryPoint, builtin: BuiltInVariable) -> list[Access]:
    """Where the entry point writes this built-in, alone or as part of its whole block."""
    return [access for access in accesses_of(module, entry, builtin) if access.writes]


def accesses_of(module: Module, entry: EntryPoint, builtin: BuiltInVariable) -> list[Access]:
    """Where the entry point reads or writes this built-in."""
    functions = set(entry.functions)
    found = [
        access for access in accesses(module, builtin.variable) if access.inst.function in functions
    ]
    if builtin.member is None:
        return found
    depth, inner = 0, builtin.holds
    while inner.is_array and depth < KEPT_INDICES:
        depth, inner = depth + 1, inner.element
    return [
        access
        for access in found
        if len(access.indices) <= depth or access.indices[depth].value == builtin.member
    ]
