"""Where in the shader's source an instruction comes from, by the module's debug information."""

from __future__ import annotations

import re
from collections import Counter, deque
from collections.abc import Iterable
from functools import partial
from itertools import chain, islice
from typing import Final, NamedTuple

from spvguard.analysis.interface.workgroups import size_declarations
from spvguard.analysis.positions import words
from spvguard.analysis.positions.declarations import without_comments
from spvguard.analysis.positions.numbering import fitting_lines, has_code
from spvguard.analysis.positions.subjects import Declared, Subjects, source_name
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.generators import compiler_of
from spvguard.spirv.instruction import ExtInst, Instruction, Type
from spvguard.spirv.module import Module

_DEBUG_SETS: Final = ("NonSemantic.Shader.DebugInfo.", "OpenCL.DebugInfo.100")
_MOST_STEPS_TO_A_USE: Final = 2000
_LONGEST_SEARCHED_LINE: Final = 2000
_WORKGROUP_SIZE: Final = re.compile(
    r"\s*(layout\s*\(.*\blocal_size_[^)]*\)?|\[numthreads\b[^]]*]?)"
)
#: `#line` with a file, after which the text no longer says where its lines are from.
_OTHER_FILE: Final = re.compile(r"(?m)^[ \t]*#[ \t]*line[ \t]+\d+[ \t]+\"")


class Origin(NamedTuple):
    file: str
    line: int
    #: 0 if unknown.
    column: int
    #: The column after the name or call; 0 if unknown.
    end_column: int = 0


