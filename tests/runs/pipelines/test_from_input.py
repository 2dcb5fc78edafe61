"""Pipelines that an input declares, through a kind of input that is made up here."""

import pytest

from spvguard.inputs.kind import NamedModule, Unit
from spvguard.model.application import PipelineLayout
from spvguard.model.pipeline import Pipeline, StageName
from spvguard.runs import loader
from spvguard.runs.work import scheduler, tasks
from tests.rules import shorthand
from tests.runs.pipelines.shaders import MISSING, UNWRITTEN, fragment, vertex
from tests.samples import BAD

SIZED = shorthand.expand(
    [
        "@shader",
        "@entry GLCompute",
        "OpDecorate %size SpecId 0",
        "@types",
        "%size = OpSpecConstant %u32 4",
        "%array = OpTypeArray %f32 %size",
        "@main",
        "@end",
    ]
)
PUSHING = shorthand.expand(
    [
        "@shader",
        "@entry GLCompute %push",
        "OpDecorate %Push Block",
        "OpMemberDecorate %Push 0 Offset 0",
        "@types",
        "%Push = OpTypeStruct %u32",
        "%pointer = OpTypePointer PushConstant %Push",
        "%push = OpVariable %pointer PushConstant",
        "@main",
        "%value = OpLoad %Push %push",
        "@end",
    ]
)


class Archive:
    STARTS_PROGRAMS = False

    def __init__(self, units):
        self.units = units

    def load(self, file, snapshot):
        snapshot.read(file.path, 100)
        yield from self.units


@pytest.fixture
def check_archive(project, check, monkeypatch):
    def run(units):
        project({"game.archive": ""})
        monkeypatch.setattr(loader, "kind_of", lambda file: Archive(units))
        return check("game.archive", "--target-env", "vulkan1.3", "--jobs", "1")

    return run


def unit(*pipelines, **modules):
    return Unit([NamedModule(text, name) for name, text in modules.items()], (), pipelines)


def pipeline(*names, **state):
    return Pipeline("pipeline 1", tuple(map(StageName, names)), **state)


def test_stages_are_linked_and_a_shared_fault_is_reported_once(check_archive):
    twice = [pipeline("v", "f"), pipeline("v", "f", topology="triangle_list")]
    assert check_archive([unit(*twice, v=vertex(0), f=fragment(0))]).code == 0
    run = check_archive([unit(*twice, v=vertex(0), f=fragment(1))])
    assert run.names == {"game.archive": [UNWRITTEN]}
    assert '"module": "f"' in run.out


def test_its_state_applies(check_archive):
    stages = {"v": vertex(0), "f": fragment(0)}
    assert check_archive([unit(pipeline("v", "f", topology="point_list"), **stages)]).code == 1


def test_its_layout_applies(check_archive):
    assert check_archive([unit(pipeline("c"), c=PUSHING)]).code == 0
    assert check_archive([unit(pipeline("c", layout=PipelineLayout("empty")), c=PUSHING)]).code == 1


@pytest.mark.parametrize(("size", "code"), [(2, 0), (0, 1)])
def test_its_specialization_applies(check_archive, size, code):
    declared = Pipeline("pipeline 1", (StageName("c", specialization=(("0", size),)),))
    assert check_archive([unit(declared, c=SIZED)]).code == code


@pytest.mark.parametrize(
    ("stage", "name"),
    [
        (StageName("absent"), MISSING),
        (StageName("v", "absent"), "VUID-VkPipelineShaderStageCreateInfo-pName-00707"),
    ],
)
def test_a_missing_stage_is_an_error_of_the_file(check_archive, stage, name):
    run = check_archive([unit(Pipeline("pipeline 1", (stage,)), v=vertex(0))])
    assert run.names == {"game.archive": [name]}


def test_a_stage_that_does_not_decode_is_reported_once(check_archive):
    [name] = check_archive([unit(pipeline("v"), v="OpNo")]).names["game.archive"]
    assert name != MISSING


def test_parts_are_checked_while_the_file_is_still_being_read(check_archive, monkeypatch):
    events, run_batch = [], tasks.run_batch
    monkeypatch.setattr(scheduler, "_BATCH_BYTES", 1)
    monkeypatch.setattr(tasks, "run_batch", lambda batch: events.append("ran") or run_batch(batch))

    def units():
        for number in range(20):
            events.append("read")
            yield Unit([NamedModule(f"{BAD}; {number}", str(number))])

    assert len(check_archive(units()).names["game.archive"]) == 20
    assert events.index("ran") < 10
