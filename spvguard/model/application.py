"""What the application does with its shaders, as the config or an input declares it.

Enumerants go by their Vulkan names in lower case and without the prefix, such as `point_list`.
"""

from collections.abc import Mapping
from typing import Final, NamedTuple

from spvguard.model.device import Device


class LayoutBinding(NamedTuple):
    set: int
    #: None for any binding of the set that no other entry gives to the same stage.
    binding: int | None
    type: str
    descriptor_count: int = 1
    #: None means all stages.
    stages: tuple[str, ...] | None = None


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

    def entries_at(self, set: int, binding: int) -> list[LayoutBinding]:
        return [
            each for each in self.bindings if each.set == set and each.binding in (binding, None)
        ]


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


class VertexFormat(NamedTuple):
    name: str
    #: What a shader reads from it: "float", "int" or "uint".
    numeric_type: str
    components: int
    is_64_bit: bool


class StageName(NamedTuple):
    """`file#entry:stage`."""

    file: str
    #: Empty for all entry points of the module.
    entry: str = ""
    #: Tells apart entry points that share a name.
    stage: str = ""
    #: Values by SpecId or name. None leaves them to the module's [[specialization]] tables.
    specialization: tuple[tuple[str, bool | int | float], ...] | None = None


class Pipeline(NamedTuple):
    #: Where it is written, for messages.
    origin: str
    stages: tuple[StageName, ...]
    #: None means the profiles that the stages have in common.
    profiles: tuple[Device, ...] | None = None
    #: These are None where the config does not say.
    layout: PipelineLayout | None = None
    topology: str | None = None
    #: By location.
    vertex_inputs: Mapping[int, VertexFormat] | None = None
    #: Whether it is passed over if a module lacks the entry point that a stage names.
    is_optional: bool = False
