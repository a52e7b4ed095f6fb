import json

import pandas as pd
import polars as pl
import pytest
from chat import exchange, frames, user

import msgframe as mf

CHATS = {"a": exchange(question="one; two,\nthree"), "b": exchange("search", "Error: down")}
LISTS = [{"conversation_id": name, "messages": messages} for name, messages in CHATS.items()]
ROWS = [{"conversation_id": name, **message} for name, messages in CHATS.items() for message in messages]


def assert_reads_right(source):
    assert frames(mf.read(source, strict=True), "metadata") == frames(mf.from_messages(CHATS), "metadata")


@pytest.mark.parametrize("rows", [LISTS, ROWS], ids=["lists", "rows"])
@pytest.mark.parametrize(
    "make", [pl.DataFrame, pl.LazyFrame, pd.DataFrame, lambda rows: pl.DataFrame(rows).to_arrow()]
)
def test_tables_in_memory(rows, make):
    assert_reads_right(make(rows))


@pytest.mark.parametrize("rows", [LISTS, ROWS], ids=["lists", "rows"])
def test_parquet_and_the_csv_that_pandas_writes(tmp_path, rows):
    pl.DataFrame(rows).write_parquet(tmp_path / "table.bin")
    assert_reads_right(tmp_path / "table.bin")
    pd.DataFrame(rows).to_csv(tmp_path / "table.csv")
    assert_reads_right(tmp_path / "table.csv")


@pytest.mark.parametrize("separator", ",;\t|")
def test_csv_as_spreadsheets_save_it(tmp_path, separator):
    table = pd.DataFrame(
        [row | {"tool_calls": json.dumps(row["tool_calls"])} if "tool_calls" in row else row for row in ROWS]
    )
    text = table.rename(columns=lambda name: name.replace("_", " ").title()).to_csv(
        sep=separator, index=False
    )
    (tmp_path / "table.csv").write_text(f"Chats, March\n\n{text}{separator * 4}\n", encoding="utf-8-sig")
    assert_reads_right(tmp_path / "table.csv")


def test_rows_are_put_in_message_order():
    rows = [row | {"message_index": index} for index, row in enumerate(ROWS)]
    assert_reads_right(pl.DataFrame(rows[3::-1] + rows[4:]))


def test_a_row_with_too_many_cells_is_listed(tmp_path):
    (tmp_path / "table.csv").write_text("role,content\nuser,one, two\nuser,three\n")
    logs = mf.read(tmp_path)
    assert (logs.problems["line"].to_list(), logs.messages["content"].to_list()) == ([2], ["three"])


def test_pandas_cells_may_mix_text_and_blocks():
    table = pd.DataFrame({"chat": [[user("a"), user([{"type": "text", "text": "b"}])]], "reward": [0.5]})
    logs = mf.read(table).where(reward=0.5)
    assert logs.messages["content"].to_list() == ["a", "b"]


def test_csv_with_spaces_day_numbers_and_odd_counts(tmp_path):
    rows = [
        "Role, Content, Input Tokens, Created At",
        "assistant, a, 12, 45658.5",
        "  ",
        'assistant, b, "1,234", ',
    ]
    (tmp_path / "table.csv").write_text("\n".join(rows))
    logs = mf.read(tmp_path)
    assert logs.messages.select("content", "input_tokens").rows() == [("a", 12), ("b", None)]
    assert logs.messages["created_at"][0].isoformat() == "2025-01-01T12:00:00+00:00"
    assert logs.problems.select("line", "kind").rows() == [(4, "bad_number")]
