import pytest

from credibly.cli import app


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("dose in.csv --by plate", "no column 'plate' (--by)"),
        ("dose in.csv --by compound --dose conc", "no column 'conc' (--dose)"),
        ("dose in.csv --by compound --link nope", "nope"),
        ("mean in.csv --by compound", "more than one column of numbers"),
        ("compare in.csv in.csv --by compound", "one file"),
        ("dose in.csv --scheduler tcp://127.0.0.1:0", "Add --by"),
    ],
)
def test_a_mistake_about_the_whole_file_is_one_error(
    words, complaint, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{name},{dose},10,{dose}\n" for name in "ab" for dose in (1, 2, 4, 8))
    (tmp_path / "in.csv").write_text(f"compound,dose,n,dead\n{rows}")
    monkeypatch.setattr("sys.argv", ["credibly", *words.split()])
    with pytest.raises(SystemExit) as stop:
        app.main()
    out, said = capsys.readouterr()
    assert (stop.value.code, out, len(said.splitlines())) == (2, "", 1)
    assert complaint in said
