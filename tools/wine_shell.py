"""Under Wine, this is the shell that COMSPEC names.

The cmd.exe of Wine 8 runs what follows `&&` even after a failure, so no step of a CMake build
could fail. This gives it the commands one at a time, and stops as Windows does.
"""

import ctypes
import os
import re
import subprocess
import sys

#: An `&&` that an even number of quotes follows is not inside a string.
SEPARATOR = r' && (?=(?:[^"]*"[^"]*")*[^"]*$)'


def main() -> int:
    command_line = ctypes.CDLL("kernel32").GetCommandLineW
    command_line.restype = ctypes.c_wchar_p
    arguments = command_line().partition("cmd.exe")[2].lstrip('" ')
    quoted = re.fullmatch(r'/[Cc] "(.*)"', arguments)
    if not quoted:
        return subprocess.call(f"cmd.exe {arguments}")
    for command in re.split(SEPARATOR, quoted[1]):
        if command.startswith("cd /D "):
            os.chdir(command.removeprefix("cd /D ").strip('"'))
        elif code := subprocess.call(f'cmd.exe /C "{command}"'):
            return code
    return 0


if __name__ == "__main__":
    sys.exit(main())
