import datetime

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from nearwise.data import limits, load_table, text

HEADER = ["größe", "weight", "colour", "class"]
ROWS = [
    (1.5, 70.0, "red", "a"),
    (-0.25, None, "grün", "NA"),
    (1234.125, 81.0, "red", "None"),
    (3.0, 65.0, "light blue", "a"),
]


@pytest.fixture
def load(tmp_path):
    def load(content, *args, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_table(path, *args, **options)

    return load


def written(separator=",", mark=".", gap="", cell="{}", end="\n", before="", after="", top=""):
    def spell(value):
        return gap if value is None else f"{value:.10g}".replace(".", mark)

    lines = [HEADER, *([c if isinstance(c, str) else spell(c) for c in row] for row in ROWS)]
    return top + "".join(
        before + separator.join(map(cell.format, line)) + after + end for line in lines
    )


FORMS = {
    "plain": written(),
    "semicolons": written(";"),
    "decimal commas": written(";", ","),
    "quoted decimal commas": written(",", ",", cell='"{}"'),
    "tabs": written("\t", ","),
    "bars": written("|"),
    "spaces": written("   ", gap="NA", cell='"{}"', before=" "),
    "padded": written(cell=" {} "),
    "padded quotes": written(cell=' "{}" '),
    "crlf": written(end="\r\n"),
    "cr": written(end="\r"),
    "blank lines": written(end="\n\n"),
    "empty rows": written(end="\n,,,\n"),
    "no last line end": written().rstrip(),
    "empty columns": written(before=",", after=",,"),
    "title": written(top="Results of 2024\n\n"),
    "padded title": written(top="Results,,,\nExported,2024,,\n,,,\n"),
    "title with commas": written(";", ",", top="Results, 2024, final\n"),
    "title as wide as the table": written(top="Results, draft, second, final\n"),
    "comments": written(top="# made by hand, twice\n"),
    "separator hint": written(";", top="sep=;\n"),
    "thousands": written(";").replace("1234.125", "1,234.125"),
    "thousands by points": written(";", ",").replace("1234,125", "1.234,125"),
    "typeset minus": written().replace("-", "−"),
    **{f"gap {gap}": written(gap=gap) for gap in ("NA", "n/a", "?", "null", "NaN")},
    **{codec: written().encode(codec) for codec in ("utf-8-sig", "utf-16", "cp1252")},
}


def assert_is_the_table(data):
    assert data.feature_names == HEADER[:3]
    assert data.X.rows() == [row[:3] for row in ROWS]
    assert data.y.tolist() == [row[3] for row in ROWS]
    assert data.categories == ["colour"] and not data.left_out


@pytest.mark.parametrize("form", FORMS)
def test_the_same_table_however_it_is_saved(load, form):
    assert_is_the_table(load(FORMS[form]))


def test_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("About").write(0, 0, "Notes")
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "A title")
        for line, row in enumerate([HEADER, *ROWS], start=2):
            sheet.write_row(line, 1, row)
        other = book.add_worksheet("Fine")
        dated = book.add_format({"num_format": "yyyy-mm-dd"})
        other.write_row(0, 0, ["a", "b", "when", "y"])
        for line, row in enumerate([[1e-12, "NA"], [0.1234567890123, 3e-13]], start=1):
            other.write_row(line, 0, [*row, None, line])
            other.write_datetime(line, 2, datetime.datetime(2024, 1, line), dated)
    assert_is_the_table(load_table(tmp_path / "book.xlsx"))
    fine = load_table(tmp_path / "book.xlsx", sheet="fine")
    assert fine.X.rows() == [(1e-12, None), (0.1234567890123, 3e-13)]
    assert fine.left_out == {"when": "dates"} and fine.y.tolist() == [1, 2]
    with pytest.raises(ValueError, match="Did you mean 'Data'"):
        load_table(tmp_path / "book.xlsx", sheet="dta")


def test_parquet(tmp_path):
    pl.DataFrame(ROWS, schema=HEADER, orient="row").write_parquet(tmp_path / "t[1].parquet")
    assert_is_the_table(load_table(tmp_path / "t[1].parquet"))


