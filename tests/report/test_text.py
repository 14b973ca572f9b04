from kbench.report.text import table

ROWS = [["畳み込み", "1.5", "a|b"], ["e\u0301", "10.25", None]]


def test_columns_line_up_in_a_terminal_whatever_the_script():
    assert table(["layer", "ms", "why"], ROWS).splitlines() == [
        "layer        ms  why",
        "--------  -----  -----",
        "畳み込み    1.5  a|b",
        "e\u0301         10.25",
    ]


def test_markdown_sets_figures_to_the_right():
    assert table(["layer", "ms", "why"], ROWS[:1], markdown=True).splitlines() == [
        "| layer    |   ms | why   |",
        "|:---------|-----:|:------|",
        "| 畳み込み |  1.5 | a\\|b  |",
    ]


def test_a_table_without_rows_keeps_its_heading():
    assert table(["a", "b"], []) == "a    b\n---  ---"
