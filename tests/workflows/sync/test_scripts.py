"""Shell scripts, batch files and Visual Studio projects are read, and never run."""

from pathlib import Path

import pytest

ALL = ["s/a.frag", "s/b.vert", "s/sub/c.frag"]
TOP = ALL[:2]


@pytest.fixture(autouse=True)
def sources(shaders):
    shaders(*ALL)


def sources_of(lines):
    return [line.split()[0] for line in lines]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('cd "$(dirname "$0")" || exit\nfor f in *.{vert,frag,geom}; do glslc "$f"; done', TOP),
        ('D=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)\n"$VULKAN_SDK/bin/glslc" $D/a.frag', ALL[:1]),
        ("for f in s/*.frag s/*.vert\ndo\n  glslc \\\n $f\ndone", TOP),
        ("find . -name '*.frag' -o -name '*.vert' | while IFS= read -r f; do glslc $f; done", ALL),
        (r"find . -path ./sub -prune -o -type f \( -name '*.frag' \) -exec glslc {} \;", ALL[:1]),
        ("find . -maxdepth 1 -name '*.*t' | xargs -I{} sh -c 'glslc $1' _ {}", ALL[1:2]),
        ("while read -r f; do glslc $f; done < <(ls *.frag)", ALL[:1]),
        ("while read f; do\nglslc $f\ndone <<END\na.frag\nb.vert\nEND\n", TOP),
        ("for f in `ls | grep -E '\\.(vert|frag)$'`; do glslc $f; done", TOP),
        ('L=(a.frag\n b.vert) # two\nL+=(sub/c.frag)\nfor f in "${L[@]}"; do glslc "$f" & done', ALL),
        ('c() { local f=$1; shift; glslc "$f" "$@"; }\nfunction d { c b.vert; }\nc a.frag; d', TOP),
        ('skip() { [[ $1 == a* ]] && return 0; return 1; }\nfor f in *.*[gt]; do skip $f || glslc $f; done', ALL[1:2]),
        ('for f in *; do case "${f##*.}" in frag|comp) glslc $f;; *) continue;; esac; done', ALL[:1]),
        ('for f in *.frag *.geom; do [ -f "$f" ] || continue; [ $f.spv -nt $f ] && continue; glslc $f; done', ALL[:1]),
        ('if [ -z "$VULKAN_SDK" ]; then exit 1; fi\n${GLSLC:-glslc} a.frag\nexit 0\nglslc b.vert', ALL[:1]),
        ('case "$(uname)" in Linux) C=glslc;; Darwin) C=/opt/glslc;; esac\n$C a.frag', ALL[:1]),
        ('if [ "$1" = all ]; then glslc b.vert; else glslc a.frag; fi', TOP),
        ("(cd sub; glslc c.frag); pushd sub >/dev/null; popd; glslc a.frag 2>&1", ALL[::2]),
        ("while true; do glslc a.frag; sleep 1; done", ALL[:1]),
        (". ./common.sh\n$C a.frag\nbash sub/more.sh c.frag", ALL[::2]),
    ],
)  # fmt: skip
def test_a_shell_script(project, synced, script, expected):
    project({"s/make.sh": script, "s/common.sh": "C=glslc", "s/sub/more.sh": "glslc sub/$1"})
    assert sources_of(synced("s/make.sh")) == expected