class SourceMap:
    """Get it as `module.fact(SourceMap)`; only a module with findings needs one."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._lines: dict[Instruction, Origin] = {}
        self._declarations: dict[Instruction, Origin] = {}
        self._texts: dict[str, list[str]] = {}
        self._continued: list[str] = []
        self._numbered: dict[str, dict[int, str]] = {}
        self._code: dict[str, dict[int, str]] = {}
        self._subjects: Subjects | None = None
        self._calls: Counter[tuple[str, int, str]] | None = None
        self._names: dict[tuple[str, int], set[str]] | None = None
        self._origins: dict[Instruction, Origin | None] = {}
        self._current: Origin | None = None
        for inst in module.instructions:
            self._read(inst)

    def origin(self, inst: Instruction) -> Origin | None:
        """The instruction's own place; for a declaration that is not found, its first use."""
        if inst not in self._origins and (self._lines or self._declarations or self._texts):
            self._origins[inst] = self._search(inst)
        return self._origins.get(inst)

    def text(self, origin: Origin) -> str:
        """The line itself, if the module embeds its file."""
        return self._lines_of(origin.file).get(origin.line, "")

    def _lines_of(self, file: str) -> dict[int, str]:
        if file not in self._numbered:
            self._number_lines(file)
        return self._numbered[file]

    def _code_of(self, file: str) -> dict[int, str]:
        """The lines without comments. Empty if it is not certain which file they are from."""
        if file not in self._code:
            self._number_lines(file)
        return self._code[file]

    def _number_lines(self, file: str) -> None:
        """Embedded text can start with a preamble, which a #line directive then discounts."""
        text = "".join(self._texts.get(file, ())).removeprefix("\ufeff")
        if "\r" in text and compiler_of(self._module) == "DXC":
            # Unlike glslang, it counts a lone CR as a line.
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        indexes, is_certain = fitting_lines(text, file, partial(self._fit, file))
        self._numbered[file] = _at_indexes(text, indexes)
        is_certain = is_certain and not _OTHER_FILE.search(text)
        self._code[file] = _at_indexes(without_comments(text), indexes) if is_certain else {}

    def _fit(self, file: str, number: int, code: str) -> int:
        """How well this code suits the instructions that have this line number."""
        if self._names is None:
            self._names = {}
            for inst, origin in self._lines.items():
                self._names.setdefault((origin.file, origin.line), set()).add(_name_pattern(inst))
        patterns = self._names.get((file, number), set())
        if not (patterns and has_code(code)) or len(code) > _LONGEST_SEARCHED_LINE:
            return 0
        return 1 + len([pattern for pattern in patterns if pattern and re.search(pattern, code)])

    def _search(self, inst: Instruction) -> Origin | None:
        if self._is_workgroup_size(inst):
            if found := self._workgroup_size_line():
                return found
            inst = self._module.entry_points[0].inst if inst.id else inst
        struct = inst.ref(0) if inst.opcode == Op.MemberDecorate else None
        if isinstance(struct, Type) and (
            member := self._named().of_member(struct, inst.literal(1))
        ):
            return _at_name(member)
        if inst.opcode in opcodes.ANNOTATIONS or inst.opcode in opcodes.EXECUTION_MODES:
            inst = inst.ref(0)
        elif inst.opcode == Op.EntryPoint:
            inst = inst.ref(1)
        subject, pending, seen = inst, deque([inst]), {inst}
        while pending:
            inst = pending.popleft()
            if declared := self._declared(inst, subject):
                return _at_name(declared)
            if found := self._declarations.get(inst) or self._lines.get(inst):
                return self._narrowed(found, subject)
            for user in islice(self._uses(inst), _MOST_STEPS_TO_A_USE - len(seen)):
                if user not in seen and not user.is_non_semantic:
                    seen.add(user)
                    pending.append(user)
        return None

    def _named(self) -> Subjects:
        if self._subjects is None:
            texts = {file: _joined(self._code_of(file)) for file in self._texts}
            self._subjects = Subjects(self._module, texts)
        return self._subjects

    def _declared(self, inst: Instruction, subject: Instruction) -> Declared | None:
        """The declaration of `inst`, which is the subject or one of its users."""
        if not self._texts or (inst.block and inst.opcode not in opcodes.VARIABLES):
            return None
        if isinstance(inst, Type) and isinstance(subject, Type) and subject in inst.members:
            return self._named().of_member(inst, inst.members.index(subject))
        return self._named().of(inst)

    def _narrowed(self, origin: Origin, subject: Instruction) -> Origin:
        """The origin with the columns of the subject's name or call, where those are certain."""
        code = self._code_of(origin.file).get(origin.line, "")
        if not 0 < len(code) <= _LONGEST_SEARCHED_LINE:
            return origin
        if call := words.call_pattern(subject):
            # A macro can hide a second call.
            is_alone = self._call_counts()[origin.file, origin.line, call] == 1
            columns = words.only_match(call, code) if is_alone else None
        else:
            columns = words.only_match(words.variable_pattern(subject), code)
        # Only DXC gives each instruction its own column. Slang gives that of the statement.
        is_own = origin.column and subject.block and subject in self._lines
        if columns is None and is_own and compiler_of(self._module) == "DXC":
            columns = words.token_at(self.text(origin), origin.column)
        if columns:
            return Origin(origin.file, origin.line, *columns)
        return origin if self.text(origin).isascii() else Origin(origin.file, origin.line, 0)

    def _call_counts(self) -> Counter[tuple[str, int, str]]:
        if self._calls is None:
            self._calls = Counter(
                (origin.file, origin.line, words.call_pattern(inst))
                for inst, origin in self._lines.items()
            )
        return self._calls

    def _is_workgroup_size(self, inst: Instruction) -> bool:
        entries = self._module.entry_points if inst.function is None else ()
        return any(inst in size_declarations(self._module, entry) for entry in entries)

    def _workgroup_size_line(self) -> Origin | None:
        """No compiler records this line, but the embedded text shows it, if only one line fits."""
        found = [
            Origin(file, number, size.start(1) + 1, size.end(1) + 1)
            for file in self._texts
            for number, line in self._code_of(file).items()
            if (size := _WORKGROUP_SIZE.match(line))
        ]
        return found[0] if len(found) == 1 else None

    def _uses(self, inst: Instruction) -> Iterable[Instruction]:
        if inst.opcode == Op.Function and inst.function:
            return inst.function.instructions
        if inst.opcode == Op.Label and inst.block:
            return inst.block.instructions
        if inst.block is not None and inst.opcode not in opcodes.VARIABLES:
            # An optimizer that splits an instruction gives the new ones no line.
            return [operand for operand in inst.refs if operand.block is inst.block]
        return chain(inst.users, self._module.values_of(inst))

    def _read(self, inst: Instruction) -> None:
        opcode, operands = inst.opcode, inst.operands
        if opcode == Op.Line:
            self._current = _origin(_string(operands[0]), operands[1], operands[2])
        elif opcode == Op.NoLine:
            self._current = None
        elif opcode == Op.Source and len(operands) == 4:
            self._continued = self._texts[_string(operands[2])] = [inst.string(3)]
        elif opcode == Op.SourceContinued:
            self._continued.append(inst.string(0))
        elif isinstance(inst, ExtInst) and inst.family in _DEBUG_SETS:
            self._read_debug(inst)
        elif self._current:
            self._lines[inst] = self._current
            if opcode in opcodes.TERMINATORS or opcode == Op.FunctionEnd:
                self._current = None
            elif opcode in opcodes.VARIABLES and inst.function is None:
                # Compilers leave the line of one global in force over the unrelated ones after it.
                self._current = None

    def _read_debug(self, inst: ExtInst) -> None:
        name, operands = inst.spec.name, inst.operands
        if name == "DebugLine":
            self._current = _origin(_file(operands[0]), operands[1], operands[3])
        elif name == "DebugNoLine":
            self._current = None
        elif name == "DebugSource" and len(operands) > 1:
            self._continued = self._texts[_file(inst)] = [_string(operands[1])]
        elif name == "DebugSourceContinued":
            self._continued.append(_string(operands[0]))
        elif name == "DebugGlobalVariable":
            self._declare(inst.ref(7), inst)
        elif name in ("DebugDeclare", "DebugFunctionDefinition"):
            self._declare(inst.ref(1), inst.ref(0))

    def _declare(self, subject: Instruction, description: Instruction) -> None:
        """Descriptions of variables and of functions have their position in operands 2 to 4."""
        if isinstance(description, ExtInst) and len(description.operands) > 4:
            source, line, column = description.operands[2:5]
            if origin := _origin(_file(source), line, column):
                self._declarations[subject] = origin


