"""The shape of a config file. The JSON schema for editors is generated from these types."""

from typing import Annotated, Any

from msgspec import Meta, Struct


def _about(description: str) -> Meta:
    return Meta(description=description)


class _Keys(Struct, forbid_unknown_fields=True, rename="kebab", kw_only=True):
    pass


class Table(_Keys):
    """Settings for the modules under one folder."""

    target_env: Annotated[str | None, _about("auto, or an environment such as vulkan1.3")] = None
    spirv_version: Annotated[str | None, _about('Of assembly, such as "1.5"')] = None
    profiles: Annotated[list[str] | None, _about("The devices that a module must pass on")] = None
    options: Annotated[list[str] | None, _about("spirv-val's options, without dashes")] = None
    universal_limits: Annotated[dict[str, int], _about("Such as max-struct-members")] = {}
    include: Annotated[list[str], _about("Globs to check beside *.spv and *.spvasm")] = []
    exclude: Annotated[list[str], _about("Globs to leave out")] = []
    ignore: Annotated[list[str | int], _about("Rule ids or VUIDs to mute")] = []
    warn: Annotated[list[str | int] | None, _about("Rules to report as warnings")] = None
    error: Annotated[list[str | int] | None, _about("Rules to report as errors")] = None
    per_file_ignores: Annotated[dict[str, list[str | int]], _about("Rules to mute, by glob")] = {}


class Profile(_Keys):
    """What an application enables on a device."""

    api_version: Annotated[str | None, _about('The Vulkan version, such as "1.3"')] = None
    extends: Annotated[list[str], _about("Built-ins, other profiles or file.json#NAME")] = []
    extensions: Annotated[list[str], _about("Such as VK_KHR_maintenance8")] = []
    features: Annotated[list[str], _about("Such as shaderInt64, or VkStruct.member")] = []
    disable: Annotated[list[str], _about("Inherited features and extensions to take away")] = []
    limits_from: Annotated[str | None, _about("Where to read limits and properties alone")] = None
    limits: Annotated[dict[str, Any], _about("Limits and properties by their Vulkan names")] = {}


class Specialization(_Keys):
    """Values that the application passes for specialization constants."""

    files: Annotated[list[str], _about("Globs of the modules")]
    values: Annotated[list[dict[str, bool | int | float]], _about("Sets, by SpecId or name")]
    defaults: Annotated[bool, _about("Whether the default values are judged too")] = True
    profiles: Annotated[list[str] | None, _about("Instead of the module's profiles")] = None


class Pipeline(_Keys):
    """Stages that are linked together."""

    stages: Annotated[list[str], _about("Paths, which may hold {name} and end in #entry")]
    profiles: Annotated[list[str] | None, _about("Instead of the modules' profiles")] = None


class Config(Table):
    """The settings of spvguard."""

    root: Annotated[bool, _about("Read no config above this one")] = False
    required_version: Annotated[str | None, _about('Of spvguard, such as ">=0.1"')] = None
    directory: Annotated[dict[str, Table], _about("Settings by folder")] = {}
    profile: Annotated[dict[str, Profile], _about("Devices by name")] = {}
    specialization: list[Specialization] = []
    pipeline: list[Pipeline] = []
