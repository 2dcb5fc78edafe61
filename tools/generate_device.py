"""Turn the Vulkan registry, as the vulkan-object package has it, into the device tables."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from vulkan_object import get_vulkan_object  # type: ignore[import-untyped]

from spvguard.spirv import grammar
from tools import generated

#: Lists that a device returns from a query of their own.
LISTS = (
    "VkCooperativeMatrixPropertiesKHR",
    "VkCooperativeMatrixPropertiesNV",
    "VkCooperativeMatrixFlexibleDimensionsPropertiesNV",
    "VkCooperativeVectorPropertiesNV",
)
SCALARS = {
    "VkBool32": "bool",
    "float": "float",
    "int32_t": "int",
    "int64_t": "int",
} | dict.fromkeys(("uint32_t", "uint64_t", "size_t", "VkDeviceSize"), "uint")
#: The registry lists the capability of this one, but not the extension that brings it.
UNLISTED_EXTENSIONS = {"SPV_AMDX_shader_enqueue": "VK_AMDX_shader_enqueue"}
#: The specification's table of feature aliases makes this extension and these two features
#: equivalent, which the registry does not list. Its other aliases are listed, or not about shaders.
UNLISTED_ENABLERS = {
    "ShaderViewportIndexLayerEXT": "shaderOutputLayer+shaderOutputViewportIndex",
    "ShaderLayer": "VK_EXT_shader_viewport_index_layer",
    "ShaderViewportIndex": "VK_EXT_shader_viewport_index_layer",
}
#: The registry has this for Vulkan 1.0, for which vulkan-object has no object.
FIRST_FEATURES = ("robustBufferAccess",)


def term(name: str) -> str:
    """Shortens VK_VERSION_1_2 to "1.2", and leaves an extension name as it is."""
    return re.sub(r"VK_VERSION_(\d)_(\d)", r"\1.\2", name)


def alternatives(tokens: Iterator[str]) -> list[list[str]]:
    """A `depends` expression as an OR of ANDs. Operators have equal precedence, left to right."""
    result: list[list[str]] = [[]]
    operator = "+"
    for token in tokens:
        if token == ")":
            break
        if token in "+,":
            operator = token
            continue
        right = alternatives(tokens) if token == "(" else [[term(token)]]
        result = result + right if operator == "," else [a + b for a in result for b in right]
    return result


def fields(struct: Any) -> list[Any]:
    return [member for member in struct.members if member.name not in ("sType", "pNext")]


def less_is_better(member: Any) -> bool:
    """Goes by the name where possible, since the registry's `limittype` is sometimes wrong."""
    if member.name.endswith(("Alignment", "Granularity", "DescriptorSize", "ReservedSharedMemory")):
        return True
    return "min" in (member.limitType or "") and not member.name.startswith("max")


def table(name: str, annotation: str, rows: dict[Any, Any], comment: str = "") -> list[str]:
    blank, *lines = generated.table(name, annotation, rows)
    return [blank, f"#: {comment}", *lines] if comment else [blank, *lines]


class Registry:
    def __init__(self) -> None:
        self.vk = get_vulkan_object()
        structs = self.vk.structs
        self.structs = {name: s for s in structs.values() for name in (s.name, *s.aliases)}
        self.features = self._chain("VkPhysicalDeviceFeatures", "VkPhysicalDeviceFeatures2")
        self.properties = self._chain("VkPhysicalDeviceLimits", "VkPhysicalDeviceProperties2")
        self.keys = self._keys(self.features) | self._keys(self.properties)
        self.enumerants: dict[str, dict[str, int]] = {}

    def _chain(self, first: str, head: str) -> list[Any]:
        return [self.structs[first], *(s for s in self.vk.structs.values() if head in s.extends)]

    def _keys(self, structs: list[Any]) -> dict[tuple[str, str], str]:
        """One key for all spellings of a member: its core name, qualified if that is shared."""
        homes, names = {}, {}
        for struct in structs:
            for member in fields(struct):
                home = struct.name, member.name
                if hasattr(member.capabilityAlias, "struct"):
                    alias = member.capabilityAlias
                    home = self.structs[alias.struct].name, alias.member
                    names[home] = member.name
                homes[struct.name, member.name] = home
                names.setdefault(home, member.name)
        shared = Counter(names.values())
        keys = {at: name if shared[name] == 1 else f"{at[0]}.{name}" for at, name in names.items()}
        return {spelling: keys[home] for spelling, home in homes.items()}

    def key(self, struct: str, member: str) -> str:
        return self.keys[self.structs[struct].name, member]

    def providers(self, structs: list[Any]) -> dict[str, str]:
        found: dict[str, set[str]] = {}
        for struct in structs:
            version = [term(struct.version.name)] if struct.version else []
            for member in fields(struct):
                names = found.setdefault(self.key(struct.name, member.name), set())
                names.update([*version, *struct.extensions] or ["1.0"])
        ordered = {}
        for key, names in found.items():
            versions = sorted(name for name in names if name[0].isdigit())
            extensions = sorted(names.difference(versions), key=self._preference)
            ordered[key] = " ".join(versions[:1] + extensions)
        return ordered

    @staticmethod
    def _preference(extension: str) -> tuple[bool, bool, str]:
        return "_KHR_" not in extension, "_EXT_" not in extension, extension

    def kind(self, member: Any) -> str | None:
        """How a value is written; None for names, identifiers and the like."""
        if member.pointer or not "".join(["0", *member.fixedSizeArray]).isdigit():
            return None
        if member.type in SCALARS:
            return "*".join([SCALARS[member.type], *member.fixedSizeArray])
        if member.type == "VkExtent2D":
            return "extent"
        for enum in self.vk.enums.values():
            if member.type in (enum.name, *enum.aliases):
                return self._named("enum", enum.name, enum.fields)
        for mask in self.vk.bitmasks.values():
            if member.type == mask.flagName:
                return self._named("flags", mask.flagName, mask.flags)
        return None

    def _named(self, form: str, type: str, values: list[Any]) -> str:
        self.enumerants[type] = {
            n: enumerant.value for enumerant in values for n in (enumerant.name, *enumerant.aliases)
        }
        return f"{form} {type}"

    def enabler(self, enable: Any) -> str:
        if enable.feature:
            return self.key(enable.struct, enable.feature)
        if enable.property:
            name = self.key(enable.property, enable.member)
            if enable.value == "VK_TRUE":
                return f"{name}="
            flags = self.vk.bitmasks["VkSubgroupFeatureFlagBits"].flags
            flag = next(f.name for f in flags if enable.value in (f.name, *f.aliases))
            return f"{name}={flag}"
        return term(enable.version or enable.extension)


