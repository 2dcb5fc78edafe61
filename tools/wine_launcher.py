"""Under Wine, this is git.exe, glslang.exe and the like: it starts the Linux program of its name.

Paths are translated both ways, so that the caller sees `C:/...`, as Git for Windows prints it.
Every call pays for this file's imports, so they are few.
"""

import ctypes
import os
import sys

with open("C:/linux-paths.txt", encoding="utf-8") as settings:
    DRIVE_C, LINUX_PATH = settings.read().split("\n")
DRIVES = {"C:": DRIVE_C, "Z:": ""}
#: The argument after one of these names a file that the program fills with paths.
DEPFILE_OPTIONS = ("--depfile", "-MF")
#: Wine gives these a meaning of its own on each side.
NOT_PASSED = ("PATH", "TEMP", "TMP", "HOME", "PWD")
SCRIPT = 'cd "$1" && streams=$2 && shift 2 && exec "$@" <"$streams.0" >"$streams.1" 2>"$streams.2"'


def to_linux(word: str) -> str:
    """A path may follow an option, as in `-IC:/include`."""
    for drive, folder in DRIVES.items():
        before, found, after = word.replace("\\", "/").partition(f"{drive}/")
        if found:
            return f"{before}{folder}/{after}"
    is_path = "\\" in word and os.path.isdir(os.path.dirname(word))
    return word.replace("\\", "/") if is_path else word


def to_windows(printed: bytes) -> bytes:
    return printed.replace(DRIVES["C:"].encode(), b"C:")


def spawn(*command: str) -> int:
    """CreateProcess would start a Linux program too, but could not wait for it."""
    words = (ctypes.c_char_p * (len(command) + 1))(*map(os.fsencode, command), None)
    return int(ctypes.CDLL("ntdll")["__wine_unix_spawnvp"](words, True))


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def write(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)


def adapt_hooks() -> None:
    """The sh of Git for Windows is bash, and minds neither CRLF nor a missing executable bit."""
    for name in ("pre-commit", "pre-push"):
        if os.path.isfile(hook := os.path.abspath(f".git/hooks/{name}")) and hook.startswith("C:"):
            script = read(hook).replace(b"\r\n", b"\n").replace(b"#!/bin/sh", b"#!/bin/bash")
            write(hook, script.replace(os.fsencode(sys.executable), b"python.exe"))
            spawn("/bin/chmod", "+x", to_linux(hook))


def main() -> int:
    program, arguments = os.path.basename(sys.argv[0]).removesuffix(".exe"), sys.argv[1:]
    if program == "git" and {"commit", "push", "worktree"}.intersection(arguments):
        adapt_hooks()
    variables = {name: value for name, value in os.environ.items() if name not in NOT_PASSED}
    variables |= {name: to_linux(variables[name]) for name in variables if name.startswith("GIT_")}
    # Drive C: lies inside this checkout, which git must not find from there.
    variables |= {"PATH": LINUX_PATH, "GIT_CEILING_DIRECTORIES": DRIVES["C:"]}
    # Linux programs cannot use Wine's pipes, so the streams go through files.
    streams = f"C:/windows/temp/launcher-{os.getpid()}"
    write(f"{streams}.0", sys.stdin.buffer.read() if sys.stdin else b"")
    code = spawn(
        *("/bin/sh", "-c", SCRIPT, program, to_linux(os.getcwd()), to_linux(streams)),
        # Linux would still pass on a variable that the Windows program has removed.
        *("env", "-u", "GIT_DIR"),
        *(f"{name}={value}" for name, value in variables.items()),
        *(program, *map(to_linux, arguments)),
    )
    sys.stdout.buffer.write(to_windows(read(f"{streams}.1")))
    sys.stderr.buffer.write(to_windows(read(f"{streams}.2")))
    for number in range(3):
        os.remove(f"{streams}.{number}")
    for position, word in enumerate(arguments[1:]):
        if arguments[position] in DEPFILE_OPTIONS and os.path.exists(word):
            write(word, to_windows(read(word)))
    return code


if __name__ == "__main__":
    sys.exit(main())
