import csv

import numpy as np
import pytest

from nearwise.report.escaping import latex_table, latex_text, spreadsheet_text, write_csv


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\rx", " =1", "＝1"])
def test_a_formula_becomes_text(text):
    assert spreadsheet_text(text) == "'" + text


@pytest.mark.parametrize("text", ["-1", "+1", "-1.5e-3", "+", "-", "a=b", "", "minkowski:p=3"])
def test_harmless_text_is_kept(text):
    assert spreadsheet_text(text) == text


def test_csv_keeps_numbers_and_guards_headers_and_cells(tmp_path):
    columns = {
        "=name": np.array(["=x", 'é,"b"\n=c', "a\r=b"]),
        "score": np.array([-0.1, np.nan, 1 / 3]),
        "mixed": [-3, "@y", None],
    }
    write_csv(tmp_path / "a.csv", columns)
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as stream:
        assert list(csv.reader(stream)) == [
            ["'=name", "score", "mixed"],
            ["'=x", "-0.1", "-3"],
            ['é,"b"\n=c', "", "'@y"],
            ["a\r=b", repr(1 / 3), ""],
        ]


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="equally long"):
        write_csv(path, {"a": [1, 2], "b": [1]})
    assert path.read_text() == "earlier"


def test_latex_commands_become_text():
    assert latex_text("\\bf{a}_$5%\n&^") == r"\textbackslash{}bf\{a\}\_\$5\% \&\textasciicircum{}"


def test_latex_table():
    assert latex_table(["name", "%"], [["[a]_b", "1.0"]]).splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"name & \% \\",
        r"\midrule",
        r"{[}a{]}\_b & 1.0 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_csv_gives_back_every_cell(tmp_path):
    texts = ["a,b", 'say "no"', "two\nlines", "lone\rreturn", "é€😀", " padded ", "", "\udce9"]
    numbers = np.array([0.1, 1 / 3, 1e-300, 5e-324, 1e22, np.inf, np.nan, -0.0])
    mixed = [1, True, 1.0, None, "1", 2**70, np.float64(0.5), np.nan]
    write_csv(tmp_path / "a.csv", {"t,1": texts, "n": numbers, "m": mixed})
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as stream:
        header, *rows = csv.reader(stream)
    found = list(zip(*rows, strict=True))
    assert header == ["t,1", "n", "m"] and list(found[0]) == [*texts[:-1], "\\udce9"]
    np.testing.assert_array_equal([float(cell or "nan") for cell in found[1]], numbers)
    assert found[2] == ("1", "True", "1.0", "", "1", str(2**70), "0.5", "")
