"""Lines starting with @ that keep boilerplate out of the rule cases.

    @shader               OpCapability Shader and Logical GLSL450; extensions go in between, so
                          a case that has any spells these two out
    @entry Fragment %in   an entry point %main with this interface and the modes its stage needs
    @types                declares each well-known name (see DECLARATIONS) that is used but not
                          defined. Repeat it after declarations that such a name builds on.
    @main ... @end        the function %main, with its first label and its last OpReturn

Each expands on its own line, so line numbers stay as they are in the file.
"""

import re

MODES = {
    "Fragment": ["OriginUpperLeft"],
    "GLCompute": ["LocalSize 1 1 1"],
    "Geometry": ["InputPoints", "OutputPoints", "OutputVertices 1", "Invocations 1"],
    "TessellationControl": ["OutputVertices 3"],
    "TessellationEvaluation": ["Triangles"],
    "TaskNV": ["LocalSize 1 1 1"],
    "TaskEXT": ["LocalSize 1 1 1"],
    "MeshNV": [
        "LocalSize 1 1 1",
        "OutputVertices 3",
        "OutputPrimitivesEXT 1",
        "OutputTrianglesEXT",
    ],
}
MODES["MeshEXT"] = MODES["MeshNV"]

SCALAR = r"(?:[uif]\d+|bool)"
DECLARATIONS = {
    r"void": "OpTypeVoid",
    r"bool": "OpTypeBool",
    r"fn": "OpTypeFunction %void",
    r"true": "OpConstantTrue %bool",
    r"false": "OpConstantFalse %bool",
    r"u(8|16|32|64)": r"OpTypeInt \1 0",
    r"i(8|16|32|64)": r"OpTypeInt \1 1",
    r"f(16|32|64)": r"OpTypeFloat \1",
    rf"v(\d+)({SCALAR})": r"OpTypeVector %\2 \1",
    rf"m(\d)(v\d{SCALAR})": r"OpTypeMatrix %\2 \1",
    r"([uif]\d+)_(\d+)": r"OpConstant %\1 \2",
    r"([if]\d+)_n(\d+)": r"OpConstant %\1 -\2",
    r"arr(\d+)_(\w+)": r"OpTypeArray %\2 %u32_\1",
    r"rta_(\w+)": r"OpTypeRuntimeArray %\1",
    r"ptr_([A-Za-z]+)_(\w+)": r"OpTypePointer \1 %\2",
    r"null_(\w+)": r"OpConstantNull %\1",
    r"undef_(\w+)": r"OpUndef %\1",
}


def expand(lines):
    lines = [_expand_line(line) for line in lines]
    text = "\n".join(lines)
    written = set(re.findall(r"%(\w+)\s*=", text))
    wanted = dict.fromkeys(re.findall(r"%(\w+)", text))
    declared = set()
    for number, line in enumerate(lines):
        if line.strip() == "@types":
            found = []
            for name in wanted:
                _declare(name, written, declared, found)
            lines[number] = " ".join(found)
        else:
            declared.update(re.findall(r"%(\w+)\s*=", line))
    return "\n".join(lines)


def _declare(name, written, declared, found):
    """Whether the name is declared by now."""
    if name in declared or name in written:
        return name in declared
    for pattern, template in DECLARATIONS.items():
        if match := re.fullmatch(pattern, name):
            body = match.expand(template)
            parts = re.findall(r"%(\w+)", body)
            if all(_declare(part, written, declared, found) for part in parts):
                found.append(f"%{name} = {body}")
                declared.add(name)
    return name in declared


def _expand_line(line):
    match line.split():
        case ["@shader"]:
            return "OpCapability Shader OpMemoryModel Logical GLSL450"
        case ["@entry", stage, *interface]:
            modes = [f"OpExecutionMode %main {mode}" for mode in MODES.get(stage, ())]
            return " ".join([f'OpEntryPoint {stage} %main "main"', *interface, *modes])
        case ["@main"]:
            return "%main = OpFunction %void None %fn %main_entry = OpLabel"
        case ["@end"]:
            return "OpReturn OpFunctionEnd"
    return line
