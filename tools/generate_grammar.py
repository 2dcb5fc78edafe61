"""Turn the SPIR-V grammar (the JSON files of SPIRV-Headers) and our addendum into tables."""

import json
import keyword
import re
import sys
from pathlib import Path
from typing import Any

import tomli

from tools import generated

Json = dict[str, Any]

ADDENDUM = Path(__file__).with_name("grammar_addendum.toml")

# The name that a module imports, and the grammar file. A trailing dot stands before a version.
EXTENDED_SETS = {
    "GLSL.std.450": "glsl.std.450",
    "OpenCL.std": "opencl.std.100",
    "DebugInfo": "debuginfo",
    "OpenCL.DebugInfo.100": "opencl.debuginfo.100",
    "NonSemantic.Shader.DebugInfo.": "nonsemantic.shader.debuginfo",
    "NonSemantic.ClspvReflection.": "nonsemantic.clspvreflection",
    "NonSemantic.VkspReflection.": "nonsemantic.vkspreflection",
    "NonSemantic.DebugPrintf": "nonsemantic.debugprintf",
    "NonSemantic.DebugBreak": "nonsemantic.debugbreak",
    "SPV_AMD_gcn_shader": "spv-amd-gcn-shader",
    "SPV_AMD_shader_ballot": "spv-amd-shader-ballot",
    "SPV_AMD_shader_explicit_vertex_parameter": "spv-amd-shader-explicit-vertex-parameter",
    "SPV_AMD_shader_trinary_minmax": "spv-amd-shader-trinary-minmax",
    "TOSA.001000.1": "tosa.001000.1",
    "Arm.MotionEngine.100": "arm.motion-engine.100",
}

AS_MODULES = '''

def _turn_into_modules() -> None:
    """Python 3.11 reads an attribute of a module several times faster than one of a class."""
    from types import ModuleType

    for name, enum in list(globals().items()):
        if isinstance(enum, type):
            module = globals()[name] = ModuleType(name)
            vars(module).update(vars(enum))


_turn_into_modules()
'''
ROW_TYPE = [
    "",
    "# Names (aliases last), operands, first and last version, capabilities, extensions.",
    "# An operand is KIND[?*]:NAME. A first version of 0 means that no core version has it.",
    "GrammarRow = tuple[str, str, int, int, tuple[int, ...], tuple[str, ...]]",
]


def names(entry: Json) -> list[str]:
    return [entry.get("opname") or entry["enumerant"], *entry.get("aliases", [])]


def number(entry: Json) -> int:
    return int(str(entry.get("opcode", entry.get("value"))), 0)


def enumerations(grammar: Json) -> list[Json]:
    return [kind for kind in grammar.get("operand_kinds", []) if "enumerants" in kind]


def amend(entries: list[Json], additions: Json) -> None:
    """Merge the addendum's entries of one kind into the grammar's."""
    for key, added in additions.items():
        fields: Json = {
            field: added[field].split()
            for field in ("names", "capabilities", "extensions")
            if field in added
        }
        if "operands" in added:
            parts = [text.partition(":") for text in added["operands"].split("|")]
            fields["operands"] = [{"kind": kind, "name": name} for kind, _, name in parts]
        entry = next((entry for entry in entries if number(entry) == int(key, 0)), None)
        if entry is None:
            (name,) = fields.pop("names")
            version = added.get("version", "None")
            entries.append({"enumerant": name, "value": key, "version": version, **fields})
        elif added.get("correction"):
            entry.update(fields)
        else:
            fields["aliases"] = [name for name in fields["names"] if name not in names(entry)]
            for field in ("aliases", "capabilities", "extensions"):
                entry[field] = list(dict.fromkeys(entry.get(field, []) + fields.get(field, [])))
    entries.sort(key=number)