def test_the_values_of_a_shell_script(project, synced):
    script = """
        FLAGS="-O"
        if [ "$1" = debug ]; then FLAGS="-O0"; EXTRA=-DDEBUG; fi
        declare -A SIZES=([low]=1 [high]=4)
        for tier in "${!SIZES[@]}"; do
            f=s/a.frag; name=$(basename "$f" .frag)
            glslc $FLAGS $EXTRA -DN=${SIZES[$tier]} '-DT=a b' $f -o "${f%/*}/${name/a/z}_$tier.spv"
        done
    """
    project({"make.sh": script})
    assert synced("make.sh") == [
        "s/a.frag glslc vulkan1.0 -O N=1 'T=a b' to:s/z_low.spv",
        "s/a.frag glslc vulkan1.0 -O N=4 'T=a b' to:s/z_high.spv",
    ]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("@echo off\nC:\\VulkanSDK\\1.3\\Bin\\GLSLC.EXE A.FRAG\nREM glslc b.vert\npause", ALL[:1]),
        ('"%VULKAN_SDK%\\Bin\\glslc.exe" ^\n "%~dp0sub\\c.frag" >nul 2>&1 || exit /b 1', ALL[2:]),
        ("for %%f in (*.vert, *.frag) do %VK_SDK_PATH%/Bin/glslc %%f -o %%~nxf.spv", TOP),
        ('for /R %%i in (*.frag *.vert) do (\n :: each\n echo (%%i^)\n glslc "%%i"\n)', ALL),
        ("for /f \"delims=\" %%f in ('dir /b /s *.frag') do glslc \"%%f\"", ALL[::2]),
        ("for /d %%d in (*) do (pushd %%d & glslc c.frag & popd)\nglslc b.vert", ALL[1:]),
        ('set "C=glslc.exe"\ncd /d "%~dp0sub"\n%c% c.frag', ALL[2:]),
        ("call :one a.frag\ncall :one \"b.vert\"\ngoto :eof\n:one\nglslc %~1\nexit /b\n", TOP),
        ('if "%VULKAN_SDK%"=="" goto fail\nglslc a.frag\ngoto end\n:fail\nexit /b 1\n:end', ALL[:1]),
        ('if "%1"=="all" goto all\nglslc a.frag\nexit\n:all\nglslc b.vert', TOP),
        ('for %%f in (*) do if /i "%%~xf"==".FRAG" (glslc %%f) else (echo no)', ALL[:1]),
        ("setlocal EnableDelayedExpansion\nfor %%f in (*.vert) do (\nset n=%%~nf\nglslc !n!.vert\n)", ALL[1:2]),
        ('for %%f in (*.vert *.frag) do (\necho %%f | findstr /b "a" >nul\nif errorlevel 1 glslc %%f\n)', ALL[1:2]),
        (":again\nglslc a.frag\ntimeout 1\ngoto again", ALL[:1]),
        ("call settings.bat\n%C% a.frag", ALL[:1]),
    ],
)  # fmt: skip
def test_a_batch_file(project, synced, script, expected):
    project({"s/make.bat": script.replace("\n", "\r\n"), "s/settings.bat": "set C=glslc"})
    assert sources_of(synced("s/make.bat")) == expected


def test_the_values_of_a_batch_file(project, synced):
    script = """
        set F=s\\a.frag
        for /l %%q in (0,1,1) do for %%h in (on off) do (
            set F=too late
            glslc -DQ=%%q -DH=%%h %F% -o %F:.frag=%_%%q%%h.spv
        )
    """
    project({"make.cmd": script})
    assert synced("make.cmd")[-1] == "s/a.frag glslc vulkan1.0 H=on Q=1 to:s/a_1on.spv"
    text = Path("spvguard-sources.toml").read_text()
    assert 'matrix = { H = ["off", "on"], Q = [0, 1] }\noutput = "{stem}_{Q}{H}.spv"\n' in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp850"])
def test_the_encodings_of_windows(project, shaders, synced, encoding):
    shaders("s/été.frag")
    project({"make.bat": "glslc s\\été.frag\r\nrem ça y est\r\n".encode(encoding)})
    assert synced("make.bat") == ["'s/été.frag' glslc vulkan1.0"]


def test_a_script_is_never_run(project, synced):
    project({"make.sh": "touch ran; x=$(touch ran); rm s/a.frag; echo > ran; glslc s/a.frag"})
    assert sources_of(synced("make.sh")) == ALL[:1] and not Path("ran").exists()


@pytest.mark.parametrize(
    ("name", "script", "said"),
    [
        ("a.sh", 'echo\nif true; then glslc "a', "a.sh: line 2 is not understood"),
        ("a.sh", "glslc s/a.frag <", "expected a file name after <"),
        ("a.sh", "f() { f; }; f", "nests deeper than the limit"),
        ("a.sh", "$(" * 500, "nests deeper than the limit"),
        ("a.sh", "a=aa; for i in {1..99}; do a=$a$a; done", "more than the limit"),
        ("a.bat", ":f\ncall :f", "nests deeper than the limit"),
        ("a.bat", "a.bat", "nests deeper than the limit"),
        ("a.vcxproj", "<Project>", "a.vcxproj: not valid XML"),
        ("a.py", "import os", "`spvguard sync -- COMMAND` records"),
    ],
)
def test_a_file_that_cannot_be_followed(project, cli, name, script, said):
    project({name: script})
    done = cli("sync", name)
    assert done.code == 2 and said in done.err and len(done.err) < 300


