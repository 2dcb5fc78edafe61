"""A module and its settings go in, an inspection comes out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from spvguard.analysis.constants.freezing import freeze
from spvguard.analysis.constants.spec_ids import bind
from spvguard.analysis.pointers import used_globals
from spvguard.engine.input_rules import NEWER_SPIRV, UNREADABLE, failure
from spvguard.engine.targets import targets
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import naming
from spvguard.model.reflection import DeviceNeeds, Inspection, SpecializationConstant
from spvguard.model.settings import Settings, Specialization
from spvguard.reflection.bindings import descriptors_among
from spvguard.reflection.blocks import TooLargeError, buffer_references
from spvguard.reflection.constants import specialization_constants
from spvguard.reflection.device_needs import device_needs
from spvguard.reflection.entry_points import inspect_entry_point
from spvguard.reflection.hashes import code_hash
from spvguard.reflection.requirements.of_module import requirements_of
from spvguard.spirv import environment, grammar
from spvguard.spirv.enums import Op, SourceLanguage
from spvguard.spirv.generators import compiler_of
from spvguard.spirv.module import Module
from spvguard.validation import validator
from spvguard.validation.decoded import Decoded, Loaded, Values, open_module

_TRANSPOSING_LANGUAGES: Final = (SourceLanguage.HLSL, SourceLanguage.Slang)
_TRANSPOSING_COMPILERS: Final = ("DXC", "Slang")


def inspect_module(
    name: str,
    source: bytes | str,
    settings: Settings,
    specialization: Specialization | None,
) -> Inspection | Diagnostic:
    """The inspection, or why there is none. Raises SetupError for values that do not fit."""
    decoded = open_module(source, settings)
    if isinstance(decoded, Diagnostic):
        return decoded
    found = inspect_decoded(name, decoded, settings, specialization)
    decoded.close()
    return found


def inspect_decoded(
    name: str,
    decoded: Decoded,
    settings: Settings,
    specialization: Specialization | None,
    counts: Callable[[Diagnostic], bool] = lambda error: True,
) -> Inspection | Diagnostic:
    """The same for a decode that serves several sets of values.

    It lists only the errors that `counts` accepts.
    """
    given = {}
    if specialization:
        with naming(f"{specialization.origin}: {name}"):
            given = bind(decoded.module, specialization.values)
    constants = specialization_constants(decoded.module, given)
    values = Values(partial(freeze, given=given), None) if specialization else None
    with decoded.view(values) as loaded:
        # The analyses rely on the checks to have marked the declarations that make no sense.
        needs, errors = _judge(loaded, settings)
        if errors and not _is_whole(loaded.module):
            first = errors[0]
            if first.rule == NEWER_SPIRV.id:
                return first
            state = "invalid with these values" if given else "too damaged to read"
            return first._replace(message=f"the module is {state}: {first.message} [{first.name}]")
        try:
            return _inspection(loaded.module, constants, needs, list(filter(counts, errors)))
        except TooLargeError as problem:
            return failure(UNREADABLE, str(problem))


def _judge(loaded: Loaded, settings: Settings) -> tuple[DeviceNeeds | None, list[Diagnostic]]:
    if targets(settings, loaded.module)[0].env.family != environment.VULKAN:
        return None, [
            diagnostic
            for diagnostic in validator.judge(loaded, settings)
            if diagnostic.severity == ERROR
        ]
    found = requirements_of("", loaded, settings.options)
    return device_needs(found.demands), [error for error in found.errors if error.severity == ERROR]


def _is_whole(module: Module) -> bool:
    """Whether every entry point and global declaration is sound enough to be inspected."""
    declared = module.by_opcode.get(Op.EntryPoint, ())
    return (
        module.memory_model >= 0
        and len(module.entry_points) >= len(declared)
        and all(target.index for _, target in module.forward_references)
        and not any(
            entry.inst in module.broken or entry.function.inst in module.broken
            for entry in module.entry_points
        )
        and not any(variable in module.broken for variable in module.globals)
    )


def _inspection(
    module: Module,
    constants: tuple[SpecializationConstant, ...],
    needs: DeviceNeeds | None,
    errors: Sequence[Diagnostic],
) -> Inspection:
    entries = sorted(module.entry_points, key=lambda entry: (entry.model, entry.name))
    used = {variable for entry in entries for variable in used_globals(module, entry)}
    declared = {inst.literal(0) for inst in module.by_opcode.get(Op.Capability, ())}
    capabilities = {grammar.name_of("Capability", n) for n in declared.union(module.capabilities)}
    # An unknown extension has a VUID too, but may well be valid.
    names = {error.rule if error.rule == NEWER_SPIRV.id else error.name for error in errors}
    return Inspection(
        spirv_version=environment.dotted(module.version),
        transposed_matrices=_transposes_matrices(module),
        entry_points=tuple(inspect_entry_point(module, entry) for entry in entries),
        specialization_constants=constants,
        buffer_references=buffer_references(module),
        unused_descriptors=descriptors_among(module, [v for v in module.globals if v not in used]),
        needs=needs,
        capabilities=tuple(sorted(capabilities)),
        spirv_extensions=tuple(sorted(module.extensions)),
        errors=tuple(sorted(names)),
        code_hash=code_hash(module),
    )


def _transposes_matrices(module: Module) -> bool:
    return compiler_of(module) in _TRANSPOSING_COMPILERS or any(
        inst.literal(0) in _TRANSPOSING_LANGUAGES for inst in module.all(Op.Source)
    )