def _at_name(declared: Declared) -> Origin:
    found = declared.declaration
    return Origin(declared.file, found.line, found.column, found.column + len(found.name))


def _joined(lines: dict[int, str]) -> str:
    """A text in which each line has its number. Empty if #line has made that too large."""
    last = max(lines, default=0)
    if last > 1000 + 10 * len(lines):
        return ""
    return "\n".join([lines.get(number, "") for number in range(1, last + 1)])


def _string(inst: object) -> str:
    return inst.string(0) if isinstance(inst, Instruction) and inst.opcode == Op.String else ""


def _file(source: object) -> str:
    if isinstance(source, ExtInst) and source.spec.name == "DebugSource":
        return _string(source.operands[0])
    return ""


def _origin(file: str, *place: object) -> Origin | None:
    line, column = (
        operand.value if isinstance(operand, Instruction) else operand for operand in place
    )
    if file and isinstance(line, int) and line > 0:
        return Origin(file, line, max(column, 0) if isinstance(column, int) else 0)
    return None


def _at_indexes(text: str, indexes: dict[int, int]) -> dict[int, str]:
    lines = text.split("\n")
    return {number: lines[index].rstrip() for number, index in indexes.items()}


def _name_pattern(inst: Instruction) -> str:
    if inst.opcode == Op.Function:
        return re.escape(source_name(inst))
    return words.call_pattern(inst) or words.variable_pattern(inst)
