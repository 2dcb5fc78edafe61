"""Rules about a file as a whole. Most mean that no module was checked."""

from typing import Final

from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.model.diagnostic import WARNING, Diagnostic

_INPUT: Final = Topic(
    "input",
    why="A file that could not be checked is not known to be valid.",
    link=f"{SPIRV_SPEC}#PhysicalLayout",
)

UNDECODABLE: Final = _INPUT.rule(
    "undecodable",
    "A binary is a header and then whole instructions, each with the operands of its opcode.",
    fix="Compile the shader again. If the build was cut short, delete the output first.",
)
NEWER_SPIRV: Final = _INPUT.rule(
    "newer-spirv",
    "A module uses only the versions, instructions, enumerants and extensions that this release "
    "of spvguard knows. What is built on an unknown one is not checked; the rest is.",
    fix="Upgrade spvguard. Until then, ignore this rule to accept the module partly checked.",
)
ASSEMBLY_SYNTAX: Final = _INPUT.rule(
    "assembly-syntax",
    "Assembly follows the syntax that spirv-as reads.",
    fix="Correct the text at the line and column that the message gives.",
)
NOT_SPIRV: Final = _INPUT.rule(
    "not-spirv",
    "A file that is selected as a module holds SPIR-V, in the form that its suffix promises.",
    fix="Put the compiled shader there, give the file its right suffix, or list it in `exclude`.",
)
COMPILE_ERROR: Final = _INPUT.rule(
    "compile-error",
    "Shader source compiles, in each of its variants.",
    fix="Correct the source at the place that the compiler names.",
)
UNLISTED_ENTRY_POINT: Final = _INPUT.rule(
    "unlisted-entry-point",
    "The `[[source]]` table of an HLSL or Slang source lists each of its entry points. One that "
    "it leaves out is checked too, but with options that may not be the build's.",
    fix="Add it to `entry-points` or `builds`. If no build uses it, ignore this rule for the file.",
    severity=WARNING,
)
UNREADABLE: Final = _INPUT.rule(
    "unreadable",
    "Every selected file exists, can be read, and is within the size limit.",
    fix="Correct the path, the link or the permissions, or list the file in `exclude`.",
)
DAMAGED_CAPTURE: Final = _INPUT.rule(
    "capture-damaged",
    "Every entry of a Fossilize archive has its stated size and checksum, and can be decoded.",
    fix="Capture the program again. Git must treat the archive as binary.",
)
INCOMPLETE_CAPTURE: Final = _INPUT.rule(
    "capture-incomplete",
    "A Fossilize archive holds the modules, layouts, render passes and libraries of its pipelines.",
    fix="Merge the archives of the capture with fossilize-merge-db, or capture the program again "
    "into an empty folder and with its pipeline cache deleted.",
)
CUT_CAPTURE: Final = _INPUT.rule(
    "capture-truncated",
    "A Fossilize archive ends with a whole entry. A program that crashes or is killed can cut it.",
    fix="Let the program end normally, if the last thing that it created matters.",
    severity=WARNING,
)
INTERNAL_ERROR: Final = _INPUT.rule(
    "internal-error",
    "A check of spvguard itself failed, so the module has not been fully checked.",
    fix="Report this to the spvguard project, with the module if you can share it.",
)

_FRESHNESS: Final = Topic(
    "freshness",
    why="The application loads the binary, so an edit that was never compiled has no effect.",
    link=f"{SPIRV_SPEC}#OpSource",
    standalone=False,
)

STALE_MODULE: Final = _FRESHNESS.rule(
    "stale-module",
    "A committed module was compiled from the present text of its source. This is an error for "
    "the `output` of a `[[source]]` table, and a warning for source text that a module embeds.",
    fix="Compile the shader again, and commit the module together with its source.",
    severity=WARNING,
)

_COVERAGE: Final = Topic(
    "coverage",
    why="A shader that nothing checks passes every commit and build, whatever is wrong with it.",
    link=f"{SPIRV_SPEC}#_validation_rules",
    standalone=False,
)

UNGUARDED_SOURCE: Final = _COVERAGE.rule(
    "unguarded-source",
    "In a project that has a `[[source]]` table, every shader source is matched by a table or by "
    "`exclude`. A header is no source.",
    fix="Add the file to the `files` of a [[source]] table, or to `exclude`.",
)
UNMATCHED_BINARY: Final = _COVERAGE.rule(
    "unmatched-binary",
    "A binary that is checked in place of its source can be traced to that source, if the config "
    "has settings or pipelines for single sources.",
    fix="Name the binary after its source or as the `output` of its table, or compile it with "
    "debug information. If it has no source in the project, ignore this rule for it.",
    severity=WARNING,
)

#: The check could not be made at all, which is exit code 2.
UNCHECKED: Final = frozenset([UNREADABLE.id, INTERNAL_ERROR.id])
#: These cannot be ignored.
IDS: Final = UNCHECKED | {
    UNDECODABLE.id,
    ASSEMBLY_SYNTAX.id,
    NOT_SPIRV.id,
    COMPILE_ERROR.id,
    DAMAGED_CAPTURE.id,
}


def failure(rule: Rule, message: str) -> Diagnostic:
    return Diagnostic(rule.id, None, rule.severity, message)
