"""Compute shaders with extreme control flow, as assembly text. `size` counts the constructs.

All are valid in Vulkan while they stay within the universal limits: nesting up to 1,023 deep, and
16,383 cases in a switch.
"""

from collections.abc import Callable, Iterable

_START = """\
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%function = OpTypeFunction %void
%test = OpSpecConstantTrue %bool
%number = OpSpecConstant %uint 0
%main = OpFunction %void None %function
%entry = OpLabel
%first = OpNot %uint %number
"""


def _module(*parts: Iterable[str]) -> str:
    body = "".join(f"{text}\n" for part in parts for text in part)
    return f"{_START}{body}OpReturn\nOpFunctionEnd\n"


def _open_if(n: int) -> str:
    return (
        f"OpSelectionMerge %merge{n} None\nOpBranchConditional %test %then{n} %merge{n}\n"
        f"%then{n} = OpLabel\n%value{n} = OpNot %uint %first"
    )


def _close_if(n: int) -> str:
    return f"OpBranch %merge{n}\n%merge{n} = OpLabel"


def _open_loop(n: int) -> str:
    return (
        f"OpBranch %loop{n}\n%loop{n} = OpLabel\nOpLoopMerge %done{n} %step{n} None\n"
        f"OpBranch %body{n}\n%body{n} = OpLabel\n%inside{n} = OpNot %uint %first"
    )


def _close_loop(n: int) -> str:
    return (
        f"OpBranch %step{n}\n%step{n} = OpLabel\nOpBranchConditional %test %loop{n} %done{n}\n"
        f"%done{n} = OpLabel\n%after{n} = OpNot %uint %inside{n}"
    )


def ifs_in_a_row(size: int) -> str:
    return _module(f"{_open_if(n)}\n{_close_if(n)}" for n in range(size))


def nested_ifs(size: int) -> str:
    return _module(map(_open_if, range(size)), map(_close_if, reversed(range(size))))


def nested_loops(size: int) -> str:
    return _module(map(_open_loop, range(size)), map(_close_loop, reversed(range(size))))


def breaks_from_a_loop(size: int) -> str:
    """One block with very many predecessors, each further down the dominator tree."""
    breaks = (f"OpBranchConditional %test %done0 %on{n}\n%on{n} = OpLabel" for n in range(size))
    return _module([_open_loop(0)], breaks, [_close_loop(0)])


def falling_switch(size: int) -> str:
    """Every case falls through to the next, with an OpPhi that joins the two ways in."""
    targets = " ".join(f"{n} %case{n}" for n in range(size))
    start = f"OpSelectionMerge %case{size} None\nOpSwitch %number %case{size} {targets}"
    cases = (
        f"OpBranch %case{n}\n%case{n} = OpLabel\n"
        f"%joined{n} = OpPhi %uint %first %entry %number %case{n - 1}"
        for n in range(1, size + 1)
    )
    return _module([start, "%case0 = OpLabel"], cases)


def call_chain(size: int) -> str:
    """Each function calls the next."""
    return _module(
        f"%call{n} = OpFunctionCall %void %callee{n}\nOpReturn\nOpFunctionEnd\n"
        f"%callee{n} = OpFunction %void None %function\n%start{n} = OpLabel"
        for n in range(size)
    )


SHAPES: dict[str, Callable[[int], str]] = {
    shape.__name__: shape
    for shape in (
        ifs_in_a_row,
        nested_ifs,
        nested_loops,
        breaks_from_a_loop,
        falling_switch,
        call_chain,
    )
}
