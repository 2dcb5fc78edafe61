import textwrap

import pytest

from tests.manual import blocks
from tests.samples import ROOT

#: Words that mark the blocks which the tests of each tool take from the page and run.
RUN_FROM_THE_PAGE = ("BEFORE game", "integration-dir", "FetchContent", "SPVGUARDFLAGS", "kernels")


@pytest.mark.parametrize(
    ("tool", "language"),
    [("cmake", "cmake"), ("meson", "meson"), ("meson", "ini"), ("scons", "python")],
)
def test_every_other_block_is_quoted_from_what_the_tests_build(tool, language):
    folders = ROOT / "integrations" / tool, ROOT / "examples/from-build"
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    texts = "".join(path.read_text("utf-8") for path in files)
    quoted = [b for b in blocks("builds", language) if not any(w in b for w in RUN_FROM_THE_PAGE)]
    assert quoted
    for block in quoted:
        assert block in texts or textwrap.indent(block, "  ") in texts, block


@pytest.mark.parametrize(
    ("tool", "landmark"), [("cmake", "spvguardConfig.cmake"), ("meson", "spvguard.wrap")]
)
def test_integration_dir_in_a_checkout(cli, monkeypatch, tool, landmark):
    # The package under test may be an installed one.
    module = "spvguard.commands.integration_dir"
    monkeypatch.setattr(f"{module}.__file__", str(ROOT / "spvguard/commands/integration_dir.py"))
    folder = (ROOT / "integrations" / tool).resolve()
    assert cli("integration-dir", tool) == (0, f"{folder.as_posix()}\n", "")
    assert (folder / landmark).is_file()
