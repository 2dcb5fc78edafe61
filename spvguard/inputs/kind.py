"""What every kind of input is given, and what it gives."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeVar

from spvguard.model.application import SpecValues
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings, Specialization
from spvguard.storage.snapshot import Snapshot

if TYPE_CHECKING:
    from spvguard.model.pipeline import Pipeline
    from spvguard.model.sources import Compilation

LARGEST_FILE: Final = 128 << 20
#: The limit for a source file that is read only to quote it or to compare it.
LARGEST_QUOTED_SOURCE: Final = 16 << 20
#: The usual suffixes of shader source and its headers.
SOURCE_SUFFIXES: Final = frozenset((
    ".vert", ".tesc", ".tese", ".geom", ".frag", ".comp", ".mesh", ".task", ".rgen", ".rint",
    ".rahit", ".rchit", ".rmiss", ".rcall", ".glsl", ".glslh", ".glsli", ".hlsl", ".hlsli",
    ".slang", ".slangh", ".wgsl", ".cl", ".fx", ".fxh", ".vs", ".fs", ".gs", ".ps", ".vsh", ".fsh",
    ".csh", ".h", ".inc", ".inl",
))  # fmt: skip


_State = TypeVar("_State")


class Shared:
    """State that a kind keeps from one file to the next, for the length of one run."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._made: dict[object, Any] = {}

    def get(self, make: Callable[[Snapshot], _State]) -> _State:
        if make not in self._made:
            self._made[make] = make(self._snapshot)
        state: _State = self._made[make]
        return state


class InputFile(NamedTuple):
    #: As reports show it.
    name: str
    path: Path
    settings: Settings
    #: The top of its project.
    root: Path
    #: From the [[source]] table that matches it; empty if none does.
    compilations: tuple["Compilation", ...] = ()
    #: Whether a file that starts with a module may hold nothing else, as if it were named .spv.
    is_whole: bool = False
    shared: Shared | None = None


class StageUse(NamedTuple):
    """How a pipeline of the same file uses a module."""

    #: The pipeline, for messages.
    origin: str
    specialization: SpecValues | None
    #: The name of the pipeline's layout; empty if it is unknown.
    layout: str = ""


class NamedModule(NamedTuple):
    #: A binary, or assembly.
    content: bytes | str
    #: A variant's defines or an array's name; None for the only module of a file.
    name: str | None = None
    #: For a module inside a text file, the line on which it starts.
    line: int | None = None
    #: Whether the file's other modules are other builds of the same shader.
    is_variant: bool = False
    #: The name and stage of its entry point, if each entry point is compiled on its own.
    entry: tuple[str, str] | None = None
    #: Whether it was made for an entry point that no table lists. No pipeline has such a module.
    is_unlisted: bool = False
    #: By the pipelines of the file's other units.
    uses: tuple[StageUse, ...] = ()

    def locate(self, diagnostic: Diagnostic) -> Diagnostic:
        """A diagnostic of this module as one of its file."""
        if self.line is not None:
            diagnostic = diagnostic._replace(line=self.line, column=1)
        return diagnostic._replace(module=self.name) if self.name else diagnostic


class IgnoreComment(NamedTuple):
    """A `// spvguard: ignore` comment."""

    #: Its file, as debug information names it, and as reports show it.
    file: str
    shown: str
    line: int
    muted_line: int
    #: The rules, VUIDs and groups, as written.
    names: tuple[str, ...]
    #: The module whose source it is in; None for all of the file's.
    module: str | None = None


class Unit(NamedTuple):
    """What a file, or one part of it, holds. Plain data, since the cache may keep it."""

    modules: Sequence[NamedModule] = ()
    #: About the file itself, such as `not-spirv` or `compile-error`.
    diagnostics: Sequence[Diagnostic] = ()
    #: The `file` of each stage is the name of one of `modules` or `linked`.
    pipelines: Sequence["Pipeline"] = ()
    #: Stages of `pipelines` that are among the `modules` of another unit, and are checked there.
    linked: Sequence[NamedModule] = ()
    #: From the source of its modules.
    comments: Sequence[IgnoreComment] = ()

    def settings_of(self, module: NamedModule, settings: Settings) -> Settings:
        """Adds the values with which the file's pipelines specialize one of `modules`."""
        uses = [*module.uses]
        for pipeline in self.pipelines:
            stages = (stage for stage in pipeline.stages if stage.file == module.name)
            uses += [StageUse(pipeline.origin, stage.specialization) for stage in stages]
        defaults = not all(use.specialization for use in uses)
        distinct = {
            use.specialization: Specialization(use.origin, dict(use.specialization), None, defaults)
            for use in uses
            if use.specialization
        }
        if not distinct:
            return settings
        return settings._replace(specializations=(*settings.specializations, *distinct.values()))
