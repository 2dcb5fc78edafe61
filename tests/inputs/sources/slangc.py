"""Stands in for `slangc`: the slangpy wheel has Slang's compiler library, but not the program.

The library parses the command line and compiles. This only writes out what it returns.
"""

import ctypes
import os
import sys
from importlib.util import find_spec
from pathlib import Path


def main(arguments):
    folder = Path(find_spec("slangpy").origin).parent
    names = ("libslang-compiler.*", "slang-compiler.dll")
    slang = ctypes.CDLL(str(next(path for name in names for path in folder.glob(name))))
    slang.spCreateSession.restype = ctypes.c_void_p
    slang.spCreateCompileRequest.restype = ctypes.c_void_p
    slang.spGetCompileRequestCode.restype = ctypes.c_void_p
    slang.spGetEntryPointCode.restype = ctypes.c_void_p
    slang.spGetDiagnosticOutput.restype = ctypes.c_char_p
    session = ctypes.c_void_p(slang.spCreateSession(None))
    request = ctypes.c_void_p(slang.spCreateCompileRequest(session))
    argv = (ctypes.c_char_p * len(arguments))(*map(os.fsencode, arguments))
    failed = (
        slang.spProcessCommandLineArguments(request, argv, len(argv)) < 0
        or slang.spCompile(request) < 0
    )
    sys.stderr.buffer.write(slang.spGetDiagnosticOutput(request) or b"")
    if failed:
        return 255
    size = ctypes.c_size_t()
    code = slang.spGetCompileRequestCode(request, ctypes.byref(size))
    code = code or slang.spGetEntryPointCode(request, 0, ctypes.byref(size))
    Path(arguments[arguments.index("-o") + 1]).write_bytes(ctypes.string_at(code, size.value))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
