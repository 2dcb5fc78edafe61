from pathlib import PureWindowsPath

import pytest

from spvguard.report.editor.uris import file_name, is_on_another_share
from tests.workflows.server.shaders import DRAW, FILES


@pytest.mark.parametrize(
    ("uri", "path"),
    [
        ("file:///C:/Game/a.frag", r"C:\Game\a.frag"),
        ("file:///c%3A/Game/a.frag", r"C:\Game\a.frag"),
        ("file:///c%3a/My%20Game/%C3%A9%23%25.frag", r"C:\My Game\é#%.frag"),
        ("file:/C:/Game/a.frag", r"C:\Game\a.frag"),
        ("file://LocalHost/C:/Game/a.frag", r"C:\Game\a.frag"),
        ("file://server/share/a.frag", r"\\SERVER\share\a.frag"),
        ("file:////server/share/a.frag", r"\\server\share\a.frag"),
        ("file://wsl%24/Ubuntu/a.frag", r"\\wsl$\Ubuntu\a.frag"),
    ],
)
def test_each_spelling_of_a_windows_file(uri, path):
    assert PureWindowsPath(file_name(uri)) == PureWindowsPath(path)


@pytest.mark.parametrize("uri", ["untitled:Untitled-1", "git:/c%3A/Game/a.frag?HEAD"])
def test_text_without_a_file(uri):
    assert file_name(uri) is None


@pytest.mark.parametrize(
    ("name", "own", "expected"),
    [
        ("//Server/share/inc/a.h", r"\\server\share\a.frag", False),
        ("C:/inc/a.h", r"\\server\share\a.frag", False),
        ("//other/share/a.h", r"\\server\share\a.frag", True),
        (r"\\server\share\a.h", r"C:\a.frag", True),
        ("//server", "/home/a.frag", True),
    ],
)
def test_only_the_projects_own_share_is_looked_at(name, own, expected):
    assert is_on_another_share(name, PureWindowsPath(own)) == expected


@pytest.mark.asyncio
async def test_a_workspace_folder_whose_name_needs_escapes(project, start, tmp_path):
    project({f"C# 100%/{name}": text for name, text in FILES.items()})
    editor = await start(folder=tmp_path / "C# 100%")
    editor.type("C# 100%/draw.glsl", DRAW.replace("[8]", "[9]"))
    [error] = await editor.shows("C# 100%/draw.glsl", "00298")
    assert "(in a.vert; on phone)" in error.message
