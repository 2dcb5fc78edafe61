"""Pipelines and specializations below the config: messages, profiles and memory."""

import gc
import weakref
from pathlib import Path

import pytest

from spvguard.device.profiles import ProfileDefinition, resolve_profile
from spvguard.engine.catalog import rule_key
from spvguard.engine.tables.vuids import ALIASES
from spvguard.model.diagnostic import ERROR
from spvguard.model.pipeline import Pipeline, StageName
from spvguard.model.settings import Settings, Specialization
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module
from spvguard.validation import memory, specializer
from spvguard.validation.pipeline import StageModule, check_pipelines
from tests.rules import shorthand
from tests.rules.cases import all_cases, diagnostics_of


def device(name, features=(), **limits):
    definition = ProfileDefinition(Path(), api_version="1.3", features=features, limits=limits)
    return resolve_profile(name, {name: definition}, Path(), Path.read_text)


def linked(vertex, fragment, settings):
    modules = {"v": StageModule(vertex, settings), "f": StageModule(fragment, settings)}
    pipeline = Pipeline("test", (StageName("v"), StageName("f")))
    found = [linked.diagnostic for linked in check_pipelines([pipeline], modules)]
    return [diagnostic for diagnostic in found if diagnostic.severity == ERROR]


def stage(model, storage, decorations, declarations, variables="%9"):
    lines = ["@shader", f"@entry {model} {variables}", decorations, "@types", *declarations]
    return shorthand.expand(
        [line.replace("STORAGE", storage) for line in [*lines, "@main", "@end"]]
    )


def array_stage(model, storage, element):
    """Its one variable is an array, as long as SpecId 0 says."""
    declarations = [
        "%n = OpSpecConstant %u32 1",
        f"%Array = OpTypeArray %{element} %n",
        "%Pointer = OpTypePointer STORAGE %Array",
        "%9 = OpVariable %Pointer STORAGE",
    ]
    return stage(model, storage, "OpDecorate %n SpecId 0 OpDecorate %9 Location 0", declarations)


SHARED = shorthand.expand(
    [
        "@shader",
        "@entry GLCompute %tile",
        "OpDecorate %n SpecId 0",
        "@types",
        "%n = OpSpecConstant %u32 8192",
        "%Tile = OpTypeArray %f32 %n",
        "%Pointer = OpTypePointer Workgroup %Tile",
        "%tile = OpVariable %Pointer Workgroup",
        "@main",
        "%first = OpAccessChain %ptr_Workgroup_f32 %tile %u32_0",
        "@end",
    ]
)


def test_each_id_is_described_by_its_own_module():
    vertex = stage(
        "Vertex",
        "Output",
        "OpDecorate %9 Location 0",
        ["%9 = OpVariable %ptr_Output_arr2_u32 Output"],
    )
    fragment = stage(
        "Fragment", "Input", "OpDecorate %9 Location 1", ["%9 = OpVariable %ptr_Input_f32 Input"]
    )
    [found] = linked(vertex, fragment, Settings("vulkan1.1"))
    assert "the input %9 at location 1 is" in found.message
    assert "the output %9 (location 0) of" in found.message
    assert found.cause == "location 1"


def test_a_pipeline_error_lists_every_profile_that_has_it():
    profiles = device("a"), device("newer", ("maintenance4",)), device("b")
    vertex, fragment = (
        array_stage("Vertex", "Output", "v4f32"),
        array_stage("Fragment", "Input", "v2f32"),
    )
    [found] = linked(vertex, fragment, Settings(profiles=profiles))
    assert found.profiles == ["a", "b"]


@pytest.mark.parametrize("order", [1, -1])
def test_values_on_another_profile_are_not_hidden_by_the_defaults(order):
    first, second = [device("a"), device("b")][::order]
    values = Specialization("test", {"0": 8192}, (first, second))
    found = specializer.validate(
        "m", SHARED, Settings(profiles=(first,), specializations=(values,))
    )
    assert sorted(name for diagnostic in found for name in diagnostic.profiles) == ["a", "b"]


def test_leaving_out_the_defaults_holds_only_for_the_profiles_of_the_set():
    small, big = device("small"), device("big")
    values = Specialization("test", {"0": 16}, (big,), defaults=False)
    settings = Settings(profiles=(small, big), specializations=(values,))
    [found] = specializer.validate("m", SHARED, settings)
    assert (found.profiles, found.specialization) == (["small"], None)


def check_module(settings):
    specializer.validate("m", SHARED, settings)


def check_pipeline(settings):
    linked(
        array_stage("Vertex", "Output", "f32"), array_stage("Fragment", "Input", "f32"), settings
    )


@pytest.mark.parametrize("check", [check_module, check_pipeline])
def test_memory_does_not_grow_with_the_number_of_sets(check, monkeypatch):
    """Workers run without the garbage collector."""
    freeze, alive = specializer.freeze, []

    def counting_freeze(*arguments, **named):
        kinds = Instruction, Module
        alive.append(sum(isinstance(thing, kinds) for thing in gc.get_objects(0)))
        return freeze(*arguments, **named)

    monkeypatch.setattr(specializer, "freeze", counting_freeze)
    sets = tuple(Specialization("test", {"0": n}) for n in range(1, 13))
    gc.collect()
    gc.disable()
    try:
        check(Settings(profiles=(device("a"),), specializations=sets))
    finally:
        gc.enable()
    assert len(alive) >= len(sets) and max(alive[6:]) <= max(alive[:6])


def test_garbage_is_collected_between_modules_once_there_is_much():
    class Cycle:
        def __init__(self):
            self.itself = self

    def leave_behind(count):
        cycles = [Cycle() for _ in range(count)]
        first = weakref.ref(cycles[0])
        memory.done_with(cycles.clear)
        memory.before_decoding()
        return first

    with memory.collector_paused():
        memory.free_finished()
        gc.collect()
        first = leave_behind(10)
        assert first() is not None
        leave_behind(200_000)
        assert first() is None


@pytest.mark.parametrize(
    ("case", "structure"),
    [
        ("other-set", "VkGraphicsPipelineCreateInfo"),
        ("other-set-in-compute", "VkComputePipelineCreateInfo"),
        ("other-set-in-ray-tracing", "VkRayTracingPipelineCreateInfoKHR"),
    ],
)
def test_a_layout_fault_has_the_vuid_of_its_kind_of_pipeline(case, structure):
    [chosen] = [
        candidate
        for candidate in all_cases()
        if candidate.id == f"application/layouts_cases/{case}:it"
    ]
    [found] = diagnostics_of(chosen)
    assert found.vuid == f"VUID-{structure}-layout-07988"
    assert rule_key(found.vuid) == "07988"


def test_a_shader_object_vuid_names_its_twin():
    [name] = [alias for alias in ALIASES if alias.endswith("10383")]
    assert rule_key(name) == rule_key("10383") == "07988"
