"""From a file's bytes to plain UTF-8 with line feeds, whatever shell, editor or terminal it went through."""

import io
import re
from functools import partial

from kernelscope.model import problems
from kernelscope.readers.files.input_file import InputFile

MAX_LINE_BYTES = 256 * 2**20
"""A raw page with every instance value puts tens of megabytes on a line."""

# For a file without a byte-order mark. What is not UTF-8 comes from Windows programs, Excel above all.
_ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]
_HEAD_BYTES = 4096
_CHUNK_BYTES = 2**18
_CONTROL_BYTES = bytes(set(range(1, 32)) - set(b"\a\b\t\n\v\f\r\x1b"))
_EXCEL_97 = b"\xd0\xcf\x11\xe0"
_LINE_END = re.compile(b"\r\r*\n?")
# The byte-order marks within files that were joined, and spaces that do not break.
_INVISIBLE = {"\ufeff": "", "\xa0": " ", "\u202f": " ", "\u2009": " "}
_TERMINAL_CODE = re.compile(rb"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\)|\([A-Z])")


def read_clean_text(file: InputFile, *, limit_lines: bool = True) -> bytes:
    """JSON needs no limit on its lines, and may well be a single one."""
    data = _read_bytes(file, limit_lines)
    # Nearly every file is ASCII, which is UTF-8 already. Copying it twice would take as long as parsing it.
    return _cleaned(data if data.isascii() else _as_utf8(data))


def _as_utf8(data: bytes) -> bytes:
    from bs4.dammit import UnicodeDammit  # slow to import

    text = UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""
    for character, plain in _INVISIBLE.items():
        text = text.replace(character, plain)
    return text.encode()


def _read_bytes(file: InputFile, limit_lines: bool) -> bytes:
    # BytesIO grows in place and hands over its buffer, where a join would hold the file twice.
    buffer, line_bytes = io.BytesIO(), 0
    with file.open() as stream:
        head = stream.read(_HEAD_BYTES)
        _refuse_binary(head, file.path)
        buffer.write(head)
        for chunk in iter(partial(stream.read, _CHUNK_BYTES), b""):
            line_bytes = 0 if b"\n" in chunk or b"\r" in chunk else line_bytes + len(chunk)
            if limit_lines and line_bytes > MAX_LINE_BYTES:
                raise problems.LINE_TOO_LONG.refusal(file.path, mebibytes=MAX_LINE_BYTES // 2**20)
            buffer.write(chunk)
    return buffer.getvalue()


def _refuse_binary(head: bytes, path: str) -> None:
    if head.startswith(_EXCEL_97):
        raise problems.OFFICE_FILE.refusal(path)
    if len(head) - len(head.translate(None, _CONTROL_BYTES)) > len(head) / 20:
        raise problems.BINARY_DATA.refusal(path)


def _cleaned(lines: bytes) -> bytes:
    if b"\0" in lines:
        lines = lines.replace(b"\0", b"")
    if b"\x1b" in lines:
        lines = _TERMINAL_CODE.sub(b"", lines)
    if b"\r" in lines and b"\r\r" not in lines:
        lines = lines.replace(b"\r\n", b"\n")
    return _LINE_END.sub(b"\n", lines) if b"\r" in lines else lines
