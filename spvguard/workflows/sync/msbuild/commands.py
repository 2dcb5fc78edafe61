"""Finds the commands of a project: custom build steps, build events, FxCompile and Exec tasks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Final
from xml.etree.ElementTree import Element

from spvguard.model.errors import naming
from spvguard.storage import paths
from spvguard.workflows.sync.interpreter import State
from spvguard.workflows.sync.launcher import Launcher
from spvguard.workflows.sync.msbuild.project import (
    METADATA,
    Item,
    MsbuildProject,
    as_folder,
    read_xml,
    unescaped,
)
from spvguard.workflows.sync.script_files import ScriptFiles
from spvguard.workflows.sync.steps import unknown

PROJECT_SUFFIX: Final = ".vcxproj"
_EVENTS: Final = ("prebuildevent", "prelinkevent", "postbuildevent", "custombuildstep")
_PROFILES: Final = {"library": "lib", "amplification": "as"}


def follow_project(launcher: Launcher, path: Path) -> None:
    """Follows the commands of every configuration. Raises SetupError."""
    files, origin = launcher.files, paths.display(path)
    declared = read_xml(files, path).iter("projectconfiguration")
    configurations = [element.get("Include", "") for element in declared] or ["Release|x64"]
    solution = as_folder(_solution_folder(files, path))
    commands: dict[tuple[str, Path | None], None] = {}
    with naming(origin):
        for name, _, platform in (text.partition("|") for text in configurations):
            given = {"configuration": name, "platform": platform, "solutiondir": solution}
            project = MsbuildProject(files, path, given)
            for command, folder in _commands(project):
                commands[unescaped(command), files.locate(path.parent, folder)] = None
        for command, located in commands:
            launcher.follow_batch(command, State(located), origin)


def _solution_folder(files: ScriptFiles, project: Path) -> Path:
    """That of the nearest solution above or beside the project that names it."""
    for above in project.parents:
        beside = [above / name for name, is_folder in files.listing(above).items() if is_folder]
        for folder in (above, *beside):
            for name in files.listing(folder):
                is_solution = name.lower().endswith((".sln", ".slnx"))
                if is_solution and project.name.lower() in files.text(folder / name).lower():
                    return folder
    return project.parent


def _commands(project: MsbuildProject) -> Iterator[tuple[str, str]]:
    """Each with the folder that it runs in."""
    for event in _EVENTS:
        if project.properties.get(f"{event}useinbuild", "").lower() != "false":
            yield project.expanded("%(Command)", project.definitions.get(event, {})), ""
    yield project.properties.get("nmakebuildcommandline", ""), ""
    for target in filter(project.applies, project.targets):
        for task in target:
            yield from _task_commands(project, task)
    for item in _built(project, "custombuild"):
        yield project.expanded("%(Command)", item), ""
    # The items of a custom rule, such as Premake writes.
    for item in (item for kind in project.items for item in _built(project, kind)):
        if "commandlinetemplate" in item:
            template = project.expanded("%(CommandLineTemplate)", item)
            yield re.sub(r"(?i)\[(\w+)\]", partial(_rule_value, item), template), ""
    for item in _built(project, "fxcompile"):
        if re.search("[-/]spirv", item.get("additionaloptions", "")):
            yield _dxc_command(project, item), ""


def _rule_value(item: Item, placeholder: re.Match[str]) -> str:
    name = placeholder[1].lower()
    if name == "inputs":
        return f'"{item["fullpath"]}"'
    return item.get(name, "") if name == "additionaloptions" else unknown(placeholder[1])


def _built(project: MsbuildProject, kind: str) -> list[Item]:
    items = project.items.get(kind.lower(), [])
    return [item for item in items if item.get("excludedfrombuild", "").lower() != "true"]


def _task_commands(project: MsbuildProject, task: Element) -> Iterator[tuple[str, str]]:
    if task.tag == "propertygroup" and project.applies(task):
        project.set_properties(task)
    elif task.tag == "itemgroup" and project.applies(task):
        project.add_items(task)
    elif task.tag == "custombuild":
        for kind in re.findall(r"@\((\w+)", task.get("Sources", "")):
            yield from ((project.expanded("%(Command)", i), "") for i in _built(project, kind))
    elif task.tag == "exec":
        # A task that names metadata runs once for each item.
        command = task.get("Command", "")
        outside_lists = re.sub(r"@\(\w+\s*->\s*'[^']*'", "", project.expanded(command))
        kinds = [kind for kind, _ in re.findall(METADATA, outside_lists)]
        kind = next(filter(None, [*kinds, *re.findall(r"@\((\w+)", command)]), "") if kinds else ""
        everything = project.items.get(kind.lower(), [])
        for item in _built(project, kind) if kind else [{}]:
            project.items[kind.lower()] = [item]
            if project.applies(task, item):
                folder = project.expanded(task.get("WorkingDirectory", ""), item)
                yield project.expanded(command, item), folder
        project.items[kind.lower()] = everything


def _dxc_command(project: MsbuildProject, item: Item) -> str:
    def value(name: str) -> str:
        return project.expanded(f"%({name})", item).strip()

    kind = value("ShaderType").lower()
    profile = _PROFILES.get(kind, kind[:1] + "s") + "_" + value("ShaderModel").replace(".", "_")
    words = ["dxc", f"-T {profile}", f"-E {value('EntryPointName') or 'main'}"]
    for option, name in (
        ("-D", "PreprocessorDefinitions"),
        ("-I", "AdditionalIncludeDirectories"),
        ("-Fo", "ObjectFileOutput"),
    ):
        texts = (text.strip().rstrip("\\") for text in value(name).split(";"))
        words += [f'{option} "{text}"' for text in texts if text]
    words += ["-Od"] * (value("DisableOptimizations").lower() == "true")
    return " ".join([*words, value("AdditionalOptions"), f'"{item["fullpath"]}"'])
