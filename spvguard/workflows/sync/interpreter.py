"""What following a shell script and a batch file have in common.

A script is followed as if it were started without arguments in a fresh checkout. Where only a run
could decide a condition, the commands of both branches count, and the variables of the likelier.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Final, NamedTuple, Protocol

from spvguard.inputs.sources import names
from spvguard.model.errors import SetupError
from spvguard.workflows.sync.script_files import ScriptFiles
from spvguard.workflows.sync.steps import compiler_named, is_known, known_part

_DEEPEST: Final = 80
#: Each of this many characters of a value counts as a step.
_CHARACTERS_PER_STEP: Final = 16


class Truth(NamedTuple):
    #: The likelier value, if it is not certain.
    holds: bool
    is_certain: bool = True

    def negated(self) -> Truth:
        return Truth(not self.holds, self.is_certain)


YES: Final = Truth(True)
NO: Final = Truth(False)
LIKELY: Final = Truth(True, False)


@dataclass
class State:
    folder: Path | None
    #: The script's own name, and its arguments.
    arguments: tuple[str, ...] = ("",)
    variables: dict[str, str] = field(default_factory=dict)
    arrays: dict[str, dict[str, str]] = field(default_factory=dict)
    #: The folders that `pushd` has left.
    pushed: tuple[Path | None, ...] = ()
    #: Whether the arguments are those of a call that was followed, and not the user's.
    has_known_arguments: bool = False

    def copy(self) -> State:
        return replace(self, variables=dict(self.variables), arrays=dict(self.arrays))

    def adopt(self, unlikely: State) -> None:
        """Takes over the compiler that another branch has named, and the sources it has listed."""
        for name, value in unlikely.variables.items():
            own = self.variables.get(name)
            if own is None and compiler_named(value.strip('"')):
                self.variables[name] = value
            elif own != value:
                own = own or ""
                adds = value.startswith(own) and _are_sources(value[len(own) :].split())
                self.variables[name] = value if adds else own
        for name, array in unlikely.arrays.items():
            count = len(self.arrays.get(name, ()))
            if len(array) > count and _are_sources(list(array.values())[count:]):
                self.arrays[name] = array

    def push(self, folder: Path | None) -> None:
        self.folder, self.pushed = folder, (self.folder, *self.pushed)

    def pop(self) -> None:
        if self.pushed:
            self.folder, self.pushed = self.pushed[0], self.pushed[1:]

    def shift(self, count: int = 1) -> None:
        self.arguments = (self.arguments[0], *self.arguments[1 + count :])


class Jump(Exception):
    """`exit`, `return`, `break`, `continue` or `goto`."""

    def __init__(self, kind: str, label: str = "") -> None:
        super().__init__(kind)
        self.kind = kind
        self.label = label


class Nesting:
    """Keeps a script that calls itself, or that nests without end, from using up the stack."""

    def __init__(self) -> None:
        self._depth = 0

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self._depth == _DEEPEST:
            raise SetupError(f"it nests deeper than the limit of {_DEEPEST} levels")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1


@contextmanager
def naming_once(script: str) -> Iterator[None]:
    """As `naming`, for a script that may have called itself."""
    try:
        yield
    except SetupError as problem:
        start = "" if f"{script}: " in str(problem) else f"{script}: "
        raise type(problem)(f"{start}{problem}") from None


class Host(Protocol):
    """Takes the commands that are not the interpreter's own."""

    files: ScriptFiles
    nesting: Nesting

    def start(self, words: Sequence[str], state: State, origin: str) -> None: ...


class Interpreter:
    def __init__(self, host: Host, state: State) -> None:
        self.host = host
        self.files = host.files
        self.state = state
        #: How many jumps may or may not have been taken.
        self.doubtful_jumps = 0

    def charged(self, value: str) -> str:
        """Counts a value against the limit, so that none can grow without end."""
        self.files.spend(1 + len(value) // _CHARACTERS_PER_STEP)
        return value

    def branch(
        self, truth: Truth, then: Callable[[], Truth], otherwise: Callable[[], Truth]
    ) -> Truth:
        likely, unlikely = (then, otherwise) if truth.holds else (otherwise, then)
        if truth.is_certain:
            return likely()
        self.files.spend(len(self.state.variables) // 8)
        before = self.state.copy()
        other_jump = self._attempt(unlikely)
        other, self.state = self.state, before
        if isinstance(other_jump, Jump):
            self.postpone(other_jump, other)
            return Truth(likely().holds, False)
        result = self._attempt(likely)
        if isinstance(result, Jump):
            self.postpone(result, self.state)
            self.state = other
            return Truth(other_jump.holds, False)
        self.state.adopt(other)
        return Truth(result.holds, False)

    def postpone(self, jump: Jump, state: State) -> None:
        """Hears of a jump that may or may not be taken."""
        self.doubtful_jumps += 1

    def exists(self, word: str, wants_folder: bool | None = None) -> Truth:
        """Sources and their folders are as on disk. Build products and programs may be anywhere."""
        path = self.files.locate(self.state.folder, word)
        if path is None or not path.is_relative_to(self.files.bounds):
            return LIKELY
        if self.files.snapshot.is_folder(path):
            return Truth(wants_folder is not False)
        is_there = self.files.snapshot.exists(path)
        if is_there and wants_folder:
            return NO
        if names.is_source_or_header(path.name) or "*" in word:
            return Truth(is_there)
        return Truth(is_there and names.suffix_of(path.name) != "spv", False)

    def _attempt(self, action: Callable[[], Truth]) -> Truth | Jump:
        try:
            return action()
        except Jump as jump:
            return jump


def _are_sources(words: Sequence[str]) -> bool:
    return all(names.suffix_of(word.strip('"')) in names.LANGUAGES for word in words)


def compare(left: str, operator: str, right: str) -> Truth:
    """`operator` is eq, ne, lt, le, gt or ge. An unknown value is likely to be empty, or 0."""
    is_certain = is_known(left + right)
    left, right = known_part(left), known_part(right)
    if all(re.fullmatch(r"-?[0-9]{0,18}", text) and text != "-" for text in (left, right)):
        order = int(left or 0) - int(right or 0)
    else:
        order = (left > right) - (left < right)
    holding = (
        ("lt", "le", "ne") if order < 0 else ("gt", "ge", "ne") if order else ("eq", "le", "ge")
    )
    return Truth(operator in holding, is_certain)
