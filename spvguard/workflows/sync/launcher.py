"""Collects the steps of a build, through the wrappers and further scripts that it starts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Final

from spvguard.storage import paths
from spvguard.workflows.sync.batch import runner as batch
from spvguard.workflows.sync.interpreter import Nesting, State, naming_once
from spvguard.workflows.sync.response_files import with_response_files
from spvguard.workflows.sync.scanner import ScriptSyntaxError
from spvguard.workflows.sync.script_files import ScriptFiles
from spvguard.workflows.sync.shell.runner import Shell
from spvguard.workflows.sync.steps import Step, compiler_named, program_name

SHELL_SUFFIXES: Final = (".sh", ".bash", ".command")
SCRIPT_SUFFIXES: Final = (*SHELL_SUFFIXES, *batch.SUFFIXES)
_SHELLS: Final = ("sh", "bash", "dash", "zsh")
#: Each starts the command that follows its own options and variables.
_WRAPPERS: Final = r"command|env|exec|nice|s?ccache|start|time|timeout|wine(64)?|xcrun"
_WRAPPER_OPTION: Final = r"-.*|\w+=.*|/\w+|\d*"


class Launcher:
    def __init__(self, files: ScriptFiles) -> None:
        self.files = files
        self.nesting = Nesting()
        self.steps: list[Step] = []
        #: The response files that the build tool writes just before the present command.
        self.response_files: dict[Path | None, str] = {}

    def follow_script(self, path: Path, state: State, arguments: Sequence[str] = ()) -> None:
        """Raises SetupError."""
        text, name = self.files.text(path), paths.display(path)
        self.files.spend(len(text) // 16)
        state.arguments = (path.as_posix(), *arguments)
        with naming_once(name):
            if path.name.lower().endswith(batch.SUFFIXES):
                state.variables = {key.upper(): value for key, value in state.variables.items()}
                batch.Batch(self, state, name, counts_lines=True).follow(text)
            else:
                Shell(self, state, name, counts_lines=True).follow(text)

    def follow_shell(self, text: str, state: State, origin: str) -> None:
        with self._listing_if_unread([text], origin):
            Shell(self, state, origin, counts_lines=False).follow(text)

    def follow_batch(self, text: str, state: State, origin: str) -> None:
        with self._listing_if_unread([text], origin):
            batch.Batch(self, state, origin, counts_lines=False).follow(text)

    @contextmanager
    def _listing_if_unread(self, words: Sequence[str], origin: str) -> Iterator[None]:
        """One command that cannot be parsed must not hide the others."""
        try:
            yield
        except ScriptSyntaxError as problem:
            self.steps.append(Step(tuple(words), None, origin, problem=str(problem)))

    def start(self, words: Sequence[str], state: State, origin: str) -> None:
        self.files.spend(len(words))
        if not words:
            return
        name, rest = program_name(words[0]), list(words[1:])
        child = state.copy()
        child.has_known_arguments = True
        with self.nesting.deeper(), self._listing_if_unread(words, origin):
            if name == "cmake" and rest[:2] == ["-E", "chdir"] and rest[2:]:
                child.folder = self.files.locate(state.folder, rest[2])
                self.start(rest[3:], child, origin)
            elif name == "cmake" and rest[:2] in (["-E", "env"], ["-E", "time"]):
                self.start(_without_options(rest[2:]), child, origin)
            elif re.fullmatch(_WRAPPERS, name):
                self.start(_without_options(rest), child, origin)
            elif "--internal" in rest[:2] and "--" in rest:
                # Meson's own wrapper.
                self.start(rest[rest.index("--") + 1 :], child, origin)
            elif name in _SHELLS and "-c" in rest[:-1]:
                text, *arguments = rest[rest.index("-c") + 1 :]
                child.arguments = tuple(arguments) or (name,)
                self.follow_shell(text, child, origin)
            elif name == "cmd" and rest and rest[0].lower() == "/c":
                quoted = [f'"{word}"' if " " in word and rest[2:] else word for word in rest[1:]]
                self.follow_batch(" ".join(quoted), child, origin)
            elif not self._follows(_without_options(rest) if name in _SHELLS else words, child):
                if compiler_named(words[0]):
                    words = with_response_files(words, partial(self._response_text, state.folder))
                self.steps.append(Step(tuple(words), state.folder, origin))

    def _response_text(self, folder: Path | None, name: str) -> str | None:
        path = self.files.locate(folder, name)
        text = self.response_files.get(path) if path else None
        if text is None and path and path not in self.files.written and self.files.may_follow(path):
            text = self.files.text(path)
        self.files.spend(len(text or "") // 16)
        return text

    def _follows(self, words: Sequence[str], state: State) -> bool:
        """Whether the command is a script of the project, which is then followed."""
        if not (words and words[0].lower().endswith(SCRIPT_SUFFIXES)):
            return False
        path = self.files.locate(state.folder, words[0])
        if path is None or not self.files.may_follow(path):
            return False
        self.follow_script(path, state, words[1:])
        return True


def _without_options(words: Sequence[str]) -> Sequence[str]:
    options = (re.fullmatch(_WRAPPER_OPTION, word) for word in words)
    return words[next((number for number, found in enumerate(options) if not found), len(words)) :]
