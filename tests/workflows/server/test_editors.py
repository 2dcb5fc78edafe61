"""The set-ups in integrations/, in the real editors."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.manual import blocks
from tests.platforms.marks import needs_terminal, not_on_windows
from tests.samples import ROOT
from tests.workflows.server.editor import PATIENCE_SECONDS
from tests.workflows.server.shaders import FILES, FRAGMENT

NEOVIM = ROOT / "integrations/neovim/spvguard.lua"
HELIX = ROOT / "integrations/helix/languages.toml"
TYPING = f"""
vim.cmd.edit("a.frag")
vim.api.nvim_buf_set_lines(0, 7, 8, true, {{ "/* é */ colour = typo;" }})
vim.wait({PATIENCE_SECONDS}000, function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
io.stdout:write(vim.json.encode({{ found.code, found.lnum, found.col, found.end_col }}))
vim.cmd("qall!")
"""


@pytest.fixture
def env(project, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    folders = {f"XDG_{kind}_HOME": str(home) for kind in ("CONFIG", "CACHE", "STATE", "DATA")}
    return os.environ | folders | {"PATH": path, "TERM": "xterm-256color"}


@not_on_windows("the tests install the editors only on Linux and macOS")
def test_neovim(project, env):
    project(FILES | {"typing.lua": TYPING})
    command = ["nvim", "--clean", "--headless", "-u", NEOVIM, "-c", "luafile typing.lua"]
    done = subprocess.run(command, env=env, capture_output=True, timeout=2 * PATIENCE_SECONDS)
    assert json.loads(done.stdout) == ["compile-error", 7, 18, 22], done.stderr


@needs_terminal
def test_helix(project, env):
    import pty
    import select
    import termios
    from fcntl import ioctl

    project(FILES | {"a.frag": FRAGMENT.replace("texture(", "typo(")})
    (config := Path(env["XDG_CONFIG_HOME"], "helix")).mkdir()
    # Helix gives a server only 20 seconds to start.
    patient = f'args = ["server"]\ntimeout = {PATIENCE_SECONDS}'
    languages = HELIX.read_text("utf-8").replace('args = ["server"]', patient)
    (config / HELIX.name).write_text(languages, "utf-8")
    screen, terminal = pty.openpty()
    ioctl(terminal, termios.TIOCSWINSZ, bytes([40, 0, 200, 0, 0, 0, 0, 0]))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(["hx", "a.frag:8:23"], env=env, start_new_session=True, **streams) as hx:
        shown, deadline = b"", time.monotonic() + PATIENCE_SECONDS
        while b"overloaded" not in shown and time.monotonic() < deadline:
            shown += os.read(screen, 1 << 16) if select.select([screen], [], [], 0.1)[0] else b""
        hx.kill()
    os.close(screen)
    os.close(terminal)
    assert b"overloaded" in shown


def test_the_manual_shows_these_set_ups():
    assert blocks("editors", "lua") == [NEOVIM.read_text("utf-8")]
    assert blocks("editors", "toml") == [HELIX.read_text("utf-8")]
