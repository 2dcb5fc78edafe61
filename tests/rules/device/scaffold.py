"""Builds a pair of cases, `good` and `bad`, that differ in one feature, property or number."""

import re

from spvguard.device.tables.features import FEATURES
from spvguard.device.tables.spirv import CAPABILITIES, SPIRV_EXTENSIONS
from spvguard.spirv.enums import Capability
from tests.rules.shorthand import MODES


def pair(
    vuids,
    stage="GLCompute",
    *,
    needs="",
    modes=None,
    notes="",
    declare="",
    body="",
    feature="",
    property="",
    n=None,
    having="",
    limits="",
    env="vulkan1.3",
):
    """Instructions are separated by `|`. One that starts with `!` has the findings `vuids` in the
    bad case, and one that starts with `!12345 ` has that one.

    `needs` are capabilities and SPIR-V extensions; the profile has what enables them, and `having`.
    `feature` and `property` are on in the good case alone, and `$` is n[0] there, else n[1].
    """
    words = re.findall(r"(?:!\d* ?)?\w+", f"Shader {needs}")
    capabilities = [_mark(word, "OpCapability {}") for word in words if "SPV_" not in word]
    extensions = [_mark(word, 'OpExtension "{}"') for word in words if "SPV_" in word]
    modes = MODES.get(stage.lstrip("!"), []) if modes is None else _split(modes)
    addressing = "PhysicalStorageBuffer64" if "PhysicalStorageBufferAddr" in needs else "Logical"
    listed = re.findall(r"(%\w+) = Op(?:Untyped)?Variable", declare) if env > "vulkan1.2" else []
    lines = [
        *capabilities,
        *extensions,
        f"OpMemoryModel {addressing} {'Vulkan' if 'VulkanMemoryModel' in needs else 'GLSL450'}",
        _mark(stage, f'OpEntryPoint {{}} %main "main" {" ".join(listed)}'),
        *[_mark(m, f"OpExecutionMode{'Id' if '%' in m else ''} %main {{}}") for m in modes],
        *_split(notes),
        *[line for declaration in _split(declare) for line in ("@types", declaration)],
        "@types",
        "@main",
        *_split(body),
        "@end",
    ]
    options = _enablers([word.split()[-1].lstrip("!") for word in words]) + having.split()
    good = _flags([*options, *feature.split(), *[f"{name}=" for name in property.split()]], limits)
    others = [option for option in options if option not in (feature, f"{property}=")]
    bad = _flags(others + _providers(feature.split()), limits)
    bad += f" --limit {property}=false" if property else ""
    headers = [f"; case good: --target-env {env}{good}", f"; case bad: --target-env {env}{bad}"]
    return "\n".join(headers + [variant for line in lines for variant in _variants(line, vuids, n)])


def _split(text):
    return [part.strip() for part in text.split("|") if part.strip()]


def _mark(word, template):
    mark, name = re.fullmatch(r"(!(?:\d{5} )?)?(.*)", word).groups("")
    return mark + template.format(name)


def _variants(line, vuids, n):
    if marked := re.fullmatch(r"!(\d{5} )?(.*)", line):
        line = f"{marked[2]} ; expect[bad]: {marked[1] or vuids}"
    if "$" not in line:
        return [line]
    return [f"[{name}] {line.replace('$', str(n[at]))}" for at, name in enumerate(("good", "bad"))]


def _enablers(names):
    tabled = [
        SPIRV_EXTENSIONS.get(name) or CAPABILITIES.get(getattr(Capability, name, -1), "")
        for name in names
    ]
    return [word for enablers in tabled for word in re.findall(r"(?<!\S)[A-Za-z]\S+", enablers)[:1]]


def _providers(options):
    return [
        name for option in options for name in FEATURES.get(option, "").split() if "VK_" in name
    ]


def _flags(options, limits):
    extensions = [option for option in options if option.startswith("VK_")] + _providers(options)
    features = [option for option in options if option in FEATURES]
    stated = {}
    for key, flag in [option.split("=") for option in options if "=" in option]:
        stated.setdefault(key, []).append(flag)
    flags = " --features " + ",".join(["robustBufferAccess", *features])
    flags += f" --extensions {','.join(extensions)}" if extensions else ""
    for key, listed in stated.items():
        flags += f" --limit {key}=" + (str(listed).replace(" ", "") if all(listed) else "true")
    return flags + "".join(f" --limit {limit}" for limit in limits.split())


def bound(name, binding=0, in_set=0):
    return f"OpDecorate {name} DescriptorSet {in_set} OpDecorate {name} Binding {binding}|"


BLOCK = "OpDecorate %block Block OpMemberDecorate %block 0 Offset 0|"
