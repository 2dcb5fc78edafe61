"""Guesses the entry points of a source from its text. Only a compiler can confirm a guess."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Final, NamedTuple

from spvguard.inputs.compilers.compiler import GLSL, MAIN, Compiler, SourceEntry
from spvguard.inputs.sources import names
from spvguard.inputs.sources.directives import code_of, scan, without_strings
from spvguard.inputs.sources.includes import SourceTree

#: In both tables, the first that matches counts.
_GLSL_SIGNS: Final = {"compute": r"\blocal_size_[xyz]", "vertex": r"\bgl_Position\b"}
_HLSL_ATTRIBUTES: Final = {
    "tessellation_control": r"\[\s*patchconstantfunc\b",
    "tessellation_evaluation": r"\[\s*domain\b",
    "geometry": r"\[\s*maxvertexcount\b",
    "mesh": r"\[\s*outputtopology\b",
    "compute": r"\[\s*numthreads\b",
}
_HLSL_OUTPUTS: Final = {"fragment": r"\bsv_(target|depth)", "vertex": r"\bsv_position\b"}
_MARKED_STAGES: Final = {
    "raygeneration": "raygen",
    "anyhit": "any_hit",
    "closesthit": "closest_hit",
}
_FUNCTION: Final = r"(?s)\b(\w+)\s+(\w+)\s*\((.*)\)\s*(:\s*\w+)?$"
_MAIN_LIKE: Final = r"(?:\bmain|_main|Main)\s*\("
#: What a Slang library offers to others.
_EXPORTED: Final = r"(?:public|export)\b"
_PLAIN_TYPE: Final = r"\b(?:bool|u?int|half|float|double)[\dx]*\b"
_SEMANTIC: Final = r"(?<!:):(?!:)"
_LONGEST_HEAD: Final = 4096


class _Block(NamedTuple):
    """A function, a struct or another declaration with braces, at the top level."""

    head: str
    body: str


def entry_points_of(
    tree: SourceTree, language: str, compiler: Compiler
) -> Mapping[str, str] | None:
    """The value for `entry-points`: empty if none is needed, None if there is no entry point."""
    stage = names.stage_in(tree.source.name)
    scanned = tree.directives
    code = "\n".join(map(code_of, tree.files.values()))
    has_main = bool(re.search(rf"\b{MAIN}\s*\(", code))
    if language == GLSL:
        if not has_main:
            return None
        if stage or any(file.stage_pragmas for file in scanned):
            return {}
        return {MAIN: _first_match(_GLSL_SIGNS, code) or "fragment"}
    if compiler.reads_stage_attributes and any(file.marks_entry_points for file in scanned):
        return {}
    if stage and has_main:
        return {}
    return _hlsl_entry_points(list(_blocks(code))) or None


def likely_entry_points(tree: SourceTree, unmarked_only: bool) -> list[SourceEntry]:
    """Those of an HLSL or Slang source and, if it has an `#include`, of its headers."""
    own = tree.directives[0]
    texts = tree.files.values() if own.includes or own.computed_includes else [tree.content]
    wanted = {name for text in texts for name in _functions_in(text, unmarked_only)}
    if not wanted:
        return []
    blocks = [block for content in tree.files.values() for block in _blocks_in(content)]
    found = _hlsl_entry_points(blocks)
    return [SourceEntry(name, stage) for name, stage in found.items() if name in wanted]


def defines_function(content: bytes, name: str) -> bool:
    return name in _functions_in(content, unmarked_only=False)


def forget_texts() -> None:
    for cached in (_function, _calls, _blocks_in):
        cached.cache_clear()


def _functions_in(content: bytes, unmarked_only: bool) -> set[str]:
    heads = (head for head, _ in _blocks_in(content) if not (unmarked_only and "shader(" in head))
    return {found[2] for head in heads if (found := _function(head))}


@lru_cache(maxsize=1 << 14)
def _function(head: str) -> re.Match[str] | None:
    return re.search(_FUNCTION, head)


@lru_cache(maxsize=1 << 14)
def _calls(body: str) -> frozenset[str]:
    return frozenset(re.findall(r"\b(\w+)\s*\(", body))


def has_entry_point(content: bytes) -> bool:
    """Whether one file of HLSL or Slang has an entry point. Its includes are not searched."""
    blocks = _blocks_in(content)
    return (
        scan(content).marks_entry_points
        or bool(_hlsl_entry_points(blocks))
        or any(re.search(_MAIN_LIKE, head) and not re.match(_EXPORTED, head) for head, _ in blocks)
    )


def _hlsl_entry_points(blocks: list[_Block]) -> dict[str, str]:
    structs = {
        found[1]: body for head, body in blocks if (found := re.search(r"\bstruct\s+(\w+)", head))
    }
    called = {name for _, body in blocks for name in _calls(body)}
    stages = {}
    for head, body in blocks:
        function = _function(head)
        if function is None or function[2] in called:
            continue
        result, name, parameters, semantic = function.groups("")
        written = re.findall(r"\bout\s+(\w+)([^,]*)", parameters)
        outputs = [structs.get(type, "") + rest for type, rest in [(result, semantic), *written]]
        marked = re.search(r"\bshader\((\w+)", head)
        stage = marked and _MARKED_STAGES.get(marked[1], names.stage_called(marked[1]))
        stage = stage or _first_match(_HLSL_ATTRIBUTES, head.lower())
        if stage == "compute" and "DispatchMesh" in body:
            stage = "task"
        if not stage and (re.search(_MAIN_LIKE, head) or _has_stage_inputs(parameters, structs)):
            stage = _first_match(_HLSL_OUTPUTS, " ".join(outputs).lower())
            # A pixel shader for a depth pass writes nothing.
            if result == "void" and re.search(_SEMANTIC, parameters) and "out " not in parameters:
                stage = "fragment"
        if stage:
            stages[name] = stage
    return stages


def _has_stage_inputs(parameters: str, structs: Mapping[str, str]) -> bool:
    """A helper may return a stage's outputs too, but it takes plain values."""
    declared = re.sub(r"<[^<>]*>|\([^()]*\)", "", parameters).split(",")
    return all(
        parameter.strip() in ("", "void")
        or re.search(rf"{_SEMANTIC}|\buniform\b", parameter)
        or any(word in structs for word in parameter.split())
        or not re.search(_PLAIN_TYPE, parameter)
        for parameter in declared
    )


@lru_cache(maxsize=1 << 12)
def _blocks_in(content: bytes) -> list[_Block]:
    return list(_blocks(code_of(content)))


def _blocks(code: str) -> Iterator[_Block]:
    code = re.sub(r"(?m)^[^\S\n]*#.*", "", code)
    # The stage in an attribute is the only string that counts.
    code = without_strings(re.sub(r'\b[Ss]hader\s*\(\s*"(\w+)"', r"shader(\1", code))
    depth = head_start = body_start = 0
    for token in re.finditer(r"[{};]", code):
        if token[0] == "{":
            body_start = body_start if depth else token.start()
            depth += 1
        elif token[0] == "}" and depth:
            depth -= 1
            if not depth:
                head = code[head_start:body_start].strip()[-_LONGEST_HEAD:]
                yield _Block(head, code[body_start : token.end()])
        if not depth:
            head_start = token.end()


def _first_match(patterns: Mapping[str, str], text: str) -> str | None:
    return next((stage for stage, sign in patterns.items() if re.search(sign, text)), None)
