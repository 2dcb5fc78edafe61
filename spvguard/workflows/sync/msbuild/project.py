"""Evaluates an MSBuild project for one configuration: its properties, imports and items."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Final
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from spvguard.model.errors import SetupError, naming
from spvguard.storage import paths
from spvguard.workflows.sync.interpreter import LIKELY, Nesting, Truth
from spvguard.workflows.sync.script_files import LARGEST_SCRIPT, ScriptFiles
from spvguard.workflows.sync.shell.conditions import Expression
from spvguard.workflows.sync.steps import known_part, unknown

#: The metadata of an item, by their names in lower case.
Item = dict[str, str]

METADATA: Final = r"%\((?:(\w+)\.)?(\w+)\)"
_PROPERTY: Final = r"\$\(((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)"
_ITEM_LIST: Final = r"@\((\w+)(?:\s*->\s*'([^']*)')?(?:\s*,\s*'([^']*)')?\)"
_CONDITION_WORD: Final = r"'[^']*'|[=!]=|[()!]|(?:\$\([^()]*\)|[^\s'()=!])+"
_CPP_ITEMS: Final = ("clcompile", "clinclude")
_NOT_METADATA: Final = ("Include", "Exclude", "Update", "Remove", "Condition", "Label")


def read_xml(files: ScriptFiles, path: Path) -> Element:
    """With the tags in lower case and without their namespace. Raises SetupError."""
    with naming(paths.display(path)):
        data = files.snapshot.read(path, LARGEST_SCRIPT)
        try:
            root = ElementTree.fromstring(data)
        except (ElementTree.ParseError, LookupError, ValueError) as problem:
            raise SetupError(f"not valid XML: {problem}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


class MsbuildProject:
    def __init__(self, files: ScriptFiles, path: Path, properties: Mapping[str, str]) -> None:
        """`properties` are given from outside, and the project cannot change them."""
        self.files = files
        self.folder = path.parent
        self.definitions: dict[str, Item] = {}
        self.items: dict[str, list[Item]] = {}
        self.targets: list[Element] = []
        self._fixed = {
            **dict.fromkeys(("projectdir", "msbuildthisfiledirectory"), as_folder(path.parent)),
            **properties,
            "msbuildprojectdirectory": path.parent.as_posix(),
        }
        self.properties = dict.fromkeys(("projectname", "msbuildprojectname"), path.stem)
        self._imported: set[Path] = set()
        self._nesting = Nesting()
        self._groups: list[tuple[Element, str]] = []
        for file in (
            self._nearest("Directory.Build.props"),
            path,
            self._nearest("Directory.Build.targets"),
        ):
            self._import(file)
        # All properties come first, then all definitions, and then the items.
        for tag, read in (("itemdefinitiongroup", self._define), ("itemgroup", self.add_items)):
            for group, home in self._groups:
                self._fixed["msbuildthisfiledirectory"] = home
                if group.tag == tag and self.applies(group):
                    read(group)

    def expanded(self, text: str, item: Item | None = None) -> str:
        """Metadata stay as they are unless `item` is given."""
        text = re.sub(_PROPERTY, self._property, text)
        text = re.sub(_ITEM_LIST, self._item_list, text)
        return text if item is None else self._with_metadata(text, item)

    def applies(self, element: Element, item: Item | None = None) -> bool:
        operators = {"and": "&&", "or": "||"}
        condition = element.get("Condition", "")
        self.files.spend(1 + len(condition) // 64)
        words = [operators.get(w.lower(), w) for w in re.findall(_CONDITION_WORD, condition)]

        def value(word: str) -> str:
            return known_part(self.expanded(word.strip("'"), item or {}))

        def term(pending: list[str], _: bool) -> Truth:
            first = pending.pop()
            if len(pending) > 1 and pending[-1] in ("==", "!="):
                wants_equal, second = pending.pop() == "==", pending.pop()
                return Truth((value(first).lower() == value(second).lower()) == wants_equal)
            if len(pending) > 2 and pending[-1] == "(":
                operand = value([pending.pop() for _ in "(x)"][1])
                is_exists = first.lower() == "exists"
                return self._exists(operand) if is_exists else Truth(operand.endswith(("/", "\\")))
            return Truth(value(first).lower() == "true")

        return Expression(words, term).value().holds

    def set_properties(self, group: Element) -> None:
        for element in filter(self.applies, group):
            # Such as $(Flags) in the first value of Flags.
            self.properties.setdefault(element.tag, unknown(element.tag) * _is_path(element.tag))
            self.properties[element.tag] = self.expanded(element.text or "")

    def add_items(self, group: Element) -> None:
        for element in (child for child in group if child.tag not in _CPP_ITEMS):
            items = self.items.setdefault(element.tag, [])
            if "Include" in element.attrib:
                changed = list(self._included(element)) if self.applies(element) else []
                items += changed
            else:
                # Inside a target, an element that names nothing changes all items of its kind.
                named = self._paths(element.get("Update") or element.get("Remove") or "")
                self.files.spend(len(items))
                changed = [i for i in items if not named or i["fullpath"] in named]
                changed = [item for item in changed if self.applies(element, item)]
            for item in changed:
                self._set_metadata(item, element)
                item["removed"] = "true" * ("Remove" in element.attrib)
            if "Remove" in element.attrib:
                items[:] = [item for item in items if not item["removed"]]

    def _import(self, path: Path | None) -> None:
        if path is None or path in self._imported or not self.files.may_follow(path):
            return
        self._imported.add(path)
        outer = self._fixed["msbuildthisfiledirectory"]
        self._fixed["msbuildthisfiledirectory"] = as_folder(path.parent)
        self._read_children(read_xml(self.files, path), path.parent)
        self._fixed["msbuildthisfiledirectory"] = outer

    def _read_children(self, parent: Element, folder: Path) -> None:
        with self._nesting.deeper():
            for element in parent:
                if element.tag in ("itemdefinitiongroup", "itemgroup"):
                    self._groups.append((element, as_folder(folder)))
                elif element.tag == "target":
                    self.targets.append(element)
                elif not self.applies(element):
                    continue
                elif element.tag == "propertygroup":
                    self.set_properties(element)
                elif element.tag == "import":
                    self._import(
                        self.files.locate(folder, self.expanded(element.get("Project", "")))
                    )
                elif element.tag in ("importgroup", "choose", "when", "otherwise"):
                    self._read_children(element, folder)
                    if element.tag == "when":
                        break

    def _nearest(self, name: str) -> Path | None:
        candidates = (folder / name for folder in (self.folder, *self.folder.parents))
        return next(filter(self.files.may_follow, candidates), None)

    def _define(self, group: Element) -> None:
        for element in filter(self.applies, group):
            self._set_metadata(self.definitions.setdefault(element.tag, {}), element)

    def _set_metadata(self, item: Item, element: Element) -> None:
        attributes = [(n.lower(), v) for n, v in element.attrib.items() if n not in _NOT_METADATA]
        children = [(child.tag, child.text or "") for child in element if self.applies(child, item)]
        for name, text in attributes + children:
            item.setdefault(name, "")
            # What the item does not have yet is filled in when the value is used.
            item[name] = self._with_metadata(self.expanded(text), item, keeps_missing=True)

    def _included(self, element: Element) -> Iterator[Item]:
        excluded = self._paths(element.get("Exclude", ""))
        for name in self._names(element.get("Include", "")):
            path = self.files.locate(self.folder, name)
            full = PurePosixPath(path.as_posix() if path else name.replace("\\", "/"))
            if str(full) not in excluded:
                yield self.definitions.get(element.tag, {}) | {
                    "identity": name,
                    "fullpath": str(full),
                    "filename": full.stem,
                    "extension": full.suffix,
                    "rootdir": path.anchor if path else "",
                    "directory": as_folder(path.parent)[len(path.anchor) :] if path else "",
                    "relativedir": name[: name.replace("\\", "/").rfind("/") + 1],
                    "definingprojectdirectory": self._fixed["msbuildthisfiledirectory"],
                    "recursivedir": unknown("RecursiveDir"),
                }

    def _names(self, text: str) -> Iterator[str]:
        for name in filter(None, map(str.strip, self.expanded(text).split(";"))):
            if re.search("[*?]", name):
                pattern = name.replace("\\", "/").replace("[", "[[]")
                yield from self.files.matches(self.folder, pattern, ignores_case=True)
            else:
                yield unescaped(name)

    def _paths(self, text: str) -> set[str]:
        found = (self.files.locate(self.folder, name) for name in self._names(text))
        return {path.as_posix() for path in found if path}

    def _exists(self, name: str) -> Truth:
        path = self.files.locate(self.folder, name)
        if path is None or not path.is_relative_to(self.files.bounds):
            return LIKELY
        return Truth(self.files.snapshot.exists(path))

    def _property(self, found: re.Match[str]) -> str:
        name = found[1].strip().lower()
        return self._charged(self._fixed.get(name, self.properties.get(name, unknown(found[1]))))

    def _item_list(self, found: re.Match[str]) -> str:
        template = found[2] or "%(Identity)"
        items = self.items.get(found[1].lower(), [])
        separator = ";" if found[3] is None else found[3]
        return separator.join(self._with_metadata(template, item) for item in items)

    def _with_metadata(self, text: str, item: Item, keeps_missing: bool = False) -> str:
        def value(found: re.Match[str]) -> str:
            return self._charged(item.get(found[2].lower(), found[0] * keeps_missing))

        text = self._charged(re.sub(METADATA, value, text))
        # A value from a definition can name the item's own metadata in turn.
        return text if keeps_missing else re.sub(METADATA, value, text)

    def _charged(self, value: str) -> str:
        self.files.spend(1 + len(value) // 64)
        return value


def _is_path(name: str) -> bool:
    """Whether it is a folder that Visual Studio or the environment may have set before."""
    return name.endswith(("dir", "path", "sdk"))


def as_folder(path: Path) -> str:
    return path.as_posix().rstrip("/") + "/"


def unescaped(text: str) -> str:
    """Decodes the escapes of MSBuild's special characters, such as %3b for a semicolon."""
    return re.sub(r"(?i)%(2[04578a9]|3[bf]|40)", lambda found: chr(int(found[1], 16)), text)
