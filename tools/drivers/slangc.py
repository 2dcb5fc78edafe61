"""A command line for Slang's library, which parses the options, compiles and writes the files.

python slangc.py LIBRARY ARGUMENTS...
"""

import ctypes
import os
import sys

#: The one function that has no C name. It lets the library write the files that `-o` names.
COMMAND_LINE_MODE = "_Z28spSetCommandLineCompilerModePN5slang15ICompileRequestE"
LANGUAGE_VERSION = 2025


def main(library: str, *arguments: str) -> int:
    slang = ctypes.CDLL(library)
    slang.spCreateCompileRequest.restype = ctypes.c_void_p
    slang.spGetDiagnosticOutput.restype = ctypes.c_char_p
    # SlangGlobalSessionDesc: its size, the API version, the language version, and enableGLSL.
    description = (ctypes.c_uint32 * 20)(80, 0, LANGUAGE_VERSION, True)
    session = ctypes.c_void_p()
    if slang.slang_createGlobalSession2(description, ctypes.byref(session)) < 0:
        sys.exit("slangc: the library does not start")
    request = ctypes.c_void_p(slang.spCreateCompileRequest(session))
    slang[COMMAND_LINE_MODE](request)
    words = (ctypes.c_char_p * len(arguments))(*map(os.fsencode, arguments))
    failed = (
        slang.spProcessCommandLineArguments(request, words, len(words)) < 0
        or slang.spCompile(request) < 0
    )
    sys.stderr.buffer.write(slang.spGetDiagnosticOutput(request) or b"")
    return 255 if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
