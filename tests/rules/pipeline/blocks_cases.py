"""A block of the vertex shader against one of the fragment shader. Members are name:type:offset."""

TEMPLATE = """\
; case it: --target-env vulkan1.1 --pipeline
@shader
OpEntryPoint Vertex %vs "vs"
@entry Fragment
{names}
{decorations}
@types
{structs}
@types
%First_block = OpVariable %ptr_{storage}_First {storage}
%Second_block = OpVariable %ptr_{storage}_Second {storage} ; expect: {expected}
%vs = OpFunction %void None %fn %vs_entry = OpLabel
{uses[0]}
@end
@main
{uses[1]}
@end
"""
LAYOUT = "pipeline-block-layout"


def case(first, second, expected="", storage="Uniform"):
    """A member whose name starts with _ is not read, and one named ? has no name."""
    names, decorations, structs, uses = [], [], [], []
    for struct, text in (("First", first), ("Second", second)):
        members, loads = [member.split(":") for member in text.split()], []
        decorations.append(f"OpDecorate %{struct} Block")
        if storage == "Uniform":
            variable = f"OpDecorate %{struct}_block"
            decorations.append(f"{variable} DescriptorSet 0 {variable} Binding 0")
        for n, (name, type, offset) in enumerate(members):
            member = f"OpMemberDecorate %{struct} {n}"
            names.append(f'OpMemberName %{struct} {n} "{name.strip("?_")}"')
            decorations.append(f"{member} Offset {offset}")
            if type.startswith("m"):
                decorations.append(f"{member} ColMajor {member} MatrixStride 16")
            if not name.startswith("_"):
                chain = (
                    f"%{struct}{n} = OpAccessChain %ptr_{storage}_{type} %{struct}_block %u32_{n}"
                )
                loads.append(f"{chain} %{struct}_value{n} = OpLoad %{type} %{struct}{n}")
        structs.append(
            f"%{struct} = OpTypeStruct " + " ".join(f"%{member[1]}" for member in members)
        )
        uses.append(" ".join(loads))
    return TEMPLATE.format(
        names=" ".join(names),
        decorations=" ".join(decorations),
        structs=" ".join(structs),
        uses=uses,
        storage=storage,
        expected=expected,
    )


CAMERA = "view:m4v4f32:0 eye:v4f32:64"
PUSH = "PushConstant"
LONG = " ".join(f"_m{n}x:v4f32:{16 * (n + 1)}" for n in range(300))
FILES = {
    "same": case(CAMERA, CAMERA),
    "prefix": case(CAMERA, "view:m4v4f32:0"),
    "renamed": case(CAMERA, "matrix:m4v4f32:0 position:v4f32:64"),
    "padded-vector": case(CAMERA, "position:v3f32:64"),
    "unread-padding": case(CAMERA, "_pad:u32:0 eye:v4f32:64"),
    "moved": case(CAMERA, "_view:m4v4f32:0 _model:m4v4f32:64 eye:v4f32:128", LAYOUT),
    "moved-and-unread": case("view:m4v4f32:0 _eye:v4f32:64", "eye:v4f32:80 _up:v4f32:64", LAYOUT),
    "integer": case("view:m4v4f32:0 _eye:v4f32:64", "eye:v4u32:64", LAYOUT),
    "late-member": case(f"eye:v4f32:4816 {LONG}", f"eye:v4u32:4816 {LONG}", LAYOUT),
    "stripped": case("?:v4f32:0", "?:f32:0 ?:f32:4", LAYOUT),
    "push-apart": case("tint:v4f32:0", "tint:v4f32:16", storage=PUSH),
    "push-overlap": case("model:m4v4f32:0", "tint:v4f32:0", LAYOUT, PUSH),
}
