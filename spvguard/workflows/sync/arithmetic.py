"""The integer arithmetic of `$(( ))` and `set /a`, with which scripts count their variants."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Final

from spvguard.runs.coverage.conditions import COMPARISONS
from spvguard.workflows.sync.steps import unknown

#: A loop that counts is followed this many times. After that, its counter is unknown.
MOST_TURNS: Final = 1000
_NAME: Final = r"\b[A-Za-z_]\w*"
_NUMBER: Final = r"-?(?:0|[1-9][0-9]{0,8})"
_LONGEST: Final = 200
_OPERATORS: Final[Mapping[type, Callable[[int, int], int]]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: int(left / right),
    ast.Mod: lambda left, right: left - right * int(left / right),
    ast.LShift: lambda left, right: left << min(right, 64),
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}


def is_number(text: str) -> bool:
    return bool(re.fullmatch(_NUMBER, text))


def calculated(text: str, variables: dict[str, str]) -> str:
    """The value of the last of some expressions, which may be unknown. Makes their assignments."""
    result = ""
    for part in map(str.strip, text.split(",")):
        step = re.fullmatch(rf"(\+\+|--)\s*({_NAME})|({_NAME})\s*(\+\+|--)", part)
        if step:
            part = f"{step[2] or step[3]}{(step[1] or step[4])[0]}=1"
        if assignment := re.fullmatch(rf"(?s)({_NAME})\s*([-+*/%&|^]|<<|>>|)=(?!=)(.*)", part):
            name, sign, rest = assignment.groups()
            before = variables.get(name, unknown(name))
            variables[name] = _value(f"{name}{sign}({rest})" if sign else rest, variables)
            result = before if step and step[4] else variables[name]
        else:
            # Its assignments are not followed, so their variables must not keep an old value.
            for changed in re.findall(
                rf"({_NAME})\s*(?:\+\+|--|[-+*/]?=(?!=))|[-+]{{2}}(\w+)", part
            ):
                variables["".join(changed)] = unknown("".join(changed))
            result = _value(part, variables)
    return result


def _value(expression: str, variables: Mapping[str, str]) -> str:
    def number(name: re.Match[str]) -> str:
        value = variables.get(name[0], "?").strip() or "0"
        return f"({value})" if is_number(value) else "?"

    text = re.sub(_NAME, number, expression).strip()
    # Python binds a comparison less tightly than `&`, and C more.
    is_mixed = re.search("[&|^]", text) and re.search("[=!]=|(?<![<>])[<>](?![<>])", text)
    if len(text) < _LONGEST and re.fullmatch(r"[-+*/%&|^<>=!()\d\s]+", text) and not is_mixed:
        with suppress(SyntaxError, ValueError, LookupError, ArithmeticError, RecursionError):
            if not re.search(r"[\d)]\s*\(", text):
                value = str(_evaluated(ast.parse(text, mode="eval").body))
                return value if is_number(value) else unknown("arithmetic")
    return unknown("arithmetic")


def _evaluated(node: ast.expr) -> int:
    """Raises LookupError for what is not worked out."""
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        return -_evaluated(node.operand)
    if isinstance(node, ast.BinOp):
        return _OPERATORS[type(node.op)](_evaluated(node.left), _evaluated(node.right))
    if isinstance(node, ast.Compare) and len(node.ops) == 1:
        compare = COMPARISONS[type(node.ops[0])]
        return int(compare(_evaluated(node.left), _evaluated(node.comparators[0])))
    raise LookupError
