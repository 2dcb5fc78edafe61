"""Reads the rule cases: assembly with the expected findings written on the offending lines.

    ; case ok: --target-env vulkan1.3
    ; case old bad: --target-env vulkan1.0 --scalar-block-layout
    [ok] OpEntryPoint ...                       only in the named cases; [!ok] in all the others
    %x = OpFAdd ... ; expect: rule-id 04491     in every case that has the line
    %y = OpFAdd ... ; expect[old bad]: rule-id

A finding is named by its VUID's number where it has one, else by its rule's id. One without a
place is expected on the `; case` line. The findings must be exactly the expected ones.

A case gets a device profile from any of `--extends NAME`, `--api-version 1.N`, `--extensions A,B`,
`--features A,B`, `--disable A,B` and `--limit NAME=TOML` (repeatable, without spaces).

`--specialize 0=6,N=2` adds a specialization, and `--pipeline` links all the entry points.
What the application sets is given by `--layout TOML`, `--subgroup-size N`,
`--varying-subgroups true` and `--full-subgroups BOOL`, and for the pipeline by
`--pipeline-layout TOML`, `--topology NAME`, `--vertex-inputs 0=FORMAT,1=FORMAT`,
`--color-attachments 0=FORMAT`, `--dual-source-blend true` and `--depth-prepass FILE`. What only a
capture has is given by `--entry-sizes 0=4,1=8` and `--link TOML/TOML` (its layout, a library's).

Cases stand in `*.spvasm` files, or come from the `FILES` mapping (name to text) of a `*_cases.py`.
The wording of their findings is kept by `snapshots.py`.
"""

import importlib
import json
import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
import tomli

from spvguard.config import enumerants
from spvguard.config.layout_tables import LayoutFields, pipeline_layout
from spvguard.config.layouts import BUILT_IN_LAYOUTS
from spvguard.device.profiles import ProfileDefinition, resolve_profile
from spvguard.engine.rule_groups import GROUPS
from spvguard.model import options
from spvguard.model.application import Application
from spvguard.model.pipeline import LibraryLink, Pipeline, StageName
from spvguard.model.settings import Reported, Settings, Specialization
from spvguard.validation import specializer, validator
from spvguard.validation.pipeline import StageModule, check_pipelines
from tests.rules import shorthand

FOLDER = Path(__file__).parent
HEADER = re.compile(r"; case ([\w -]+):([^;]*)")
ONLY_IN = re.compile(r"\s*\[(!?)([\w -]+)\]")
EXPECT = re.compile(r"; expect(?:\[([\w -]+)\])?:([^;]*)")


class Case(NamedTuple):
    id: str
    path: Path
    flags: list
    lines: list
    #: Pairs of a line, or None, and a finding's name.
    expected: set

    @property
    def text(self):
        return shorthand.expand(self.lines)


def parse(path, label, source):
    lines = source.splitlines()
    headers = [match for line in lines if (match := HEADER.match(line))]
    known = {name for header in headers for name in header[1].split()}
    named = [m[2] for line in lines if (m := ONLY_IN.match(line))]
    named += [names for line in lines for names, _ in EXPECT.findall(line)]
    assert known, f"{label} has no `; case` line"
    assert known >= set(" ".join(named).split()), f"{label} names a case that it does not declare"
    return [
        Case(f"{label}:{name}", path, header[2].split(), *_select(lines, name))
        for header in headers
        for name in header[1].split()
    ]


def _select(lines, name):
    kept, expected = [], set()
    for number, line in enumerate(lines, 1):
        place = number
        if header := HEADER.match(line):
            place, line = None, line if name in header[1].split() else ""
        elif only := ONLY_IN.match(line):
            line = line[only.end() :] if (name in only[2].split()) != bool(only[1]) else ""
        for names, findings in EXPECT.findall(line):
            if name in (names.split() or [name]):
                expected.update((place, finding) for finding in findings.split())
        kept.append(re.sub(r"; (case|expect).*", "", line))
    return kept, expected


@cache
def all_cases():
    cases = []
    for path in sorted([*FOLDER.rglob("*.spvasm"), *FOLDER.rglob("*_cases.py")]):
        label = path.relative_to(FOLDER).with_suffix("").as_posix()
        if path.suffix == ".py":
            files = importlib.import_module(f"tests.rules.{label.replace('/', '.')}").FILES
            for name, text in files.items():
                cases += parse(path, f"{label}/{name}", text)
        else:
            cases += parse(path, label, path.read_text(encoding="utf-8"))
    return cases


