"""How a line of delimited text splits into values, and which of its quotes are quotes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from gigl_like.config.errors import InputError
from gigl_like.data.tables.columns import MAX_COLUMNS
from gigl_like.data.tables.files import File
from gigl_like.data.tables.lines import LINE_END, MAX_LINE, count_line_ends

BLANKS = " \t\u00a0"
# They stand for the line breaks within a quoted value, so that each row is one line. Unicode reserves them for this.
INNER_LF, INNER_CR = "\ufdee", "\ufdef"
_QUOTED = r'"((?:[^"]++|"")*+)"'
_UNQUOTED_DELIMITERS = ("\t", "::", "|")  # Files with these are often written with no quoting at all.


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    joins_spaces: bool = False  # Whether a run of spaces is one separator, as in aligned columns.
    has_quoting: bool = True

    def split(self, line: str) -> list[str]:
        """At most one value more than a table may have. A quote that does not close is a character like any other."""
        line = line.strip(" \n") if self.joins_spaces else line.rstrip("\n")
        if not line:
            return []
        values = []
        for match in self._value.finditer(line):
            values.append((match[2] if match[1] is None else match[1].replace('""', '"')).strip(BLANKS))
            if not match[3] or len(values) > MAX_COLUMNS:
                break
        return values

    @cached_property
    def _value(self) -> re.Pattern[str]:
        separator = " +" if self.joins_spaces else re.escape(self.delimiter)
        padding = "" if self.delimiter == " " else " *+"
        quoted = padding + _QUOTED + padding if self.has_quoting else "(?!)()"
        return re.compile(rf"(?:{quoted}|(.*?))({separator}|\Z)", re.DOTALL)


class RowScanner:
    """Rewrites a file's text so that each row is one line that ends in LF, and is quoted in the standard way.

    A quote that opens a value on one line and closes it on another may be two stray quotes, with rows between them.
    """

    def __init__(self, file: File, dialect: Dialect, width: int, is_quoting_given: bool) -> None:
        self._file, self._dialect, self._width, self._is_quoting_given = file, dialect, width, is_quoting_given
        self._takes_strays = dialect.delimiter in _UNQUOTED_DELIMITERS and not is_quoting_given
        self._first_doubtful_line = 0
        self.has_values_of_several_lines = self._has_sure_value_of_several_lines = False
        separator = re.escape(dialect.delimiter)
        value_start, value_end = rf"(?:(?<={separator})|(?<![^\r\n]))", rf"(?={separator}|[\r\n]|\Z)"
        # The bulk of a file: text with no quotes, quoted values on one line, and quotes in the middle of a value.
        self._usual = re.compile(
            rf'(?:[^"]++|{value_start}"(?:[^"\r\n]++|"")*+"{value_end}|(?<!{separator})(?<=[^ \r\n])")*+'
        )
        self._quoted = re.compile(f"{_QUOTED}{'' if dialect.delimiter == ' ' else ' *+'}")
        self._value_end = re.compile(value_end)

    def rewrite(self, chunks: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        """Takes and gives runs of whole lines, each with the number of its first line in the file."""
        first_line, unfinished = 0, ""
        for number, chunk in chunks:
            first_line, text = first_line if unfinished else number, unfinished + chunk
            finished, unfinished = self._scan(text, first_line, is_last=False)
            yield first_line, finished
            if unfinished:
                first_line += count_line_ends(text[: len(text) - len(unfinished)])
        if unfinished:
            yield first_line, self._scan(unfinished, first_line, is_last=True)[0]
        # Quoted line breaks elsewhere in the file tell against stray quotes.
        if self._first_doubtful_line and self._has_sure_value_of_several_lines == self._takes_strays:
            raise InputError(
                f"{self._file.place(self._first_doubtful_line)}: a quote opens a value that ends on a later line, but "
                "each of those lines also looks like a row. Set the table's quoting: none if they are rows, or "
                "quoting: standard if they are one value."
            )

    def _scan(self, text: str, first_line: int, is_last: bool) -> tuple[str, str]:
        """The rewritten rows, and the text of a last row whose quote is still open."""
        if not self._dialect.has_quoting or '"' not in text:
            return _with_lf(text), ""
        pieces: list[str] = []
        copied = row_start = pieces_before_row = copied_before_row = position = 0
        while (opening := self._usual.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            if line_end := max(text.rfind("\n", position, opening), text.rfind("\r", position, opening)) + 1:
                row_start, pieces_before_row, copied_before_row = line_end, len(pieces), copied
            start = opening
            while start > row_start and text[start - 1] == " " != self._dialect.delimiter:
                start -= 1
            if start > row_start and not text.endswith(self._dialect.delimiter, 0, start):
                position = opening + 1
                continue
            quoted = self._quoted.match(text, opening)
            if not quoted and not is_last and len(text) - row_start <= MAX_LINE:
                finished = "".join(pieces[:pieces_before_row]) + text[copied_before_row:row_start]
                return _with_lf(finished), text[row_start:]
            position, value = self._read_value(text, row_start, opening, quoted, first_line)
            pieces += [text[copied:start], '"', value, '"']
            copied = position
        return _with_lf("".join(pieces) + text[copied:]), ""

    def _read_value(
        self, text: str, row_start: int, opening: int, quoted: re.Match[str] | None, first_line: int
    ) -> tuple[int, str]:
        """Where the value that begins with a quote ends, and its text as it is to stand between quotes."""
        if quoted and self._value_end.match(text, quoted.end()):
            if not LINE_END.search(quoted[1]):
                return quoted.end(), quoted[1]
            is_doubtful = not self._is_quoting_given and self._looks_like_rows(text, row_start, quoted.end())
            if is_doubtful and not self._first_doubtful_line:
                self._first_doubtful_line = first_line + count_line_ends(text[:opening])
            self._has_sure_value_of_several_lines |= not is_doubtful
            if not (is_doubtful and self._takes_strays):
                self.has_values_of_several_lines = True
                return quoted.end(), quoted[1].replace("\n", INNER_LF).replace("\r", INNER_CR)
        elif not self._takes_strays:
            raise InputError(
                f"{self._file.place(first_line + count_line_ends(text[:opening]))}: a quoted value does not end at the "
                f"end of its field, or within the limit of {MAX_LINE:,} characters. Close the quote, and write a quote "
                'inside a value as "". If the file does not quote its values, set the table\'s quoting: none.'
            )
        end = self._value_end.search(text, opening).start()  # type: ignore[union-attr]
        return end, text[opening:end].replace('"', '""')

    def _looks_like_rows(self, text: str, start: int, closing: int) -> bool:
        """Whether the lines would have a value for each column if quotes meant nothing."""
        line_end = LINE_END.search(text, closing)
        lines = LINE_END.split(text[start : line_end.start() if line_end else None])
        unquoted = Dialect(self._dialect.delimiter, self._dialect.joins_spaces, has_quoting=False)
        rows = [unquoted.split(line) for line in lines if line.strip()]
        return self._width > 1 and sum(len(row) == self._width and bool(row[0]) for row in rows) > 0.9 * len(rows)


def count_file_lines(rewritten: str) -> int:
    """The line ends that some rewritten text had in the file."""
    inner = rewritten.count(INNER_LF) + rewritten.count(INNER_CR) - rewritten.count(INNER_CR + INNER_LF)
    return rewritten.count("\n") + inner


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