class Rows:
    """Writes the entries of one grammar file. Operand kinds of its own get a prefix."""

    def __init__(self, core: Json, grammar: Json, prefix: str = "") -> None:
        capability = next(kind for kind in enumerations(core) if kind["kind"] == "Capability")
        self.capabilities = {n: number(e) for e in capability["enumerants"] for n in names(e)}
        self.grammar = grammar
        self.renamed = {kind["kind"]: prefix + kind["kind"] for kind in enumerations(grammar)}

    def operand(self, operand: Json) -> str:
        kind = self.renamed.get(operand["kind"], operand["kind"]) + operand.get("quantifier", "")
        # Pairs of ids are read as a flat list, and a rule counts them.
        kind = kind.replace("PairIdRefIdRef", "IdRef")
        name = re.sub(r"['<>~|:]", "", operand.get("name", "").split(",")[0]).strip()
        return f"{kind}:{name}" if name else kind

    def row(self, entry: Json) -> tuple[object, ...]:
        operands: list[Json] = entry.get("operands") or entry.get("parameters", [])
        return (
            " ".join(names(entry)),
            "|".join(map(self.operand, operands)),
            int(entry.get("version", "1.0").replace("None", "0").replace(".", "")),
            int(entry.get("lastVersion", "0").replace(".", "")),
            tuple(self.capabilities[name] for name in entry.get("capabilities", [])),
            tuple(entry.get("extensions", [])),
        )

    def rows(self, entries: list[Json]) -> dict[object, object]:
        return {number(entry): self.row(entry) for entry in entries}

    def kinds(self, category: str) -> dict[str, dict[object, object]]:
        return {
            self.renamed[kind["kind"]]: self.rows(kind["enumerants"])
            for kind in enumerations(self.grammar)
            if kind["category"] == category
        }


def nested_table(name: str, groups: dict[str, dict[object, object]]) -> list[str]:
    lines = ["", f"{name}: Final[dict[str, dict[int, GrammarRow]]] = {{"]
    for group, rows in groups.items():
        body = [f"        {key}: {row!r}," for key, row in rows.items()]
        lines += [f"    {group!r}: {{", *body, "    },"]
    return [*lines, "}"]


def enum_class(name: str, entries: list[Json], strip: str = "") -> list[str]:
    lines = ["", "", f"class {name}:"]
    for entry in entries:
        for member in names(entry):
            member = member.removeprefix(strip)
            member = member.upper() if keyword.iskeyword(member) else member
            member = name + member if member[0].isdigit() else member
            lines.append(f"    {member}: Final = {number(entry)}")
    return lines


def render(folder: Path) -> dict[str, str]:
    def load(name: str) -> Any:
        return json.loads((folder / f"{name}.grammar.json").read_text(encoding="utf-8"))

    core = load("spirv.core")
    grammars = {name: load(f"extinst.{file}") for name, file in EXTENDED_SETS.items()}
    kinds = {kind["kind"]: kind["enumerants"] for kind in enumerations(core)}
    kinds["Op"] = core["instructions"]
    for name, additions in tomli.loads(ADDENDUM.read_text(encoding="utf-8")).items():
        if name in kinds:
            amend(kinds[name], additions)
        else:
            amend(grammars.setdefault(name, {"instructions": []})["instructions"], additions)

    enums = enum_class("Op", core["instructions"], strip="Op")
    for kind in enumerations(core):
        enums += enum_class(kind["kind"], kind["enumerants"])
    enums += AS_MODULES.splitlines()

    rows = Rows(core, core)
    tables = [
        *ROW_TYPE,
        *generated.table("INSTRUCTIONS", "dict[int, GrammarRow]", rows.rows(core["instructions"])),
        *nested_table("VALUE_KINDS", rows.kinds("ValueEnum")),
        *nested_table("MASK_KINDS", rows.kinds("BitEnum")),
    ]

    sets, values, masks = {}, {}, {}
    for name, grammar in grammars.items():
        rows = Rows(core, grammar, prefix=f"{name}/")
        sets[name] = rows.rows(rows.grammar["instructions"])
        values.update(rows.kinds("ValueEnum"))
        masks.update(rows.kinds("BitEnum"))
    extended = [
        "",
        "from spvguard.spirv.tables.core import GrammarRow",
        *nested_table("SETS", sets),
        *nested_table("VALUE_KINDS", values),
        *nested_table("MASK_KINDS", masks),
    ]

    files = {
        "enums": ("Opcodes and enumerants as plain integers, which compare fastest.", enums),
        "tables/core": ("The instructions and operand kinds of SPIR-V.", tables),
        "tables/extended": ("The extended instruction sets.", extended),
    }
    return {
        f"spvguard/spirv/{name}.py": generated.python_module(docstring, "generate_grammar", lines)
        for name, (docstring, lines) in files.items()
    }


if __name__ == "__main__":
    sys.exit(generated.main(__doc__, render, "include/spirv/unified1 of SPIRV-Headers"))