def settings_of(case):
    flags = iter(flag.removeprefix("--") for flag in case.flags if flag != "--pipeline")
    chosen, switches, limits, layouts = {}, set(), {}, {}
    profile, declared = {}, {}
    for flag in flags:
        if flag == "target-env":
            chosen["target_env"] = next(flags)
        elif flag == "spirv-version":
            chosen["spirv_version"] = tuple(map(int, next(flags).split(".")))
        elif flag == "api-version":
            profile["api_version"] = next(flags)
        elif flag in ("extends", "extensions", "features", "disable"):
            profile[flag] = profile.get(flag, ()) + tuple(next(flags).split(","))
        elif flag == "limit":
            profile.setdefault("limits", {}).update(tomli.loads(next(flags)))
        elif flag == "specialize":
            values = tomli.loads(next(flags).replace(",", "\n"))
            chosen["specializations"] = (Specialization(case.id, values),)
        elif flag in ("layout", "subgroup-size", "varying-subgroups", "full-subgroups"):
            read = _layout if flag == "layout" else json.loads
            declared[flag.replace("-", "_")] = read(next(flags))
        elif flag in PIPELINE_STATE:
            next(flags)
        elif flag in options.LIMITS:
            limits[flag] = int(next(flags))
        elif flag.endswith("-descriptor-layout"):
            layouts[flag.split("-")[0]] = tuple(map(int, next(flags).split(":")))
        else:
            assert flag in options.SWITCHES
            switches.add(flag)
    if profile:
        definitions = {"case": ProfileDefinition(case.path, **profile)}
        chosen["profiles"] = (resolve_profile("case", definitions, FOLDER, Path.read_text),)
    if case.id.startswith("hazards/"):
        chosen["reported"] = Reported(turned_on=frozenset(GROUPS["hazards"]))
    chosen["application"] = Application(**declared)
    return Settings(options=options.Options(frozenset(switches), limits, layouts), **chosen)


def _inline_table(text):
    return tomli.loads(f"table = {{{text}}}")["table"]


def _layout(text):
    if text in BUILT_IN_LAYOUTS:
        return BUILT_IN_LAYOUTS[text]
    return pipeline_layout("case", msgspec.convert(_inline_table(text), LayoutFields))


def _vertex_inputs(text):
    pairs = [pair.split("=") for pair in text.split(",")]
    return {int(location): enumerants.vertex_format(name) for location, name in pairs}


def _with_entry_sizes(text):
    sizes = tuple(tuple(map(int, pair.split("="))) for pair in text.split(","))
    return (StageName("case", entry_sizes=sizes),)


def _link(text):
    own, library = text.split("/")
    return LibraryLink(None if own == "null" else _layout(own), (_layout(library),))


PIPELINE_STATE = {
    "pipeline-layout": ("layout", _layout),
    "topology": ("topology", enumerants.topology),
    "vertex-inputs": ("vertex_inputs", _vertex_inputs),
    "color-attachments": ("color_attachments", _vertex_inputs),
    "dual-source-blend": ("dual_source_blend", json.loads),
    "depth-prepass": ("depth_prepass", str),
    "entry-sizes": ("stages", _with_entry_sizes),
    "link": ("link", _link),
}


def _pipeline_state(case):
    values = dict(pairwise(flag.removeprefix("--") for flag in case.flags))
    return {
        key: read(values[flag]) for flag, (key, read) in PIPELINE_STATE.items() if flag in values
    }


def diagnostics_of(case):
    settings = settings_of(case)
    if settings.specializations:
        found = specializer.validate("case", case.text, settings)
    else:
        found = validator.validate(case.text, settings)
    if "--pipeline" in case.flags:
        pipeline = Pipeline(case.id, (StageName("case"),))._replace(**_pipeline_state(case))
        modules = {"case": StageModule(case.text, settings)}
        found += [linked.diagnostic for linked in check_pipelines([pipeline], modules)]
    # The other cases use undefined values and leave outputs unwritten, to stay short.
    hidden = () if case.id.startswith("hazards/") else GROUPS["hazards"]
    return [diagnostic for diagnostic in found if diagnostic.rule not in hidden]
