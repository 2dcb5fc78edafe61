"""Follows the commands of a shell script."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Final

from spvguard.storage import paths
from spvguard.workflows.sync.arithmetic import MOST_TURNS, calculated, is_number
from spvguard.workflows.sync.interpreter import (
    LIKELY,
    NO,
    YES,
    Host,
    Jump,
    State,
    Truth,
    compare,
    naming_once,
)
from spvguard.workflows.sync.shell import conditions, syntax, utilities
from spvguard.workflows.sync.shell.expansion import WordExpander
from spvguard.workflows.sync.shell.parser import parse
from spvguard.workflows.sync.shell.syntax import Assignment, ShellNode, Word
from spvguard.workflows.sync.steps import assigned, is_known, known_part, unknown

_DECLARATIONS: Final = ("local", "export", "declare", "readonly", "typeset")
_CONSTANTS: Final = {"true": YES, ":": YES, "false": NO}
_XARGS_VALUES: Final = ("-I", "-n", "-P", "-L", "-d")


class Shell(WordExpander):
    def __init__(self, host: Host, state: State, origin: str, counts_lines: bool) -> None:
        super().__init__(host, state)
        self._origin = origin
        self._counts_lines = counts_lines
        self._line = 0
        self._functions: dict[str, ShellNode] = {}
        #: For each open call, the values that `local` has hidden.
        self._hidden: list[dict[str, str | None]] = []
        #: The lines of standard input that are still to be read, the next one last.
        self._input: utilities.Lines = None
        self._output: list[str] = []

    def follow(self, text: str) -> None:
        """Raises SetupError."""
        with suppress(Jump):
            self._run(parse(text))

    def output_of(self, body: ShellNode) -> str:
        return "\n".join(self._captured(body, self._input))

    def _captured(self, body: ShellNode, given: utilities.Lines) -> list[str]:
        """Runs it in a subshell."""
        outer = self.state, self._input, self._output
        self.state, self._input, self._output = self.state.copy(), given, []
        with suppress(Jump):
            self._run(body)
        lines = self._output
        self.state, self._input, self._output = outer
        return lines

    def _run(self, node: ShellNode) -> Truth:
        self.files.spend()
        with self.host.nesting.deeper():
            if isinstance(node, syntax.SimpleCommand):
                return self._command(node)
            if isinstance(node, syntax.Group):
                return self._group(node)
            if isinstance(node, syntax.Chain):
                return self._chain(node)
            if isinstance(node, syntax.Pipe):
                return self._pipeline(node)
            if isinstance(node, syntax.Redirected):
                return self._redirected(node)
            if isinstance(node, syntax.Test):
                return conditions.test(self, list(map(self.string, node.words)), True)
            return self._control(node)

    def _control(self, node: ShellNode) -> Truth:
        if isinstance(node, syntax.IfClause):
            then, otherwise = (partial(self._run, body) for body in (node.then, node.otherwise))
            return self.branch(self._run(node.condition), then, otherwise)
        if isinstance(node, syntax.Case):
            return self._case(self.string(node.subject), node.arms)
        if isinstance(node, syntax.FunctionDefinition):
            self._functions[node.name] = node.body
        elif isinstance(node, syntax.ForLoop):
            for value in self.arguments(node.words):
                self.state.variables[node.name] = value
                if not self._goes_on_after(node.body):
                    break
        elif isinstance(node, syntax.While):
            self._while(node)
        return YES

    def _group(self, node: syntax.Group) -> Truth:
        if node.is_subshell:
            self._output += self._captured(syntax.Group(node.commands), self._input)
            return LIKELY
        status = YES
        for command in node.commands:
            status = self._run(command)
            self.state.variables["?"] = {YES: "0", NO: "1"}.get(status, unknown("status"))
        return status

    def _chain(self, node: syntax.Chain) -> Truth:
        status = self._run(node.first)
        for is_and, command in node.rest:
            run, skip = partial(self._run, command), partial(Truth, not is_and)
            status = self.branch(status if is_and else status.negated(), run, skip)
        return status

    def _pipeline(self, node: syntax.Pipe) -> Truth:
        outer = self._input
        for command in node.commands[:-1]:
            self._input = self._captured(command, self._input)[::-1]
        try:
            status = self._run(node.commands[-1])
        finally:
            self._input = outer
        return status.negated() if node.is_negated else status

    def _redirected(self, node: syntax.Redirected) -> Truth:
        outer = self._input, self._output
        if node.text is not None:
            self._input = self.string(node.text).splitlines()[::-1]
        if node.output is not None:
            self.files.written.add(self.files.locate(self.state.folder, self.string(node.output)))
            self._output = []
        try:
            return self._run(node.body)
        finally:
            self._input, self._output = outer

    def _while(self, node: syntax.While) -> None:
        """It goes on while it uses up its input or its arguments, or surely counts."""
        turns = 0
        while True:
            before = len(self._input or ()), len(self.state.arguments)
            variables = dict(self.state.variables)
            self.files.spend(len(variables) // 16)
            status = self._run(node.condition)
            if status == NO:
                return
            has_read = before != (len(self._input or ()), len(self.state.arguments))
            is_last = not has_read and (turns == MOST_TURNS or not status.is_certain)
            turn = partial(self._turn, node, variables if is_last else None)
            if not self.branch(status, turn, lambda: NO).holds:
                return
            if before == (len(self._input or ()), len(self.state.arguments)):
                turns += 1
                if is_last or not self._counters_since(variables):
                    return

    def _turn(self, node: syntax.While, before_last: dict[str, str] | None) -> Truth:
        """After the last turn that is followed, one with unknown counters stands for the rest."""
        goes_on = self._goes_on_after(node.body)
        if goes_on and node.step:
            self._run(node.step)
        if goes_on and before_last is not None and (counters := self._counters_since(before_last)):
            self.state.variables.update({name: unknown(name) for name in counters})
            self._captured(node.body, self._input)
        return Truth(goes_on)

    def _counters_since(self, before: dict[str, str]) -> list[str]:
        return [
            name
            for name, value in self.state.variables.items()
            if name != "?" and value != before.get(name) and is_number(before.get(name, ""))
        ]

    def _goes_on_after(self, body: ShellNode) -> bool:
        try:
            self._run(body)
        except Jump as jump:
            if jump.kind not in ("break", "continue"):
                raise
            return jump.kind == "continue"
        return True

    def _case(self, subject: str, arms: Sequence[tuple[list[Word], ShellNode]]) -> Truth:
        for number, (words, body) in enumerate(arms):
            patterns = list(map(self.pattern, words))
            matches = any(fnmatchcase(known_part(subject), pattern) for pattern in patterns)
            if not (is_known(subject) or "*" in patterns):
                rest = partial(self._case, subject, arms[number + 1 :])
                with self.host.nesting.deeper():
                    return self.branch(Truth(matches, False), partial(self._run, body), rest)
            if matches:
                return self._run(body)
        return YES

    def _command(self, node: syntax.SimpleCommand) -> Truth:
        assignments = [word[0] for word in node.words if isinstance(word[0], Assignment)]
        words = self.arguments([word for word in node.words if not isinstance(word[0], Assignment)])
        if words and words[0] == "local" and self._hidden:
            for name in (*words[1:], *(assignment.name for assignment in assignments)):
                self._hidden[-1].setdefault(name, self.state.variables.get(name))
            self.state.variables.update(dict.fromkeys(words[1:], ""))
        if words and words[0] not in _DECLARATIONS:
            self._line = node.line
            if words[0] == "read":
                blanks = [self.string(a.value) for a in assignments if a.name == "IFS"]
                return self._read(words[1:], *blanks[-1:])
            return self._start(words)
        if "-A" in words or "-a" in words:
            self.state.arrays.update({name: {} for name in words[1:]})
        for assignment in assignments:
            self._assign(assignment)
        return LIKELY

    def _assign(self, assignment: Assignment) -> None:
        name, state = assignment.name, self.state
        if assignment.items is None and assignment.index is None:
            start = state.variables.get(name, "") if assignment.appends else ""
            state.variables[name] = assigned(
                name, self.charged(start + self.string(assignment.value))
            )
            return
        keeps = assignment.appends or assignment.index is not None
        array = dict(state.arrays.get(name, {})) if keeps else {}
        self.files.spend(len(array) // 16)
        if assignment.index is not None:
            array[self.string(assignment.index)] = self.string(assignment.value)
        for item in self.arguments(assignment.items or ()):
            keyed = re.fullmatch(r"(?s)\[([^\]]*)\]=(.*)", item)
            array[keyed[1] if keyed else str(len(array))] = keyed[2] if keyed else item
        state.arrays[name] = array

    def _read(self, arguments: Sequence[str], blanks: str = " \t") -> Truth:
        if self._input == []:
            return NO
        line = unknown("input") if self._input is None else self._input.pop()
        after = zip(["", *arguments], arguments, strict=False)
        names = [
            word for last, word in after if word.isidentifier() and not re.match("-.*[dp]", last)
        ]
        fields = re.split(f"[{re.escape(blanks or chr(0))}]+", line.strip(blanks))
        if any(re.match("-.*a", word) for word in arguments):
            self.state.arrays["".join(names[:1])] = {str(n): text for n, text in enumerate(fields)}
        for number, name in enumerate(names):
            end = None if name == names[-1] else number + 1
            value = blanks[:1].join(fields[number:end])
            self.state.variables[name] = value if is_known(line) else line
        return Truth(True, self._input is not None)

    def _start(self, words: Sequence[str]) -> Truth:
        if not words:
            return YES
        name, arguments = words[0], words[1:]
        if name in self._functions:
            return self._call(self._functions[name], arguments)
        if name in ("exit", "return", "break", "continue"):
            raise Jump(name, "".join(arguments[:1]))
        if name in ("test", "["):
            return conditions.test(self, arguments[:-1] if name == "[" else arguments, False)
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        return LIKELY if self._changes_state(name, arguments) else self._program(words)

    def _changes_state(self, name: str, arguments: Sequence[str]) -> bool:
        state = self.state
        operand = next((word for word in arguments if not re.fullmatch("-[-LPt]", word)), "")
        path = self.files.locate(state.folder, operand or unknown("HOME"))
        if name == "cd":
            state.folder = path
        elif name == "pushd":
            state.push(path)
        elif name == "popd":
            state.pop()
        elif name == "shift":
            state.shift(int(operand) if re.fullmatch("[0-9]{1,4}", operand) else 1)
        elif name == "unset":
            state.variables.update(dict.fromkeys(arguments, ""))
        elif name in ("mapfile", "readarray"):
            lines = reversed([unknown("input")] if self._input is None else self._input)
            state.arrays["".join(arguments[-1:])] = {str(n): line for n, line in enumerate(lines)}
        elif name == "let":
            calculated(",".join(arguments), state.variables)
        elif name == "eval":
            self._run(parse(" ".join(arguments)))
        elif name in (".", "source") and path and path.is_relative_to(self.files.bounds):
            self._source(path)
        else:
            return False
        return True

    def _source(self, path: Path) -> None:
        if self.files.snapshot.is_file(path):
            text, outer = self.charged(self.files.text(path)), self._origin
            self._origin = paths.display(path)
            with naming_once(self._origin), suppress(Jump):
                self._run(parse(text))
            self._origin = outer

    def _call(self, body: ShellNode, arguments: Sequence[str]) -> Truth:
        outer = self.state.arguments, self.state.has_known_arguments
        self.state.arguments = (outer[0][0], *arguments)
        self.state.has_known_arguments = True
        self._hidden.append({})
        doubts = self.doubtful_jumps
        try:
            status = self._run(body)
        except Jump as jump:
            if jump.kind != "return":
                raise
            status = compare(jump.label or self._status(), "eq", "0")
        finally:
            self.state.arguments, self.state.has_known_arguments = outer
            for name, value in self._hidden.pop().items():
                self.state.variables[name] = unknown(name) if value is None else value
        return status if doubts == self.doubtful_jumps else Truth(status.holds, False)

    def _status(self) -> str:
        return self.state.variables.get("?", unknown("status"))

    def _program(self, words: Sequence[str]) -> Truth:
        given = None if self._input is None else self._input[::-1]
        self.files.spend(len(given or ()) // 16)
        lines: utilities.Lines = None
        if words[0] == "find":
            lines = utilities.Find(self, self._launch).run(words[1:])
        elif words[0] == "xargs":
            self._xargs(list(words[1:]), [unknown("input")] if given is None else given)
            return LIKELY
        elif given is None or all(map(is_known, given)) or words[0] != "grep":
            lines = utilities.printed(self, words, given)
        if lines is None:
            self._launch(words)
        self._output += map(self.charged, [unknown(words[0])] if lines is None else lines)
        return Truth(bool(lines)) if words[0] == "grep" and lines is not None else LIKELY

    def _launch(self, words: Sequence[str]) -> None:
        origin = f"{self._origin}:{self._line}" if self._counts_lines else self._origin
        self.host.start(words, self.state, origin)

    def _xargs(self, words: list[str], lines: Sequence[str]) -> None:
        marker = ""
        while words and words[0].startswith("-"):
            option = words.pop(0)
            value = words.pop(0) if words and option in _XARGS_VALUES else option[2:]
            marker = (value or "{}") if option.startswith(("-I", "-i")) else marker
        for line in lines:
            self._launch([w.replace(marker, line) for w in words] if marker else [*words, line])
