"""Parses the language of sh, with the additions of bash that build scripts use."""

from __future__ import annotations

import re
from typing import Final

from spvguard.workflows.sync.scanner import Scanner
from spvguard.workflows.sync.shell import syntax
from spvguard.workflows.sync.shell.syntax import Group, Parameter, ShellNode, Text, Word, WordPart
from spvguard.workflows.sync.steps import unknown

_BLANKS: Final = r"(?:[ \t]|\\\n)*(?:#.*)?"
_WORD_END: Final = r"(?![^\s;&|()<>])"
_CLOSER: Final = rf"\)|;;|;&|(?:then|elif|else|fi|do|done|esac|\}}){_WORD_END}"
_REDIRECTION: Final = r"(\d?|&)(<<<|<<-?|<&|<>|<(?!\()|>>|>&|>\||>(?!\())"
_NAME: Final = r"[A-Za-z_]\w*"
_ARITHMETIC: Final = r"\(\((?:[^()]|\([^()]*\))*\)\)"
_DELIMITERS: Final = " \t\n;&|()<>"
_ALL_ARGUMENTS: Final[Word] = (Parameter("@", True),)
_DECLARATIONS: Final = ("local", "export", "declare", "readonly", "typeset")


def parse(text: str) -> ShellNode:
    """Raises SetupError."""
    return _Parser(text).script()


