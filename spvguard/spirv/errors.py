"""Why input could not be turned into a module."""


class DecodeError(Exception):
    """Words that cannot be split into instructions and operands."""

    def __init__(self, message: str, index: int | None = None, offset: int = 0) -> None:
        super().__init__(message)
        self.message = message
        #: The instruction, counted from 1, or None for the header.
        self.index = index
        #: In words from the start of the module.
        self.offset = offset


class AssemblyError(Exception):
    def __init__(self, message: str, line: int, column: int, line_text: str) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column
        self.line_text = line_text
