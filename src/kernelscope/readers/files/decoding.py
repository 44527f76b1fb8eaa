"""From a file's bytes to plain UTF-8 with line feeds, whatever shell, editor or terminal it went through."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from kernelscope.errors import ReportError
from kernelscope.readers.files.input_file import InputFile, NotAProfileError

MAX_LINE_BYTES = 256 * 2**20
"""A raw page with every instance value puts tens of megabytes on a line."""

_HEAD_BYTES = 4096
_CHUNK_BYTES = 2**18
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\a\b\t\n\v\f\r\x1b"))
_EXCEL_97 = b"\xd0\xcf\x11\xe0"
_LINE_END = re.compile(b"\r\r*\n?")
_NO_BREAK_SPACE = re.compile("\xa0|\u202f|\u2009".encode())
_TERMINAL_CODE = re.compile(rb"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\)|\([A-Z])")
# Bytes that are not UTF-8 come from Windows programs, Excel above all.
_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


def read_clean_text(source: InputFile) -> bytes:
    with source.open() as stream:
        head = stream.read(_HEAD_BYTES)
        chunks: Iterable[bytes] = chain([head], iter(partial(stream.read, _CHUNK_BYTES), b""))
        if encoding := _wide_encoding(head):
            chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
        else:
            _refuse_binary(head, source.path)
        # BytesIO grows in place and hands over its buffer, where a join would hold the file twice.
        buffer = io.BytesIO()
        buffer.writelines(map(_cleaned, _whole_lines(chunks, source.path)))
    return buffer.getvalue()


def _cleaned(lines: bytes) -> bytes:
    if not lines.isascii():
        lines = _NO_BREAK_SPACE.sub(b" ", _valid_utf8(lines))
    if b"\xef" in lines:
        lines = lines.replace(codecs.BOM_UTF8, b"")
    if b"\0" in lines:
        lines = lines.replace(b"\0", b"")
    if b"\x1b" in lines:
        lines = _TERMINAL_CODE.sub(b"", lines)
    if b"\r" in lines and b"\r\r" not in lines:
        lines = lines.replace(b"\r\n", b"\n")
    return _LINE_END.sub(b"\n", lines) if b"\r" in lines else lines


def _wide_encoding(head: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 40:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _refuse_binary(head: bytes, path: str) -> None:
    if head.startswith(_EXCEL_97):
        raise NotAProfileError(f"{path}: an Excel workbook or another Office file. Save it as CSV")
    if len(head) - len(head.translate(None, _CONTROL_BYTES)) > len(head) / 20:
        raise NotAProfileError(f"{path}: binary data, and not a profile that kernelscope reads")


def _whole_lines(chunks: Iterable[bytes], path: str) -> Iterator[bytes]:
    pending = bytearray()
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1 or chunk.rstrip(b"\r").rfind(b"\r") + 1
        if end:
            yield b"".join([pending, memoryview(chunk)[:end]])
            pending.clear()
        pending += chunk[end:]
        if len(pending) > MAX_LINE_BYTES:
            raise ReportError(f"{path}: a line is longer than the limit of {MAX_LINE_BYTES // 2**20} MiB")
    yield bytes(pending)


def _valid_utf8(data: bytes) -> bytes:
    try:
        data.decode()
    except UnicodeDecodeError:
        return data.decode(errors="surrogateescape").translate(_WINDOWS_1252).encode()
    return data