def feature_tables(registry: Registry) -> list[str]:
    vk = registry.vk
    extensions = {}
    for name, extension in sorted(vk.extensions.items()):
        depends = alternatives(iter(re.findall(r"[\w:]+|\S", extension.depends or "")))
        extensions[name] = ",".join(map("+".join, depends)), term(extension.promotedTo or "")
    required = {"1.0": " ".join(FIRST_FEATURES)}
    for version in vk.versions.values():
        always = [
            requirement for requirement in version.featureRequirement if not requirement.depends
        ]
        keys = dict.fromkeys(
            registry.key(requirement.struct, requirement.field) for requirement in always
        )
        required[term(version.name)] = " ".join(keys)
    return [
        *table(
            "EXTENSIONS",
            "dict[str, tuple[str, str]]",
            extensions,
            "What each depends on (alternatives by `,`, their parts by `+`), and its promotion.",
        ),
        *table(
            "FEATURES",
            "dict[str, str]",
            registry.providers(registry.features),
            "The first version and the extensions that provide each.",
        ),
        *table(
            "REQUIRED_FEATURES",
            "dict[str, str]",
            required,
            "The features that each version adds to those that every device has.",
        ),
    ]


def property_tables(registry: Registry) -> list[str]:
    providers = registry.providers(registry.properties)
    properties = {}
    for struct in registry.properties:
        for member in fields(struct):
            if kind := registry.kind(member):
                key = registry.key(struct.name, member.name)
                properties[key] = kind, less_is_better(member), providers[key]
    lists = {}
    for name in LISTS:
        struct = registry.structs[name]
        lists[name] = {member.name: registry.kind(member) for member in fields(struct)}
        properties[name] = f"list {name}", False, " ".join(struct.extensions)
    return [
        *table(
            "PROPERTIES",
            "dict[str, tuple[str, bool, str]]",
            properties,
            "How each is written, whether less is better, and what provides it.",
        ),
        *table("LISTS", "dict[str, dict[str, str]]", lists),
        *table("ENUMERANTS", "dict[str, dict[str, int]]", registry.enumerants),
    ]


def struct_tables(registry: Registry) -> list[str]:
    structs = registry.features + registry.properties
    members = {struct.name: " ".join(field.name for field in fields(struct)) for struct in structs}
    aliases = {alias: struct.name for struct in structs for alias in struct.aliases}
    keys = {".".join(at): key for at, key in registry.keys.items() if key != at[1]}
    return [
        *table("MEMBERS", "dict[str, str]", members),
        *table("ALIASES", "dict[str, str]", aliases),
        *table("KEYS", "dict[str, str]", keys, "The members whose key is not their own name."),
    ]


def spirv_tables(registry: Registry) -> list[str]:
    numbers = grammar.kind("Capability").enumerants.numbers()
    capabilities: dict[int, str] = {}
    extensions = dict(UNLISTED_EXTENSIONS)
    for spirv_entry in registry.vk.spirv:
        enablers = [registry.enabler(enable) for enable in spirv_entry.enable]
        enablers += UNLISTED_ENABLERS.get(spirv_entry.name, "").split()
        if spirv_entry.extension:
            extensions[spirv_entry.name] = " ".join(enablers)
        elif (number := numbers.get(spirv_entry.name)) is not None:
            known = capabilities.get(number, "").split()
            capabilities[number] = " ".join(dict.fromkeys(known + enablers))
    return [
        *table(
            "CAPABILITIES",
            "dict[int, str]",
            dict(sorted(capabilities.items())),
            "Versions, extensions, features, `property=` and `property=FLAG`: any one will do.",
        ),
        *table("SPIRV_EXTENSIONS", "dict[str, str]", dict(sorted(extensions.items()))),
    ]


def render() -> dict[str, str]:
    registry = Registry()
    modules = {
        "features": ("The extensions and features of Vulkan {}.", feature_tables),
        "properties": ("The limits and other properties of Vulkan {}.", property_tables),
        "structs": (
            "The structs that hold the features and properties of Vulkan {}.",
            struct_tables,
        ),
        "spirv": ("What enables each SPIR-V capability and extension in Vulkan {}.", spirv_tables),
    }
    return {
        f"spvguard/device/tables/{name}.py": generated.python_module(
            docstring.format(registry.vk.headerVersionComplete), "generate_device", tables(registry)
        )
        for name, (docstring, tables) in modules.items()
    }


if __name__ == "__main__":
    sys.exit(generated.main(__doc__, render))
