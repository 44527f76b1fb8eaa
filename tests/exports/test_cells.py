import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelscope.exports.cells import csv_text, json_records


def cells(table, **dialect):
    return list(csv.reader(io.StringIO(csv_text(table), newline=""), **dialect))


@pytest.mark.parametrize("dtype", ["str", "category", object])
@pytest.mark.parametrize("text", ["=1+2", "+1", "-k", "@SUM(A1)", "\t=1", "\r=1", "  =1"])
def test_a_formula_stays_text_in_cells_and_headings(text, dtype):
    assert cells(pd.DataFrame({text: pd.Series([text], dtype=dtype)})) == [[f"'{text}"], [f"'{text}"]]


def test_a_semicolon_does_not_start_a_cell_where_it_is_the_separator():
    assert cells(pd.DataFrame({"name": ["a;=1+2"]}), delimiter=";")[1] == ["a;=1+2"]


def test_numbers_stay_exact_numbers_and_missing_is_empty():
    table = pd.DataFrame({"a": [-0.1 - 0.2, np.nan], "b": pd.array([-3, None], "Int64"), "c": [-1, "-1"]})
    assert cells(table)[1:] == [["-0.30000000000000004", "-3", "-1"], ["", "", "'-1"]]


@settings(deadline=None)
@given(st.lists(st.text("a ,\";\n\r'=µ").map("k{}".format) | st.just(""), min_size=1))
def test_other_text_reads_back_as_it_was(texts):
    assert cells(pd.DataFrame({"name": texts}))[1:] == [[text] for text in texts]


def test_paths_and_mixes_become_text_in_csv_and_stay_structured_in_json():
    table = pd.DataFrame({"path": [("=a", "b")], "mix": [{"dram": np.float64(0.5), "l2": np.inf}]})
    assert cells(table)[1] == ["'=a | b", "dram: 0.5 | l2: inf"]
    assert json_records(table) == [{"path": ["=a", "b"], "mix": {"dram": 0.5, "l2": None}}]
