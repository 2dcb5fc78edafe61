"""What the application does with its shaders, as the config or an input declares it.

Enumerants go by their Vulkan names in lower case and without the prefix, such as `point_list`.
"""

from typing import Final, NamedTuple

#: A string has the bits, in hexadecimal, of a captured value that is no plain number.
SpecValue = bool | int | float | str
#: Values by SpecId or name.
SpecValues = tuple[tuple[str, SpecValue], ...]


class VertexFormat(NamedTuple):
    """The format of an attribute, an attachment or an image."""

    name: str
    #: What a shader reads from it: "float", "int" or "uint"; empty if that is unknown.
    numeric_type: str
    components: int
    is_64_bit: bool


class LayoutBinding(NamedTuple):
    set: int
    #: None for any binding of the set that no other entry gives to the same stage.
    binding: int | None
    type: str
    descriptor_count: int = 1
    #: None means all stages.
    stages: tuple[str, ...] | None = None
    #: These two describe the image views that are bound there, if the config does.
    format: VertexFormat | None = None
    view_type: str | None = None
    #: How many bindings an entry without a binding can take, or 0 for any number.
    slots: int = 0
    #: How much of a buffer is bound, or 0 if that is unknown.
    bound_bytes: int = 0
    #: Whether it is in a captured set that was created for update after bind.
    is_after_bind: bool = False


class PushConstantRange(NamedTuple):
    offset: int
    size: int
    #: None means all stages.
    stages: tuple[str, ...] | None = None


class PipelineLayout(NamedTuple):
    name: str
    bindings: tuple[LayoutBinding, ...] = ()
    push_constants: tuple[PushConstantRange, ...] = ()
    #: Whether the entries without a binding take the bindings of their set in the order listed.
    is_ordered: bool = False
    #: Whether the application created exactly this one. A config's table may stand for several.
    is_captured: bool = False
    #: What the library that makes this layout asks Vulkan for, unless it is told otherwise.
    default_target_env: str | None = None
    #: Of a captured layout, with the sets that are empty or null.
    set_count: int = 0

    def entries_at(self, set: int, binding: int) -> list[LayoutBinding]:
        return [own for own in self.bindings if own.set == set and own.binding in (binding, None)]

    def entries_for(self, set: int, binding: int, stage: str | None) -> list[LayoutBinding]:
        """Those that a stage sees. One that names the binding outranks those for the whole set."""
        entries = self.entries_at(set, binding)
        visible = [entry for entry in entries if entry.stages is None or stage in entry.stages]
        return [entry for entry in visible if entry.binding is not None] or visible


class Application(NamedTuple):
    """What the application sets for one module, in whichever pipeline it uses it."""

    layout: PipelineLayout | None = None
    #: The required subgroup size.
    subgroup_size: int | None = None
    #: Whether the application lets the subgroup size vary, instead of requiring one.
    varying_subgroups: bool = False
    #: None if the config does not say.
    full_subgroups: bool | None = None


NOTHING_DECLARED: Final = Application()


def is_capture(name: str) -> bool:
    """Whether it names a Fossilize archive, which may be too large to hold in memory."""
    return name.lower().endswith(".foz")
