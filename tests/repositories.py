"""Real git repositories."""

import os

from tests.samples import write
from tests.workflows.build.builds import run, succeed

LOCAL_HOOK = """\
repos:
- repo: local
  hooks:
  - {id: spvguard, name: spvguard, entry: spvguard hook, language: system, args: [%s],
     types: [], types_or: [file, symlink], always_run: true, require_serial: true}
"""


def git(*arguments, **options):
    """Runs git in the working directory, unless `cwd` is given, and returns its output."""
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return succeed("git", *identity, *arguments, **options)


def commit_all(files=None, **options):
    """Writes the files and commits the whole folder, which becomes a repository if it is none."""
    write(options.get("cwd", "."), files or {})
    git("init", "--quiet", "--initial-branch", "main", **options)
    git("add", "--all", **options)
    git("commit", "--allow-empty", "--message", "Change the shaders", **options)


def git_environment(home):
    """Knows nothing of the user's or this checkout's git settings."""
    env = {k: v for k, v in os.environ.items() if not k.startswith(("GIT_", "PRE_COMMIT"))}
    env |= {
        f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    return env | {
        "GIT_CONFIG_GLOBAL": str(home / "gitconfig"),
        "GIT_CONFIG_NOSYSTEM": "1",
        "PRE_COMMIT_HOME": str(home / "store"),
        "SPVGUARD_CACHE_DIR": str(home / "cache"),
    }


class Repository:
    def __init__(self, folder, env):
        self.folder, self.env = folder, env
        folder.mkdir(exist_ok=True)
        self.git("init", "-q", "-b", "main")

    def run(self, *command):
        return run(*command, cwd=self.folder, env=self.env)

    def git(self, *arguments):
        return succeed("git", *arguments, cwd=self.folder, env=self.env).strip()

    def stage(self, files):
        write(self.folder, files)
        self.git("add", "-A")

    def commit(self, files=None, *flags):
        if files is not None:
            self.stage(files)
        return self.run("git", "commit", "-m", "change", *flags)

    def commit_unchecked(self, files):
        done = self.commit(files, "--no-verify")
        assert done.returncode == 0, done.stdout

    def install_hook(self, *arguments):
        """Through the real pre-commit, with the spvguard that is on PATH."""
        self.commit_unchecked({".pre-commit-config.yaml": LOCAL_HOOK % ", ".join(arguments)})
        kinds = ["-t", "pre-commit", "-t", "pre-push"]
        succeed("pre-commit", "install", *kinds, cwd=self.folder, env=self.env)
