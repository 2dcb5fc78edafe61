"""The switches and limits of a validation, under spirv-val's spellings."""

from collections.abc import Iterable, Mapping
from typing import Final, NamedTuple

from spvguard.model.errors import SetupError, nearest

RELAX_LOGICAL_POINTER: Final = "relax-logical-pointer"
RELAX_BLOCK_LAYOUT: Final = "relax-block-layout"
UNIFORM_BUFFER_STANDARD_LAYOUT: Final = "uniform-buffer-standard-layout"
SCALAR_BLOCK_LAYOUT: Final = "scalar-block-layout"
WORKGROUP_SCALAR_BLOCK_LAYOUT: Final = "workgroup-scalar-block-layout"
SKIP_BLOCK_LAYOUT: Final = "skip-block-layout"
RELAX_STRUCT_STORE: Final = "relax-struct-store"
ALLOW_LOCALSIZEID: Final = "allow-localsizeid"
ALLOW_OFFSET_TEXTURE_OPERAND: Final = "allow-offset-texture-operand"
ALLOW_VULKAN_32_BIT_BITWISE: Final = "allow-vulkan-32-bit-bitwise"
BEFORE_HLSL_LEGALIZATION: Final = "before-hlsl-legalization"

SWITCHES: Final = {
    RELAX_LOGICAL_POINTER: "let logical pointers be stored in variables and returned",
    RELAX_BLOCK_LAYOUT: "lay blocks out as with VK_KHR_relaxed_block_layout",
    UNIFORM_BUFFER_STANDARD_LAYOUT: "lay uniform blocks out like storage blocks",
    SCALAR_BLOCK_LAYOUT: "lay blocks out as with VK_EXT_scalar_block_layout",
    WORKGROUP_SCALAR_BLOCK_LAYOUT: "use the scalar layout for Workgroup blocks",
    SKIP_BLOCK_LAYOUT: "do not check the offsets and strides of blocks",
    RELAX_STRUCT_STORE: "let a store convert between structs of the same layout",
    ALLOW_LOCALSIZEID: "accept LocalSizeId in any environment",
    ALLOW_OFFSET_TEXTURE_OPERAND: "accept the Offset image operand outside gathers",
    ALLOW_VULKAN_32_BIT_BITWISE: "accept bit-field and bit-count operands of any width",
    BEFORE_HLSL_LEGALIZATION: "accept what an HLSL compiler emits before it legalizes",
}

#: The universal limits of SPIR-V, which an option of the same name replaces.
LIMITS: Final = {
    "max-struct-members": 16383,
    "max-struct-depth": 255,
    "max-local-variables": 524287,
    "max-global-variables": 65535,
    "max-switch-branches": 16383,
    "max-function-args": 255,
    "max-control-flow-nesting-depth": 1023,
    "max-access-chain-indexes": 255,
    "max-id-bound": 0x3FFFFF,
}

#: Each has an option `--KIND-descriptor-layout SIZE:ALIGN`.
DESCRIPTOR_KINDS: Final = ("buffer", "image", "sampler", "tensor")
DESCRIPTOR_OPTIONS: Final = {f"{kind}-descriptor-layout": kind for kind in DESCRIPTOR_KINDS}


class Options(NamedTuple):
    switches: frozenset[str] = frozenset()
    #: Only those that differ from LIMITS.
    limits: Mapping[str, int] = {}
    #: Size and alignment, by descriptor kind.
    descriptor_layouts: Mapping[str, tuple[int, int]] = {}

    def with_switches(self, switches: Iterable[str]) -> "Options":
        return Options(self.switches.union(switches), self.limits, self.descriptor_layouts)

    def overridden_by(self, other: "Options") -> "Options":
        return Options(
            self.switches | other.switches,
            {**self.limits, **other.limits},
            {**self.descriptor_layouts, **other.descriptor_layouts},
        )


def parse_options(texts: Iterable[str]) -> Options:
    """Options with or without their dashes; a value follows a `=`, a space, or as the next text."""
    switches, limits, layouts = set(), {}, {}
    words = iter(" ".join(texts).replace("=", " ").lower().split())
    for word in words:
        name = word.removeprefix("--")
        if name in SWITCHES:
            switches.add(name)
        elif name in LIMITS:
            limits[name] = _number(name, next(words, ""))
        elif name in DESCRIPTOR_OPTIONS:
            layouts[DESCRIPTOR_OPTIONS[name]] = _descriptor_layout(name, next(words, ""))
        else:
            hint = nearest(name, [*SWITCHES, *LIMITS, *DESCRIPTOR_OPTIONS])
            raise SetupError(f"unknown option '{word}'{hint}")
    return Options(frozenset(switches), limits, layouts)


def _number(option: str, text: str) -> int:
    if not (text.isdecimal() and len(text) <= 10 and int(text) < 1 << 32):
        raise SetupError(f"{option} takes a whole number below 2^32, not '{text}'")
    return int(text)


def _descriptor_layout(option: str, text: str) -> tuple[int, int]:
    if text.count(":") != 1:
        raise SetupError(f"{option} takes SIZE:ALIGN, not '{text}'")
    size, alignment = (_number(option, part) for part in text.split(":"))
    if not size or alignment.bit_count() != 1:
        raise SetupError(f"{option} takes a size above 0 and a power of two, not '{text}'")
    return size, alignment
