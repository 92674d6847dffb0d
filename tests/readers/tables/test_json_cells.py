"""A database's export, in which a column holds the usage object or the whole response."""

import csv
import json
from decimal import Decimal

import pandas as pd
import pytest

import costcore
from costcore.readers.parallel import workers
from tests.support import chat

USAGE = chat(cached=500)["usage"]  # 500 × $2 + 500 × $0.20 + 100 × $12 a million
EACH = Decimal("0.0023")
HEADER = ["id", "Created At", "model", "feature", "usage"]


def table(path, cells, header=HEADER, day="2026-09-06 12:00", **dialect):
    rows = [[number, day, "gpt-5.6-terra", "chat", cell] for number, cell in enumerate(cells)]
    with path.open("w", newline="") as file:
        csv.writer(file, **dialect).writerows([["Calls"], header, *rows])
    return path


def summary(path, **options):
    rows = costcore.read(path, **options).by("day", "feature").to_dict("records")
    return [(str(row["day"]), row["feature"], row["calls"], row["cost_usd"]) for row in rows]


@pytest.mark.parametrize(
    ("cell", "dialect"),
    [
        (json.dumps(USAGE), {}),
        (json.dumps(USAGE, indent=2), {"delimiter": ";"}),
        (json.dumps(USAGE), {"delimiter": "\t", "quotechar": None}),
        (repr(USAGE), {}),
        (json.dumps(chat(None, cached=500, choices=[{"text": "half an emoji: \ud83d"}])), {}),
    ],
    ids=["JSON", "indented", "unquoted", "printed by Python", "a response"],
)
def test_a_row_gives_its_call_a_time_a_model_and_tags(tmp_path, cell, dialect):
    assert summary(table(tmp_path / "log", [cell] * 3, **dialect)) == [("2026-09-06", "chat", 3, 3 * EACH)]


def test_parquet_and_workbooks(tmp_path):
    frame = pd.read_csv(table(tmp_path / "log", [json.dumps(USAGE)] * 3), header=1, parse_dates=["Created At"])
    frame.to_parquet(tmp_path / "log.parquet")
    frame.to_excel(tmp_path / "log.xlsx", index=False)
    assert summary(tmp_path / "log.parquet") == summary(tmp_path / "log.xlsx") == [("2026-09-06", "chat", 3, 3 * EACH)]


def test_an_ambiguous_date_is_asked_about(tmp_path):
    log = table(tmp_path / "log", [json.dumps(USAGE)], day="06/09/2026 12:00")
    with pytest.raises(costcore.CostcoreError, match="day_first"):
        costcore.read(log)
    assert summary(log, mapping={"day_first": "yes"}) == [("2026-09-06", "chat", 1, EACH)]


def test_a_cell_that_is_cut_off_is_a_problem_and_an_empty_one_is_not(tmp_path):
    usage = costcore.read(table(tmp_path / "log", ["", json.dumps(USAGE), json.dumps(USAGE)[:30]]))
    assert usage.totals["cost_usd"] == EACH
    assert [(problem.line, problem.reason) for problem in usage.problems] == [(5, "the JSON is cut off")]


def test_workers_share_a_large_one(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "JOB_BYTES", 1000)
    assert summary(table(tmp_path / "log", [json.dumps(USAGE)] * 90)) == [("2026-09-06", "chat", 90, 90 * EACH)]