class _Parser(Scanner):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        #: The here-documents that start on the next line, each with the word that ends it.
        self._documents: list[tuple[str, Text]] = []

    def script(self) -> ShellNode:
        body = self._list()
        self.expect(r"\Z", "a command")
        return body

    def _list(self) -> Group:
        commands: list[ShellNode] = []
        with self.nesting.deeper():
            while True:
                self._skip_lines()
                if self.is_at_end() or self.sees(_CLOSER):
                    return Group(commands)
                commands.append(self._chain())
                self.take(r";(?![;&])|&")

    def _skip_lines(self) -> None:
        while self.take(_BLANKS) and self.take("\n"):
            for end, document in self._documents:
                lines = []
                while (line := self.take(r".+\n?|\n")) and line[0].strip() != end:
                    lines.append(line[0])
                text = "".join(lines).removesuffix("\n")
                document.text = unknown("document") if re.search("[$`]", text) else text
            self._documents.clear()

    def _keyword(self, word: str) -> bool:
        self.take(_BLANKS)
        return bool(self.take(re.escape(word) + _WORD_END))

    def _list_until(self, word: str) -> Group:
        body = self._list()
        self.expect(re.escape(word), f"`{word}`")
        return body

    def _chain(self) -> ShellNode:
        first, rest = self._pipeline(), []
        while operator := self.take(r"&&|\|\|"):
            self._skip_lines()
            rest.append((operator[0] == "&&", self._pipeline()))
        return syntax.Chain(first, rest) if rest else first

    def _pipeline(self) -> ShellNode:
        is_negated = self._keyword("!")
        commands = [self._command()]
        while self.take(r"\|(?!\|)&?"):
            self._skip_lines()
            commands.append(self._command())
        return syntax.Pipe(commands, is_negated) if is_negated or commands[1:] else commands[0]

    def _command(self) -> ShellNode:
        self.take(_BLANKS)
        start, line = self.position, self.line()
        with self.nesting.deeper():
            compound = self._compound()
        words: list[Word] = []
        text, output, may_assign = None, None, True
        while self.take(_BLANKS):
            if redirection := self.take(_REDIRECTION):
                if redirection[2][0] != ">":
                    text = self._redirection(redirection[2]) or text
                    continue
                self.take(_BLANKS)
                target = self._word()
                output = output if redirection[1] == "2" else target
            elif compound is None and (word := (may_assign and self._assignment()) or self._word()):
                if may_assign and not isinstance(word[0], syntax.Assignment):
                    may_assign = _plain((words or [word])[0]) in _DECLARATIONS
                words.append(word)
            else:
                break
        if self.position == start:
            self.expect("(?!)", "a command")
        command = compound or syntax.SimpleCommand(words, line)
        return syntax.Redirected(command, text, output) if text or output is not None else command

    def _redirection(self, operator: str) -> Word | None:
        """The text that it gives to standard input."""
        self.take(_BLANKS)
        if self.take(r"<\("):
            return (syntax.Substitution(self._list_until(")"), True),)
        target = self._word()
        if operator in ("<<", "<<-"):
            self._documents.append((_plain(target), document := Text("", True)))
            return (document,)
        if operator == "<":
            if not target:
                self.expect("(?!)", "a file name after <")
            reader = syntax.SimpleCommand([(Text("cat", True),), target], self.line())
            return (syntax.Substitution(reader, True),)
        return target if operator == "<<<" else None

    def _compound(self) -> ShellNode | None:
        if arithmetic := self.take(_ARITHMETIC):
            return self._is_nonzero(arithmetic[0][2:-2])
        if self.take(r"\("):
            return Group(self._list_until(")").commands, is_subshell=True)
        if header := self.take(r"function[ \t]+([\w:.-]+)(?:[ \t]*\(\))?|([\w:.-]+)[ \t]*\( *\)"):
            self._skip_lines()
            return syntax.FunctionDefinition(header[1] or header[2], self._command())
        if not (keyword := self.take(rf"(?:\{{|\[\[|if|for|while|until|case){_WORD_END}")):
            return None
        if keyword[0] in ("while", "until"):
            condition = syntax.Pipe([self._list_until("do")], is_negated=keyword[0] == "until")
            return syntax.While(condition, self._list_until("done"))
        parsers = {"if": self._if, "for": self._for, "case": self._case, "[[": self._test}
        return self._list_until("}") if keyword[0] == "{" else parsers[keyword[0]]()

    def _if(self) -> ShellNode:
        condition, then = self._list_until("then"), self._list()
        if self._keyword("elif"):
            with self.nesting.deeper():
                return syntax.IfClause(condition, then, self._if())
        self._keyword("else")
        return syntax.IfClause(condition, then, self._list_until("fi"))

    def _for(self) -> ShellNode:
        self.take(_BLANKS)
        if counting := self.take(_ARITHMETIC):
            parts = [*counting[0][2:-2].split(";"), "", ""][:3]
            start, condition, step = (self._is_nonzero(part.strip() or "1") for part in parts)
            return Group([start, syntax.While(condition, self._loop_body(), step)])
        name = self.expect(_NAME, "the name of a variable")[0]
        self._skip_lines()
        words = self._words() if self._keyword("in") else [_ALL_ARGUMENTS]
        return syntax.ForLoop(name, words, self._loop_body())

    def _loop_body(self) -> ShellNode:
        self.take(r"[ \t]*;")
        self._skip_lines()
        opening = self.expect(r"do|\{", "`do`")[0]
        return self._list_until("done" if opening == "do" else "}")

    def _arithmetic(self, expression: str) -> WordPart:
        with self.nesting.deeper():
            return syntax.Arithmetic(self._inner(expression)._word("", is_quoted=True))

    def _is_nonzero(self, expression: str) -> ShellNode:
        value = (self._arithmetic(expression),)
        return syntax.Test([value, (Text("-ne", True),), (Text("0", True),)])

    def _case(self) -> ShellNode:
        self.take(_BLANKS)
        subject, arms = self._word(), []
        self._skip_lines()
        self.expect("in", "`in`")
        self._skip_lines()
        while not self._keyword("esac"):
            self.take(r"\(")
            patterns = self._words()
            while self.take(r"\|"):
                patterns += self._words()
            self.expect(r"\)", "a pattern and `)`")
            arms.append((patterns, self._list()))
            self.take(";;&|;;|;&")
            self._skip_lines()
        return syntax.Case(subject, [(patterns, body) for patterns, body in arms])

    def _test(self) -> ShellNode:
        words: list[Word] = []
        self._skip_lines()
        while not self._keyword("]]"):
            word = self._word(" \t\n" if words and _plain(words[-1]) == "=~" else _DELIMITERS)
            words.append(word or (Text(self.expect(r"&&|\|\||[()<>]", "`]]`")[0], False),))
            self._skip_lines()
        return syntax.Test(words)

    def _words(self) -> list[Word]:
        words = []
        while self.take(_BLANKS) and (word := self._word()):
            words.append(word)
        return words

    def _assignment(self) -> Word:
        if not (start := self.take(rf"({_NAME})(?:\[([^\]\n]*)\])?(\+?)=")):
            return ()
        index = None if start[2] is None else self._inner(start[2])._word("")
        items = None
        if self.take(r"\("):
            items = []
            while not self.take(r"\)"):
                before = self.position
                items += self._words()
                self._skip_lines()
                if self.position == before:
                    self.expect("(?!)", "`)`")
        value = self._word() if items is None else ()
        return (syntax.Assignment(start[1], index, bool(start[3]), value, items),)

    def _inner(self, text: str) -> _Parser:
        inner = _Parser(text)
        inner.nesting = self.nesting
        return inner

    def _word(self, ends: str = _DELIMITERS, is_quoted: bool = False) -> Word:
        """Empty if none starts here."""
        parts: list[WordPart] = []
        plain = rf"""[^{re.escape(ends)}\\$`"'@+!*?]+|[@+!*?$']"""
        while not self.is_at_end():
            if not is_quoted and (special := self._unquoted_part()):
                parts += special
            elif self.text[self.position] in ends:
                break
            elif escape := self.take(r"(?s)\\(.?)"):
                is_kept = is_quoted and escape[1] not in '$`"\\\n'
                parts.append(Text(escape[0] if is_kept else escape[1].strip("\n"), True))
            elif self.take('"'):
                with self.nesting.deeper():
                    parts += self._word('"', True) or [Text("", True)]
                self.expect('"', 'a closing "')
            else:
                part = self._expansion(is_quoted)
                parts.append(part or Text(self.expect(plain, "a closing `")[0], is_quoted))
        return tuple(parts)

    def _unquoted_part(self) -> list[WordPart]:
        if self.take(r"\$?'"):
            return [Text(self.expect(r"([^']*)'", "a closing '")[1], True)]
        if glob := self.take(r"([@+!*?])\(([^()\s]*)\)"):
            choices = "{" + glob[2].replace("|", ",") + "}" if "|" in glob[2] else glob[2]
            return [Text(choices if glob[1] in "@+" else unknown("glob"), False)]
        if self.take(r"[<>]\("):
            self._list_until(")")
            return [Text(unknown("pipe"), True)]
        return []

    def _expansion(self, is_quoted: bool) -> WordPart | None:
        if arithmetic := self.take(rf"\${_ARITHMETIC}"):
            return self._arithmetic(arithmetic[0][3:-2])
        if self.take(r"\$\("):
            return syntax.Substitution(self._list_until(")"), is_quoted)
        if old_style := self.take(r"`((?:[^`\\]|\\[\s\S])*)`"):
            body = self._inner(re.sub(r"\\([`$\\])", r"\1", old_style[1])).script()
            return syntax.Substitution(body, is_quoted)
        if name := self.take(rf"\$({_NAME}|[0-9@*#?$!-])"):
            return Parameter(name[1], is_quoted)
        if not (head := self.take(r"\$\{([#!](?=\w))?(\w+|[@*#?$!-]|)(?:\[([^\]\n]*)\])?")):
            return None
        operator = self.expect(r":?[-=+?]|##?|%%?|//?|\^\^|,,|:|", "an operator")[0]
        with self.nesting.deeper():
            index = None if head[3] is None else self._inner(head[3])._word("")
            operand = self._word("}")
        self.expect(r"\}", "`}`")
        return Parameter(head[2], is_quoted, head[1] or "", index, operator, operand)


def _plain(word: Word) -> str:
    return "".join(part.text for part in word if isinstance(part, Text))
