import shutil

from tests.integrations.builds import ALLOW_OFFSET, OFFSET_GLSL, Meson, copy_repository, run
from tests.samples import OFFSET_VUID, ROOT


def test_the_test_form_and_a_clean_build_see_a_new_config(project):
    build = Meson()
    build.change({"spvguard.toml": ALLOW_OFFSET, "shaders/ui/blur.frag": OFFSET_GLSL})
    build.configure()
    testing = ["meson", "test", "-C", build.output, "--suite", "shaders", "--print-errorlogs"]
    assert (build.build().returncode, run(*testing).returncode) == (0, 0)
    build.change({"shaders/ui/spvguard.toml": "options = []"})
    done = run(*testing)
    assert done.returncode == 1
    assert OFFSET_VUID in done.stdout
    run("meson", "compile", "-C", build.output, "--clean")
    assert OFFSET_VUID in build.build().stdout


def test_the_repository_is_a_subproject(project):
    build = Meson()
    build.change({"shaders/ui/blur.frag": OFFSET_GLSL})
    copy_repository(build.source / "subprojects/spvguard")
    shutil.copy(ROOT / "integrations/meson/spvguard.wrap", build.source / "subprojects")
    build.configure("--force-fallback-for=spvguard")
    assert (build.output / "subprojects/spvguard").is_dir()
    assert OFFSET_VUID in build.build().stdout
