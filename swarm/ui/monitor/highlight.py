"""Syntax colours for text that grows, at a cost that follows the growth and not the whole."""

from pathlib import PurePosixPath

from pygments.lexers import get_lexer_by_name
from pygments.lexers.special import TextLexer
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound
from textual.content import Content, Span

from swarm.core.text import printable
from swarm.ui.monitor.paint import STYLES

LINE_CHARACTERS = 8000  # room for a plan in one line of JSON

_COLOURS = {
    Token.Comment: f"italic {STYLES['quiet']}",
    Token.Keyword: "$text-accent",
    Token.Operator.Word: "$text-accent",
    Token.String: "$text-success",
    Token.Number: "$text-warning",
    Token.Name.Builtin: "$text-primary",
    Token.Name.Decorator: "$text-primary",
    Token.Name.Tag: "$text-primary",
    Token.Name.Function: "bold $text-primary",
    Token.Name.Class: "bold $text-primary",
    Token.Generic.Heading: "bold $text-primary",
    Token.Generic.Subheading: "bold $text-primary",
}


class Highlighter:
    def __init__(self, path: str) -> None:
        self.path = path
        try:
            # Asking by file name would compile the name patterns of every language.
            self._lexer = get_lexer_by_name(PurePosixPath(path).name.rpartition(".")[2].lower())
        except ClassNotFound:
            self._lexer = TextLexer()
        self._settled_text = ""  # ends at a line break outside any string or comment
        self._settled: list[Content] = []

    def lines(self, text: str) -> list[Content]:
        text = "\n".join(line[:LINE_CHARACTERS] for line in printable(text).expandtabs(4).split("\n"))
        if not text.startswith(self._settled_text):
            self._settled_text, self._settled = "", []
        start = len(self._settled_text)
        lines, settled = [*self._settled], len(self._settled)
        line, spans = "", list[Span]()
        for offset, token, value in self._lexer.get_tokens_unprocessed(text[start:] + "\n"):
            colour = _colour(token)
            for number, piece in enumerate(value.split("\n")):
                if number:
                    lines.append(Content(line, spans))
                    line, spans = "", []
                if piece and colour:
                    spans.append(Span(len(line), len(line) + len(piece), colour))
                line += piece
            # A blank line between statements is a safe place to start from next time.
            end = start + offset + len(value)
            if token in (Token.Text, Token.Text.Whitespace) and end <= len(text) and text.endswith("\n\n", 0, end):
                self._settled_text, settled = text[:end], len(lines)
        self._settled = lines[:settled]
        return lines


def _colour(token: _TokenType) -> str:
    return _COLOURS.get(token) or (_colour(token.parent) if token.parent else "")
