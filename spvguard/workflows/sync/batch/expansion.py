"""Expands the variables of a batch file: `%NAME%`, `%1`, `%%f` and `!NAME!`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Final

from spvguard.workflows.sync.interpreter import Host, Interpreter, State
from spvguard.workflows.sync.steps import is_known, unknown

_MODIFIERS: Final = "(~[fdpnxsatzFDPNXSATZ]{0,9})?"
_PERCENT: Final = rf"%%|%\*|%{_MODIFIERS}([0-9])|%([^%\n:]+)(?::([^%\n]*))?%"
_DELAYED: Final = r"!([^!\n:]+)(?::([^!\n]*))?!"


class VariableExpander(Interpreter):
    def __init__(self, host: Host, state: State) -> None:
        super().__init__(host, state)
        #: cmd.exe expands `%NAME%` when it reads a statement, and so before it runs any of a block.
        self.when_read = state.copy()
        self.loop_variables: Mapping[str, str] = {}
        self.delays_expansion = False

    def expanded(self, text: str) -> str:
        text = re.sub(_PERCENT, self._percent, text)
        if self.loop_variables:
            names = "|".join(map(re.escape, self.loop_variables))
            text = re.sub(f"%{_MODIFIERS}({names})", self._loop_variable, text)
        if self.delays_expansion:
            text = re.sub(_DELAYED, lambda found: self._value(self.state, *found.groups()), text)
        return self.charged(text)

    def _percent(self, found: re.Match[str]) -> str:
        state = self.when_read
        if found[0] == "%%":
            return "%"
        if found[0] == "%*":
            return self.charged(" ".join(state.arguments[1:]))
        if found[2] is None:
            return self._value(state, found[3], found[4])
        if int(found[2]) < len(state.arguments):
            return self._modified(state.arguments[int(found[2])], found[1])
        return "" if state.has_known_arguments else unknown(found[2])

    def _loop_variable(self, found: re.Match[str]) -> str:
        return self._modified(self.loop_variables[found[2]], found[1])

    def _value(self, state: State, name: str, edit: str | None) -> str:
        if name.upper() == "CD" and state.folder:
            return state.folder.as_posix()
        value = self.charged(state.variables.get(name.upper(), unknown(name)))
        if not edit or not is_known(value):
            return value
        if span := re.fullmatch(r"~(-?\d{1,4})?(?:,(-?\d{1,4}))?", edit):
            return value[int(span[1] or 0) :][: int(span[2]) if span[2] else None]
        old, _, new = edit.partition("=")
        if not old or old.startswith("*"):
            return unknown(name)
        # The paths that are made here have the other separator.
        pattern = r"[/\\]".join(map(re.escape, re.split(r"[/\\]", old)))
        return re.sub(pattern, lambda _: self.charged(new), value, flags=re.IGNORECASE)

    def _modified(self, value: str, modifiers: str | None) -> str:
        """`~dp` gives the folder, `~n` the name, `~x` the suffix, and `~` alone drops quotes."""
        if not modifiers:
            return self.charged(value)
        value, letters = self.charged(value.strip('"')), set(modifiers[1:].lower()) - {"s"}
        if not (letters and value):
            return value
        path = self.files.locate(self.state.folder, value)
        if path is None or letters & set("atz"):
            return unknown("path")
        full = PurePosixPath(path.as_posix())
        folder = full.parent.as_posix().removeprefix(path.drive).rstrip("/") + "/"
        pieces = {"d": path.drive, "p": folder, "n": full.stem, "x": full.suffix}
        return "".join(piece for letter, piece in pieces.items() if letters & {letter, "f"})