@pytest.mark.parametrize(
    "content, rows, labels",
    [
        ("1,2,3,a\n4,5.5,6,b\n", [(1, 2, 3), (4, 5.5, 6)], ["a", "b"]),
        ("  1.5  2 0\n -3   4 1\n", [(1.5, 2), (-3, 4)], [0, 1]),
        ("x,s,e\nx,y,p\nb,s,e\n", [("x", "s"), ("x", "y"), ("b", "s")], ["e", "p", "e"]),
        ("1,5;2;a\n3;4,25;b\n", [(1.5, 2), (3, 4.25)], ["a", "b"]),
        ("?,2,a\n3,4,b\n5,6,a\n", [(None, 2), (3, 4), (5, 6)], ["a", "b", "a"]),
    ],
)
def test_no_header(load, content, rows, labels):
    data = load(content, name="table.data")
    assert (data.X.rows(), data.y.tolist()) == (rows, labels)
    assert "no header" in data.describe()[-1]


@pytest.mark.parametrize(
    "header, target", [("400,410,420,class", None), ("0,1,2,3", "3"), ("1,2,3,Sort", "sort")]
)
def test_a_header_of_numbers(load, header, target):
    data = load(f"{header}\n0.5,1,2,0\n1.5,3,1,1\n", target)
    assert data.feature_names == header.split(",")[:3] and len(data.X) == 2


def test_row_names_written_by_r(load):
    data = load('"a" "kind"\n"1" 0.5 "x"\n"2" 0.7 "y"\n"3" 0.1 "x"\n', name="table.txt")
    assert data.X.rows() == [(0.5,), (0.7,), (0.1,)]
    assert data.left_out == {"unnamed_1": "row number"}


@pytest.mark.parametrize(
    "separator, last, value",
    [(",", "0.5", 0.5), (";", "0,5", 0.5), (",", "n/a", None), (",", '"1,234.5"', 1234.5)],
)
def test_a_late_cell_unlike_the_others(load, monkeypatch, separator, last, value):
    monkeypatch.setattr(text, "BLOCK", 512)
    body = "a,class\n" + "7,x\n" * 1000
    data = load((body.replace(",", separator) + f"{last}{separator}é\n").encode("cp1252"))
    assert data.X["a"].to_list() == [7] * 1000 + [value] and data.y[-1] == "é"


def test_a_late_decimal_comma_settles_the_points_above_it(load):
    data = load("a;b;class\n" + "1.234;7;x\n" * 300 + "2.000;0,5;y\n")
    assert data.X.row(0) == (1234, 7) and data.X.row(-1) == (2000, 0.5)


def test_quoted_cells_across_blocks(load, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 50)
    data = load("a,class\n" + '1,"one, ""two""\nthree"\n' * 150 + '2,5" nail\n')
    assert data.y.tolist() == ['one, "two"\nthree'] * 150 + ['5" nail']


def test_decimal_commas_are_not_taken_for_separators(load):
    data = load("a;b;class\n" + "-9048,5;red;x\n436,5;blue;y\n" * 10)
    assert data.X.rows()[:2] == [(-9048.5, "red"), (436.5, "blue")]


def test_two_patients_are_groups_but_a_yes_or_no_is_not(load):
    table = "patient,a,class\n{0},1,x\n{0},2,x\n{1},3,y\n{1},4,y\n"
    assert load(table.format("p1", "p2")).groups.tolist() == [0, 0, 1, 1]
    assert load(table.format("yes", "no")).categories == ["patient"]


def test_dressed_numbers(load):
    data = load('share,price,class\n12.5%,"$1,200.50",a\n7%,($3.00),b\n')
    assert data.X.rows() == [(0.125, 1200.5), (0.07, -3)]


AMBIGUOUS = [
    ('a,class\n5,x\n"1,234",y\n', r"line 3, column 'a': '1,234'.*--decimal", {"decimal": "comma"}),
    ("a,class\n1,Yes\n\n2,yes\n", r"line 4, column 'class'.*line 2.*--case", {"case": "ignore"}),
    ("a,class\n1,x\n2,y\nten,x\n", r"line 4, column 'a': 'ten'.*--missing", {"missing": "ten"}),
    ("1,oops,3,x\n4,5,6,y\n7,8,9,x\n", r"line 1, column 2.*--header", {"header": 1, "target": "x"}),
    ("species,mass,year\na,1,2007\nb,2,2008\n", r"--target.*'species'", {"target": " SPECIES "}),
]


@pytest.mark.parametrize("content, message, option", AMBIGUOUS)
def test_what_is_ambiguous_stops_until_an_option_settles_it(load, content, message, option):
    with pytest.raises(ValueError, match=message):
        load(content)
    assert len(load(content, **option).y) >= 2


