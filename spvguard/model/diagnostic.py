"""What a validation finds, as plain data. The attributes are the keys of the JSON report."""

from collections.abc import Mapping
from typing import Any, Final, NamedTuple

ERROR: Final = "error"
WARNING: Final = "warning"
#: A rule that reports nothing until the config names it under `warn` or `error`.
OFF: Final = "off"


class SourcePosition(NamedTuple):
    """A place in the shader's source, from debug information."""

    path: str
    line: int
    #: In characters, from 1. None where only the line is certain.
    column: int | None = None
    #: The column after the name or call that starts at `column`.
    end_column: int | None = None


class ConfigChange(NamedTuple):
    """What a help line proposes to add to the config."""

    #: The profile to change; None for the [files] table of the module.
    profile: str | None
    #: A list or a table adds to the present value, and any other value replaces it.
    keys: Mapping[str, Any]


class Related(NamedTuple):
    """Another place that explains a diagnostic."""

    message: str
    path: str | None = None
    instruction: int | None = None
    line: int | None = None
    source: SourcePosition | None = None


class Excerpt(NamedTuple):
    """What the `full` format shows under a diagnostic. It is no part of the JSON."""

    #: The instruction, with friendly names.
    instruction: str = ""
    function: str = ""
    #: The line of the `.spvasm`.
    assembly: str = ""
    #: The line of source, where the module embeds it.
    source: str = ""
    #: The rule's general advice, for a diagnostic without a help line of its own.
    fix: str = ""
    #: Whether the message names the diagnostic's entry point.
    names_entry_point: bool = False
    #: Whether the cause is a feature, a limit or a version, which means the same in every rule.
    has_device_cause: bool = False
    #: Whether it is a warning that holds on every device, so that the profiles say nothing.
    ignores_device: bool = False
    #: Whether the cause is a feature, an extension or a version that `assume` takes.
    can_be_assumed: bool = False
    #: Whether it only follows from another diagnostic with the same cause.
    is_side_effect: bool = False
    #: The part of the help that says what to write instead.
    instead: str = ""
    #: The clauses of the help, if the cause is something that a device lacks.
    help_clauses: list[str] = []
    #: The line or instruction of each related place, by the number of its instruction.
    quotes: Mapping[str, str] = {}
    #: Each of them is one way to follow the help, on one profile.
    changes: list[ConfigChange] = []


class Diagnostic(NamedTuple):
    rule: str
    vuid: str | None
    severity: str
    message: str
    help: str | None = None
    target_env: str | None = None
    profiles: list[str] = []
    entry_point: str | None = None
    specialization: Mapping[str, bool | int | float | str] | None = None
    instruction: int | None = None
    byte_offset: int | None = None
    line: int | None = None
    column: int | None = None
    source: SourcePosition | None = None
    related: list[Related] = []
    excerpt: Excerpt = Excerpt()
    #: What the config calls the values in `specialization`.
    specialization_label: str | None = None
    #: Which of a file's modules: a variant's defines, or the name of an embedded array.
    module: str | None = None
    #: What would have to change, such as a feature or a limit. Ids and wording do not affect it.
    cause: str | None = None
    #: How much of that limit the module takes.
    amount: int | float | None = None
    #: Whether what is built on the faulty declaration went unchecked. No part of the JSON.
    hides_dependents: bool = False
    #: Whether it holds whatever the device and the application. No part of the JSON.
    is_standalone: bool = True

    @property
    def name(self) -> str:
        """The VUID, or else the rule's id."""
        return self.vuid or self.rule

    def as_json(self) -> dict[str, Any]:
        related = [
            note._asdict() | {"source": source_as_json(note.source)} for note in self.related
        ]
        fields = self._asdict() | {"source": source_as_json(self.source), "related": related}
        del fields["excerpt"], fields["hides_dependents"], fields["is_standalone"]
        return fields


def source_as_json(source: SourcePosition | None) -> dict[str, Any] | None:
    return source._asdict() if source else None
