"""Parses a Ninja file. Ninja's own tools each leave some steps out, and it may be running."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.workflows.sync.interpreter import Nesting
from spvguard.workflows.sync.script_files import LARGEST_BUILD_FILE, ScriptFiles

_ESCAPE: Final = re.compile(r"\$(?:([$ :])|\{([\w.-]+)\}|([\w-]+))")
_PATH: Final = re.compile(r"(?:\$.|[^$ :|])+|:|\|[|@]?")
#: A line with the indented ones that follow it.
_STATEMENT: Final = re.compile(r"(?m)^([^\s#].*)((?:\n +.*)*)")
_BINDING: Final = re.compile(r"(?m)^ *([\w.-]+) *= *(.*)")


class Edge(NamedTuple):
    command: str
    outputs: list[str]
    #: Those that the command is given, without the implicit ones.
    inputs: list[str]
    #: The name and the text of the response file that Ninja writes for the command, if any.
    response_file: tuple[str, str]


class NinjaFile:
    def __init__(self, files: ScriptFiles, folder: Path) -> None:
        self._files = files
        self._folder = folder
        self._rules: dict[str, Mapping[str, str]] = {}
        self._nesting = Nesting()
        self._read: set[Path] = set()

    def edges(self, name: str, scope: dict[str, str]) -> Iterator[Edge]:
        """Raises SetupError."""
        path = self._files.locate(self._folder, name)
        if path is None or path in self._read or not self._files.may_follow(path):
            return
        self._read.add(path)
        text = self._files.text(path, LARGEST_BUILD_FILE)
        self._files.allow(len(text))
        text = re.sub(r"(\$\$)|\$\n *", r"\1", text)
        for line, block in _STATEMENT.findall(text):
            keyword, _, rest = line.partition(" ")
            if keyword == "rule":
                self._rules[rest.strip()] = dict(_BINDING.findall(block))
            elif keyword == "build":
                yield self._edge(rest, block, scope)
            elif keyword in ("include", "subninja"):
                inner = scope if keyword == "include" else dict(scope)
                with self._nesting.deeper():
                    yield from self.edges(self._evaluated(rest.strip(), scope.get), inner)
            elif binding := _BINDING.match(line):
                scope[binding[1]] = self._evaluated(binding[2], scope.get)

    def _edge(self, line: str, block: str, scope: dict[str, str]) -> Edge:
        own = {name: self._evaluated(text, scope.get) for name, text in _BINDING.findall(block)}
        words = [*_PATH.findall(line), ":", ""]
        colon = words.index(":")
        rule = self._rules.get(words[colon + 1], {})
        visible = ChainMap(own, scope)
        outputs, inputs = (
            [self._evaluated(word, visible.get) for word in _explicit(part)]
            for part in (words[:colon], words[colon + 2 : -2])
        )
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join

        def value(name: str) -> str | None:
            if name in ("in", "out"):
                return join(inputs if name == "in" else outputs)
            if name == "in_newline":
                return "\n".join(join([file]) for file in inputs)
            if name in own or name not in rule:
                return visible.get(name)
            with self._nesting.deeper():
                return self._evaluated(rule[name], value)

        response = (value("rspfile") or "", value("rspfile_content") or "")
        return Edge((value("command") or "") if rule else "", outputs, inputs, response)

    def _evaluated(self, text: str, value: Callable[[str], str | None]) -> str:
        def replacement(found: re.Match[str]) -> str:
            piece = found[1] or value(found[2] or found[3]) or ""
            self._files.spend(1 + len(piece) // 64)
            return piece

        return _ESCAPE.sub(replacement, text) if "$" in text else text


def _explicit(words: list[str]) -> list[str]:
    return words[: next((n for n, word in enumerate(words) if word[0] == "|"), len(words))]