def test_the_options_mean_what_they_say(load):
    content = 'a,class\n"1,234",Yes\n-999,yes\n'
    point = load(content, decimal="point", case="keep", missing=["-999"])
    assert (point.X["a"].to_list(), point.y.tolist()) == ([1234, None], ["Yes", "yes"])
    comma = load(content, decimal=",", case="ignore")
    assert (comma.X["a"].to_list(), comma.y.tolist()) == ([1.234, -999], ["Yes", "Yes"])


@pytest.mark.parametrize("above", [3, 500])
@pytest.mark.parametrize(
    "line, message",
    [
        ("1,x", "has 2 cells, but the table has 3"),
        ("1,2,3,x", "has 4 cells, but the table has 3"),
        ("1,inf,x", "column 'b': inf"),
        ('1,2,"x', "not closed"),
        ('1,"2,5",x', "column 'b': '2,5'"),
    ],
)
def test_a_bad_row_is_named_by_its_line(load, above, line, message):
    with pytest.raises(ValueError, match=rf"line {above + 2}\b.*{message}"):
        load("a,b,class\n" + "1,2.5,x\n" * above + line + "\n4,5,y\n")


@pytest.mark.parametrize(
    "content, name, message",
    [
        (b"", "t.csv", "is empty"),
        (b"a,b,class\n", "t.csv", "no rows"),
        (bytes(range(256)), "t.csv", "not text"),
        (b"a,b", "t.xlsx", "cannot be read as a workbook"),
        (b"a,b", "t.parquet", "cannot be read as Parquet"),
        (b"a,b", "t.npy", "damaged"),
        (b"a,class,class\n1,x,x\n", "t.csv", "two columns named 'class'"),
        (b"id,class\n1,x\n2,y\n", "t.csv", "no column to use"),
    ],
)
def test_files_that_hold_no_table(load, content, name, message):
    with pytest.raises(ValueError, match=message):
        load(content, name=name)


def test_near_names_are_suggested(load, tmp_path):
    with pytest.raises(ValueError, match="Did you mean 'weight'"):
        load(written(), "wieght")
    with pytest.raises(FileNotFoundError, match=r"Did you mean 'table\.csv'"):
        load_table(tmp_path / "tabel.csv")


def test_rows_without_a_label_are_counted(load):
    data = load("a,class\n1,0\n2,\n3,1\n4,NA\nTotal,\n")
    assert (data.y.tolist(), data.row_numbers.tolist()) == ([0, 1], [0, 2])
    assert "3 rows with no label" in data.describe()[-1]


@pytest.mark.parametrize("labels", [["007", "7"], ["1", "None"], ["1", "2", "other"]])
def test_labels_that_only_look_like_numbers(load, labels):
    assert load("a,class\n" + "".join(f"0.5,{y}\n" for y in labels)).y.tolist() == labels


def test_a_measured_target_has_gaps_but_no_words(load):
    table = "a,target\n" + "".join(f"1,{i}.5\n" for i in range(30))
    assert load(table + "1,NA\n").y.tolist() == [i + 0.5 for i in range(30)]
    with pytest.raises(ValueError, match="line 32, column 'target': 'high'"):
        load(table + "1,high\n")


def clinic():
    rows = (
        f"{i},{10**17 + i // 4},2024-01-{1 + i % 28:02},seen by nurse {i},{i % 3},{i * i % 17},"
        f"{'ab'[i // 20]}\n"
        for i in range(40)
    )
    return "n,Patient,visit,note,ward,dose,class\n" + "".join(rows)


