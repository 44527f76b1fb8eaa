"""Shells, editors, spreadsheets and loggers change a file, but not what it says."""

import csv
import gzip
import io

import pandas as pd
import pytest

import kernelscope as ks
from tests.readers.writing import (
    BY_NAME,
    CYCLES,
    DURATION,
    Launch,
    cells,
    console,
    details,
    raw,
    read,
    timed,
    warned,
)

KERNEL = "größe<int, 2>(float *)"
LAUNCH = Launch([(BY_NAME, DURATION, "us", "12.25"), (BY_NAME, CYCLES, "cycle", "1,234,567")], kernel=KERNEL)
TABLES = {
    "details": details(LAUNCH),
    "raw": raw(LAUNCH),
    "desktop": f'ID,Function Name,Duration [us],Cycles [cycle],Result Type\n0,"{KERNEL}",12.25,"1,234,567",Kernel\n',
    "nsys": f'Time (%),Total Time (us),Instances,Avg (us),Name\n100.0,12.25,1,12.25,"{KERNEL}"\n',
    "nvprof": f'"Type","Time(%)","Time","Calls","Name"\n,%,us,,\n"GPU activities",100.0,12.25,1,"{KERNEL}"\n',
}
FORMS = {**TABLES, "console": console(LAUNCH)}


def rewritten(text, change=lambda rows: rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(change(list(csv.reader(io.StringIO(text)))))
    return buffer.getvalue()


def in_german(rows):
    swap = str.maketrans(".,", ",.")
    return [[cell.translate(swap) if cell[:1].isdigit() else cell for cell in row] for row in rows]


def in_one_column(text):
    return rewritten(text, lambda _: [[line, ""] for line in text.splitlines()], delimiter=";")


SAVES = {
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "UTF-16 in little-endian order without a mark": lambda text: text.encode("utf-16-le"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "UTF-32 without a mark": lambda text: text.encode("utf-32-be"),
    "PowerShell's >> onto a log": lambda text: b"run 2\r\n" + text.encode("utf-16-le"),
    "padded with zeros": lambda text: text.encode() + b"\n" * 256 + bytes(40),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "carriage returns": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "gzip": lambda text: gzip.compress(text.encode()),
    "colours": lambda text: "".join(f"\x1b[1;32m{line}\x1b[0m\n" for line in text.splitlines()),
    "a code fence": lambda text: f"My run:\n\n```\n{text}```\n",
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
}
RESAVES = {
    "fewest quotes": rewritten,
    "tabs": lambda text: rewritten(text, delimiter="\t"),
    "German": lambda text: "sep=;\n" + rewritten(text, in_german, delimiter=";"),
    "title and empty rows": lambda text: rewritten(
        text, lambda rows: [["Run 3", ""], [], rows[0], [""] * 5, *rows[1:]]
    ),
    "an empty column": lambda text: rewritten(text, lambda rows: [[*row, ""] for row in rows]),
    "columns reversed": lambda text: rewritten(text, lambda rows: [row[::-1] for row in rows]),
    "capitals": lambda text: rewritten(text, lambda rows: [[title.upper() for title in rows[0]], *rows[1:]]),
    "padded cells": lambda text: rewritten(text, lambda rows: [[f" {cell} " for cell in row] for row in rows]),
    "pandas": lambda text: pd.read_csv(io.StringIO(text)).to_csv(),
    "one column": in_one_column,
}
PREFIXES = [
    "2026-05-01T10:00:{n:02}.1234567Z ",
    "[1,0]<stdout>:",
    "[rank0]: ",
    "(worker) ",
    "{level} ",
    "10:00:{n:02},120 {level:7} run.py: ",
    "app-1  | ",
    "> ",
    "// ",
    "{n:6}\t",
]


def assert_is_the_launch(profile):
    assert cells(profile.launches, "kernel", "duration_ns") == [[KERNEL, 12_250]]
    assert set(profile.metrics["value"]) == ({12_250, 1_234_567} if profile.reports["tool"][0] == "ncu" else {12_250})
    assert not warned(profile)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("save", SAVES)
def test_encodings_and_line_ends(form, save):
    assert_is_the_launch(read(SAVES[save](FORMS[form])))


@pytest.mark.parametrize("form", TABLES)
@pytest.mark.parametrize("resave", RESAVES)
def test_spreadsheets(form, resave):
    assert_is_the_launch(read(RESAVES[resave](TABLES[form])))


@pytest.mark.parametrize("form", ["details", "nsys", "nvprof", "console"])
@pytest.mark.parametrize("prefix", PREFIXES)
def test_log_prefixes(form, prefix):
    lines = enumerate(FORMS[form].splitlines(keepends=True), 8)
    assert_is_the_launch(read("".join(prefix.format(n=n, level=["INFO", "WARNING"][n % 2]) + s for n, s in lines)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_any_script_survives_in_unicode(encoding):
    assert read(details(timed("1", kernel="注意…()")).encode(encoding)).launches["kernel"].tolist() == ["注意…()"]


@pytest.mark.parametrize("noise", [b"", b"x", b"\x81"])
def test_one_windows_character_far_into_a_file(noise):
    text = details(*[timed("1")] * 3000, timed("2", "µs"))
    assert read(noise + b"\n" + text.encode("cp1252")).launches["duration_ns"].iloc[-1] == 2000


def test_a_file_object_in_text_mode():
    assert_is_the_launch(ks.load(io.StringIO(FORMS["details"])))
