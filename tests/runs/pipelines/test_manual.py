import pytest

from tests.manual import blocks
from tests.samples import compile_glsl


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("specializations", ["matmul.comp"]),
        ("pipelines", ["lit.vert", "lit.frag"]),
        ("application", ["sprite.frag"]),
    ],
)
def test_the_example_gives_what_the_page_shows(project, cli, page, names):
    project({"spvguard.toml": blocks(page, "toml")[0]})
    for name, source in zip(names, blocks(page, "glsl"), strict=True):
        project({name: source})
        compile_glsl(name, f"{name}.spv")
    run = cli("check", "--format", "concise")
    assert (run.code, run.out) == (1, blocks(page, "text")[0])
