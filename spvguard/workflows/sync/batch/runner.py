"""Follows the commands of a batch file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Final

from spvguard.storage import paths
from spvguard.workflows.sync.arithmetic import MOST_TURNS, calculated
from spvguard.workflows.sync.batch import parser
from spvguard.workflows.sync.batch.expansion import VariableExpander
from spvguard.workflows.sync.batch.loops import loop_values
from spvguard.workflows.sync.interpreter import (
    YES,
    Host,
    Jump,
    State,
    Truth,
    compare,
    naming_once,
)
from spvguard.workflows.sync.steps import assigned, is_known, known_part, unknown

SUFFIXES: Final = (".bat", ".cmd")
_COMPARISONS: Final = {"equ": "eq", "neq": "ne", "lss": "lt", "leq": "le", "gtr": "gt", "geq": "ge"}
_QUOTED_OR_SPECIAL: Final = r'("[^"]*"?)|\^\n?([\s\S]?)|\d?[<>]+(?:&\d|[ \t]*(?:"[^"]*"|[^\s"])*)'


class Batch(VariableExpander):
    def __init__(self, host: Host, state: State, origin: str, counts_lines: bool) -> None:
        super().__init__(host, state)
        self._origin = origin
        self._counts_lines = counts_lines
        self._statements: list[parser.BatchNode] = []
        self._labels: dict[str, int] = {}
        #: The jumps of the present call that are still to be followed.
        self._postponed: list[tuple[str, State]] = []
        #: The variables that `set /a` has named.
        self._counters: set[str] = set()
        #: What each open `setlocal` has saved.
        self._saved: list[State] = []
        #: What the last command has printed, which a pipe may lead to `findstr`.
        self._echoed = unknown("input")

    def follow(self, text: str) -> None:
        """Raises SetupError."""
        self._statements = parser.parse(text)
        for number, statement in enumerate(self._statements):
            if isinstance(statement, parser.Label):
                self._labels.setdefault(statement.name, number)
        self._labels[""] = 0
        self._follow_from("")

    def postpone(self, jump: Jump, state: State) -> None:
        if jump.kind == "goto":
            self._postponed.append((jump.label, state))

    def _follow_from(self, first: str) -> None:
        """Follows each label once for the same arguments and counters, so that any loop ends."""
        outer = self._postponed, self._saved
        self._postponed, self._saved = [(first, self.state)], []
        visited = set()
        turns: Counter[str] = Counter()
        last = None
        while self._postponed:
            label, self.state = self._postponed.pop()
            turns[label] += 1
            if turns[label] > MOST_TURNS:
                self._forget(self._counters)
            self.files.spend(len(self._counters) // 8)
            counts = frozenset((name, self.state.variables.get(name)) for name in self._counters)
            if (label, self.state.arguments, counts) in visited or label not in self._labels:
                last = last or self.state
                continue
            visited.add((label, self.state.arguments, counts))
            try:
                for number in range(self._labels[label], len(self._statements)):
                    self.when_read = self.state.copy()
                    self._run(self._statements[number])
            except Jump as jump:
                self.postpone(jump, self.state)
                if jump.kind == "goto":
                    continue
            last = last or self.state
        self.state = self._saved[0] if self._saved else last or self.state
        self._postponed, self._saved = outer

    def _run(self, node: parser.BatchNode) -> Truth:
        self.files.spend(1 + len(self.state.variables) // 64)
        with self.host.nesting.deeper():
            if isinstance(node, parser.BatchCommand):
                text = re.sub(_QUOTED_OR_SPECIAL, self._kept, self.expanded(node.text))
                self._command(text.lstrip(), node.line)
                return compare(self._error_level(), "eq", "0")
            if isinstance(node, parser.BatchBlock):
                return self._block(node)
            if isinstance(node, parser.IfStatement):
                truth = self._condition(node)
                if not truth.is_certain:
                    # A loop with an unknown bound must not count on.
                    tested = re.findall(r"\w+", f"{node.left} {node.right}".upper())
                    self._forget(self._counters.intersection(tested))
                then, otherwise = (partial(self._run, body) for body in (node.then, node.otherwise))
                return self.branch(truth.negated() if node.is_negated else truth, then, otherwise)
            if isinstance(node, parser.ForStatement):
                self._for(node)
        return YES

    def _forget(self, names: Iterable[str]) -> None:
        self.state.variables.update({name: unknown(name) for name in names})

    def _kept(self, found: re.Match[str]) -> str:
        """Drops a redirection, and the `^` that escapes a character."""
        if target := re.fullmatch(r"\d?>+[ \t]*(.+)", found[0]):
            self.files.written.add(self.files.locate(self.state.folder, target[1].replace('"', "")))
        return found[1] or found[2] or ""

    def _block(self, node: parser.BatchBlock) -> Truth:
        status = YES
        for operator, command in node.commands:
            truth = {"&&": status, "||": status.negated()}.get(operator, YES)
            run, skip = partial(self._run, command), partial(Truth, operator == "||")
            status = self.branch(truth, run, skip)
        return status

    def _for(self, node: parser.ForStatement) -> None:
        outer = self.loop_variables
        try:
            for values in loop_values(self, self.expanded(node.options), self.expanded(node.items)):
                # `for /f` gives further fields to the letters that follow.
                names = [chr(ord(node.variable) + n & 0xFFFF) for n in range(len(values))]
                self.loop_variables = {**outer, **dict(zip(names, values, strict=True))}
                self._run(node.body)
        finally:
            self.loop_variables = outer

    def _condition(self, node: parser.IfStatement) -> Truth:
        left, right = self.expanded(node.left), self.expanded(node.right)
        if node.operator == "exist":
            return self.exists(right.replace('"', ""))
        if node.operator == "defined":
            value = self.state.variables.get(right.upper(), unknown(right))
            return Truth(bool(known_part(value)), is_known(value))
        if node.operator == "errorlevel":
            return compare(self._error_level(), "ge", right)
        if node.ignores_case:
            left, right = left.lower(), right.lower()
        if node.operator == "==":
            return Truth(known_part(left) == known_part(right), is_known(left + right))
        return compare(left, _COMPARISONS[node.operator], right)

    def _error_level(self) -> str:
        return self.state.variables.get("ERRORLEVEL", unknown("ERRORLEVEL"))

    def _command(self, text: str, line: int) -> None:
        head = re.match(
            r"(?is)(echo|goto|call|cd|chdir|set|exit)(?![\w-])\s*(.*)|(\S*)\s*(.*)", text
        )
        name, rest = ((head[1] or head[3]).lower(), head[2] or head[4] or "") if head else ("", "")
        if name in ("goto", "exit"):
            raise Jump(name, "".join(rest.lower().lstrip(":").split()[:1]) or "eof")
        if name == "set":
            self._set(rest)
        elif name == "call" and rest.startswith(":"):
            self._call(_arguments(rest[1:]))
        elif name == "call":
            with self.host.nesting.deeper():
                self._command(rest, line)
        elif name == "echo":
            self._echoed = rest
        elif name in ("findstr", "find"):
            self.state.variables["ERRORLEVEL"] = _search(self._echoed, parser.split(rest))
        elif name and not self._changes_state(name, rest):
            self._echoed = self.state.variables["ERRORLEVEL"] = unknown(name)
            self._program(text, line)

    def _changes_state(self, name: str, rest: str) -> bool:
        state = self.state
        target = re.sub(r"(?i)^/d\s+", "", rest).replace('"', "").strip()
        if name in ("cd", "chdir"):
            state.folder = self.files.locate(state.folder, target)
        elif name == "pushd":
            state.push(self.files.locate(state.folder, target))
        elif name == "popd":
            state.pop()
        elif name == "shift":
            state.shift()
        elif name == "setlocal":
            self._saved.append(state.copy())
            self.delays_expansion |= "enabledelayedexpansion" in rest.lower()
        elif name == "endlocal":
            saved = self._saved.pop() if self._saved else state
            state.variables, state.folder = saved.variables, saved.folder
        else:
            return False
        return True

    def _set(self, text: str) -> None:
        option = re.match(r"(?i)/[ap]\s*", text)
        text = text[option.end() :] if option else text
        if text.startswith('"'):
            text = text[1:].rpartition('"')[0] or text[1:]
        name, is_assignment, value = text.partition("=")
        if option and option[0].lower().startswith("/a"):
            self._counters.update(re.findall(r"\b([A-Z_]\w*)\s*[-+*/%]?=", text.upper()))
            calculated(text.upper(), self.state.variables)
        elif is_assignment:
            self.state.variables[name.upper()] = unknown(name) if option else assigned(name, value)

    def _call(self, words: Sequence[str]) -> None:
        state = self.state
        outer = state.arguments, state.has_known_arguments, self.when_read, self.loop_variables
        state.arguments, state.has_known_arguments = (state.arguments[0], *words[1:]), True
        self.loop_variables = {}
        if words:
            self._follow_from(words[0].lower())
        state = self.state
        state.arguments, state.has_known_arguments, self.when_read, self.loop_variables = outer

    def _program(self, text: str, line: int) -> None:
        words = parser.split(text)
        if script := self._script("".join(words[:1])):
            # It shares the variables and the folder.
            outer = self.state.arguments, self.state.has_known_arguments
            self.state.arguments = (script.as_posix(), *_arguments(text)[1:])
            self.state.has_known_arguments = True
            called = Batch(self.host, self.state, paths.display(script), counts_lines=True)
            called.delays_expansion = self.delays_expansion
            content = self.charged(self.files.text(script))
            with naming_once(paths.display(script)):
                called.follow(content)
            self.state = called.state
            self.state.arguments, self.state.has_known_arguments = outer
        else:
            origin = f"{self._origin}:{line}" if self._counts_lines else self._origin
            self.host.start(words, self.state, origin)

    def _script(self, word: str) -> Path | None:
        for name in [word] if word.lower().endswith(SUFFIXES) else [word + s for s in SUFFIXES]:
            path = self.files.locate(self.state.folder, name)
            if path and self.files.may_follow(path):
                return path
        return None


def _search(line: str, arguments: Sequence[str]) -> str:
    """The exit code of `findstr` for one line and plain words."""
    flags = {word.lower() for word in arguments if re.fullmatch(r"/\w", word)}
    texts = [word for word in arguments if not re.fullmatch(r"/\w", word)]
    is_plain = len(texts) == 1 and re.fullmatch(r"(/c:)?[\w. -]+", texts[0], re.IGNORECASE)
    if not (is_plain and is_known(line) and flags <= {"/b", "/i", "/l", "/v"}):
        return unknown("findstr")
    fold = str.lower if "/i" in flags else str
    words = [texts[0][3:]] if texts[0].startswith("/") else texts[0].split()
    places = [fold(line).find(fold(word)) for word in words]
    is_found = 0 in places if "/b" in flags else max(places, default=-1) >= 0
    return "1" if is_found == ("/v" in flags) else "0"


def _arguments(text: str) -> list[str]:
    """Those of a batch file keep their quotes."""
    return re.findall(r'(?:"[^"]*"?|[^\s,;="])+', text)