def test_roles_of_columns(load):
    data = load(clinic())
    assert data.feature_names == ["ward", "dose"]
    reasons = {"n": "row number", "Patient": "identifier", "visit": "dates", "note": "free text"}
    assert data.left_out == reasons
    assert data.groups.tolist() == [i // 4 for i in range(40)]
    assert "10 groups by 'Patient'" in data.describe()[0]


def test_roles_can_be_overridden(load):
    assert load(clinic(), groups="none").groups is None
    by_ward = load(clinic(), groups="ward")
    assert by_ward.groups.tolist()[:4] == [0, 1, 2, 0] and by_ward.feature_names == ["dose"]
    chosen = load(clinic(), features=["n", "dose"])
    assert chosen.feature_names == ["n", "dose"] and chosen.groups is not None
    coded = load(clinic(), categorical="ward", ignore="dose")
    assert coded.categories == coded.feature_names == ["ward"]
    with pytest.raises(ValueError, match="is the target"):
        load(clinic(), features=["class"])


def test_arrays(tmp_path):
    X, y = np.arange(12.0).reshape(4, 3), np.array(["a", "b", "a", "b"])
    np.savez(tmp_path / "d.npz", X=X, y=y, groups=[5, 5, 9, 9])
    data = load_table(tmp_path / "d.npz")
    assert data.X.tolist() == X.tolist() and data.y.tolist() == y.tolist()
    assert data.groups.tolist() == [0, 0, 1, 1]
    X[0, 0] = np.nan
    np.save(tmp_path / "d.npy", X)
    data = load_table(tmp_path / "d.npy")
    assert data.X.rows()[:2] == [(None, 1), (3, 4)] and data.y.tolist() == [2, 5, 8, 11]


def test_arrays_are_never_unpickled(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(tmp_path / "d.npz", X=np.ones((1, 2)), y=np.array([Marker()]))
    with pytest.raises(ValueError, match="never unpickled"):
        load_table(tmp_path / "d.npz")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "limit, value", [("FILE_BYTES", 99), ("COLUMNS", 6), ("CATEGORIES", 2), ("CELLS", 99)]
)
def test_limits(load, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(ValueError, match=f"the limit is {value}"):
        load(clinic(), categorical="ward")


def test_a_sheet_with_a_far_cell_is_refused_before_it_is_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write(1_000_000, 16_000, 1)
    with pytest.raises(ValueError, match="16,001,016,001 cells"):
        load_table(tmp_path / "far.xlsx")


@pytest.mark.parametrize("word", ["°–aü", "“ßØÃØØµ€aÃ", "m² ±1"])
@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
def test_symbols_that_look_like_no_language_keep_their_encoding(load, word, codec):
    assert load(f"{word},class\n1,a\n2,b\n".encode(codec)).feature_names == [word]


@pytest.mark.parametrize("typed", ["well.", "ｗｅｌｌ"])
def test_a_label_typed_another_way_is_not_a_new_class(load, typed):
    content = f"a,class\n1,well\n2,{typed}\n3,sick\n"
    with pytest.raises(ValueError, match=r"line 3, column 'class'.*--case ignore"):
        load(content)
    assert load(content, case="ignore").y.tolist() == ["well", "well", "sick"]


def test_points_among_hundreds_and_semicolons_may_be_thousands(load):
    content = "pay;class\n987;a\n1.234;b\n"
    with pytest.raises(ValueError, match=r"line 3, column 'pay'.*--decimal comma"):
        load(content)
    assert load(content, decimal="comma").X["pay"].to_list() == [987, 1234]
    assert load(content, decimal="point").X["pay"].to_list() == [987, 1.234]


def test_the_index_that_pandas_saves_in_parquet_is_a_row_number(tmp_path):
    index = [3, 900, 41, 7, 250, 66]
    frame = pl.DataFrame({"a": [0.5] * 6, "class": [0, 1] * 3, "__index_level_0__": index})
    frame.write_parquet(tmp_path / "table.parquet")
    data = load_table(tmp_path / "table.parquet")
    assert data.target == "class" and data.left_out == {"__index_level_0__": "row number"}


def test_too_many_cells_are_refused_before_they_are_all_parsed(load, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 100)
    monkeypatch.setattr(text, "BLOCK", 16)
    with pytest.raises(ValueError, match="has 1,000 cells"):
        load("a,class\n" + "1,x\n" * 500)
    monkeypatch.setattr("nearwise.data.parquet.BATCH_CELLS", 2)
    pl.DataFrame({"a": [1] * 500, "class": "x"}).write_parquet(tmp_path / "table.parquet")
    with pytest.raises(ValueError, match="has 1,000 cells"):
        load_table(tmp_path / "table.parquet")


def test_fortran_doubles_are_numbers_and_codes_like_them_are_not(tmp_path):
    (tmp_path / "a.csv").write_text("a,flat,label\n0.15D+01,12D-01,x\n-.25d-02,14D-02,y\n")
    assert load_table(tmp_path / "a.csv", "label").X.rows() == [
        (1.5, "12D-01"),
        (-0.0025, "14D-02"),
    ]
