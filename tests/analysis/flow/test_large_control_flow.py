import pytest

from benchmarks import synthetic
from spvguard.model.settings import Settings
from spvguard.validation.validator import validate

VULKAN = Settings(target_env="vulkan1.1")


@pytest.mark.parametrize("shape", synthetic.SHAPES)
def test_graphs_deeper_than_the_stack_are_accepted(shape):
    assert validate(synthetic.SHAPES[shape](1023), VULKAN) == []


@pytest.mark.parametrize("shape", [synthetic.nested_ifs, synthetic.nested_loops])
def test_nesting_past_the_limit_is_one_error(shape):
    assert [diagnostic.rule for diagnostic in validate(shape(1024), VULKAN)] == [
        "structured-nesting-depth"
    ]
