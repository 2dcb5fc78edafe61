"""The optimizations that keep the hazard checks cheap."""

import gc

from spvguard.engine import run_order
from spvguard.engine.catalog import all_rules
from spvguard.engine.targets import Target
from spvguard.model.diagnostic import ERROR
from spvguard.model.options import Options
from spvguard.model.settings import Reported
from spvguard.spirv.environment import NEWEST_VULKAN
from spvguard.validation import validator
from spvguard.validation.decoded import load
from tests.rules.hazards.compiling import ALL_HAZARDS, compiled

SHADER = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint count; float data[]; };
shared float tile[64];
void fill(uint i) { for (uint n = 0; n < 3; n++) if (i < count) tile[i + n] = data[n]; }
void main() { fill(gl_LocalInvocationIndex); data[0] = tile[1]; }
"""


def runs_hazard_checks(reported):
    return "hazards" in run_order.packages_for(Target(NEWEST_VULKAN, Options(), None, reported))


def test_a_run_for_errors_alone_skips_them_unless_the_user_names_a_rule():
    assert runs_hazard_checks(Reported())
    assert not runs_hazard_checks(Reported(warnings=False))
    assert runs_hazard_checks(Reported(False, frozenset(["read-uninitialized"])))


def test_ignoring_the_group_skips_the_search_but_not_the_related_rules(project, cli, tmp_path):
    pushed = """layout(push_constant) uniform Weights { float weights[64]; };
    void main() { data[1] = weights[gl_LocalInvocationIndex];"""
    project({"m.spv": compiled(tmp_path, "a.comp", SHADER.replace("void main() {", pushed))})
    assert "1 finding muted" in cli("check", "m.spv", "--ignore", "shared-memory-race").out
    report = cli("check", "m.spv", "--ignore", "hazards").out
    assert "muted" not in report
    assert "Checked 1 module: no errors, 1 warning." in report


def test_skipping_them_hides_no_error():
    severities = {rule.severity for rule in all_rules() if rule.topic.name == "hazards"}
    assert severities
    assert ERROR not in severities


def test_the_value_graph_is_freed_without_the_garbage_collector(tmp_path):
    def values():
        return sum(type(tracked).__name__ == "Value" for tracked in gc.get_objects())

    loaded = load(compiled(tmp_path, "a.comp", SHADER), ALL_HAZARDS)
    gc.collect()
    gc.disable()
    try:
        before = values()
        validator.judge(loaded, ALL_HAZARDS)
        assert values() > before
        loaded.module.release()
        assert values() == before
    finally:
        gc.enable()
