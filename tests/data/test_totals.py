import pytest

from nearwise.cli import main
from nearwise.data import load_table, read_new_rows, text

BODY = "name,a,b\nx,1,2\ny,3,4\nz,5,6.5\n"
ROWS = [(1, 2), (3, 4), (5, 6.5)]


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        (tmp_path / "table.csv").write_text(content)
        return tmp_path / "table.csv"

    return saved


@pytest.mark.parametrize("block", [4, text.BLOCK])
@pytest.mark.parametrize("closing", ["Total,9,12.5\n", "\nGRAND TOTAL:,,12.5\n", "Mean,3,4.17\n"])
def test_a_row_of_totals_is_not_data(saved, monkeypatch, closing, block):
    monkeypatch.setattr(text, "BLOCK", block)
    path = saved(BODY + closing)
    data = load_table(path, labelled=False, ignore="name")
    assert data.X.rows() == ROWS and "sums up the others" in data.notices[0]
    batches = list(read_new_rows(path, data.recipe))
    assert [row for batch in batches for row in batch.X.rows()] == ROWS
    assert batches[-1].notices == data.notices


@pytest.mark.parametrize("block", range(4, 70, 6))
def test_closing_rows_are_found_wherever_a_block_ends(saved, monkeypatch, block):
    monkeypatch.setattr(text, "BLOCK", block)
    path = saved(BODY + "Sum,9,12.5\nAverage,3,4.17\n\nSource: a survey,,\nOf three people,,\n")
    data = load_table(path, labelled=False, ignore="name")
    assert data.X.rows() == ROWS and len(data.notices) == 3


def test_a_total_is_not_a_target_of_a_regression(saved):
    assert load_table(saved(BODY + "Sum,9,12.5\nAverage,3,4.17\n"), "b").y.tolist() == [2, 4, 6.5]


def test_a_company_called_total_is_data(saved):
    data = load_table(saved(BODY + "Total,2,1\n"), labelled=False)
    assert data.X.row(-1) == ("Total", 2, 1) and not data.notices


def test_notes_under_the_table_are_not_data(saved):
    data = load_table(saved(BODY + "Total,9,12.5\n,,\nSource: a survey,,\n"), labelled=False)
    assert data.X.drop("name").rows() == ROWS and "from line 7" in data.notices[0]
    assert len(load_table(saved(BODY + "New York,,\n"), labelled=False).X) == 4


def test_neighbors_names_the_total_and_lists_the_rest(saved, capsys):
    path = str(saved(BODY + "Total,9,12.5\n"))
    main(["neighbors", path, path, "--id", "name", "-k", "1"])
    out, err = capsys.readouterr()
    assert [line.split(",")[0] for line in out.splitlines()] == ["name", "x", "y", "z"]
    assert err.count("Left out line 5 ('Total')") == 2