PROJECT = """<?xml version="1.0" encoding="utf-16"?>
<Project xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
  <ItemGroup>
    <ProjectConfiguration Include="Debug|x64" /><ProjectConfiguration Include="Release|x64" />
  </ItemGroup>
  <Import Project="$(VCTargetsPath)\\Microsoft.Cpp.props" />
  <Import Project="..\\tools.props" Condition="Exists('..\\tools.props')" />
  {}
</Project>
"""
PROPERTIES = """<Project><PropertyGroup>
  <Glslc>"$(VULKAN_SDK)\\Bin\\glslc.exe"</Glslc><Shaders>$(MSBuildThisFileDirectory)s\\</Shaders>
  <Flags Condition="'$(Configuration)|$(Platform)' == 'Debug|x64'">$(Flags) -g</Flags>
  <Flags Condition="'$(Configuration)' != 'Debug' and '$(Other)' == ''">-g</Flags>
</PropertyGroup></Project>
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            """<ItemGroup>
              <CustomBuild Include="..\\s\\**\\*.frag" Exclude="..\\s\\sub\\*" />
              <CustomBuild Include="..\\s\\b.vert">
                <Command Condition="'$(Configuration)'=='Debug'">%(Command) -DD</Command>
              </CustomBuild>
              <CustomBuild Include="..\\s\\sub\\c.frag">
                <ExcludedFromBuild>true</ExcludedFromBuild>
              </CustomBuild>
            </ItemGroup>
            <ItemDefinitionGroup><CustomBuild>
              <Command>$(Glslc) $(Flags) "%(FullPath)" -o "$(OutDir)%(Filename).spv"</Command>
            </CustomBuild></ItemDefinitionGroup>""",
            ["s/a.frag glslc vulkan1.0", "s/b.vert glslc vulkan1.0", "s/b.vert glslc vulkan1.0 D="],
        ),
        (
            """<ItemDefinitionGroup><PreBuildEvent><Command>cd "$(SolutionDir)s"
              for %%f in (*.vert) do $(Glslc) %%f -o %%f.spv</Command>
            </PreBuildEvent></ItemDefinitionGroup>""",
            ["s/b.vert glslc vulkan1.0 to:s/b.vert.spv"],
        ),
        (
            """<ItemGroup><Shader Include="$(Shaders)*.frag;$(Shaders)b.vert" N="2" /></ItemGroup>
            <Target Name="Shaders">
              <Exec Command="$(Glslc) -DN=%(Shader.N) &quot;%(Shader.Identity)&quot;" />
            </Target>""",
            ["s/a.frag glslc vulkan1.0 N=2", "s/b.vert glslc vulkan1.0 N=2"],
        ),
        (
            """<ItemDefinitionGroup><Rule>
              <CommandLineTemplate>glslc [AdditionalOptions] [Inputs]</CommandLineTemplate>
            </Rule></ItemDefinitionGroup>
            <ItemGroup><Rule Include="..\\s\\a.frag" AdditionalOptions="-O" /></ItemGroup>""",
            ["s/a.frag glslc vulkan1.0 -O"],
        ),
        (
            """<ItemGroup><FxCompile Include="..\\s\\a.frag">
              <ShaderType>Pixel</ShaderType><ShaderModel>6.0</ShaderModel>
              <PreprocessorDefinitions>A;B=2;%(PreprocessorDefinitions)</PreprocessorDefinitions>
              <AdditionalOptions>-spirv %(AdditionalOptions)</AdditionalOptions>
            </FxCompile><FxCompile Include="..\\s\\b.vert" /></ItemGroup>""",
            ["s/a.frag dxc vulkan1.0 -T ps_6_0 A=1 B=2"],
        ),
    ],
)
def test_a_visual_studio_project(project, synced, body, expected):
    text = PROJECT.format(body).replace("\n", "\r\n").encode("utf-16")
    project({"vs/game.vcxproj": text, "tools.props": PROPERTIES, "all.sln": '"vs\\game.vcxproj"'})
    assert synced("vs/game.vcxproj") == expected
