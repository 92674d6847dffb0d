import csv
import io
from datetime import date
from zipfile import ZipFile

import pytest

from costcore.analysis.review.periods import Period, compare
from costcore.analysis.review.review import Review
from costcore.analysis.review.settings import Action, Notes, Settings
from costcore.export.review.markdown import markdown_review
from costcore.export.review.pack import csv_archive, html_pack
from costcore.export.review.sections import document_of
from costcore.load import Request, open_costs
from tests.analysis.review.traffic import HOSTILE, SEPTEMBER, hostile_log
from tests.support import shared


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    costs = open_costs(Request((hostile_log(tmp_path_factory.mktemp("log") / "usage.jsonl"),)))
    notes = Notes(text="\n".join(HOSTILE), actions=[Action(what=name, owner=name) for name in HOSTILE])
    return Review(costs, compare(costs, SEPTEMBER), Settings(notes={"2026-09": notes}))


def test_no_name_becomes_a_formula(hostile):
    with ZipFile(io.BytesIO(csv_archive(hostile))) as archive:
        texts = [archive.read(name).decode("utf-8-sig") for name in archive.namelist()]
    cells = {cell for text in texts for row in csv.reader(io.StringIO(text)) for cell in row}
    assert cells >= {"'=1+1", "$x$", "![](x)"}
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_no_name_becomes_markdown(hostile):
    summary = markdown_review(hostile)
    assert all(text in summary for text in (r"- \<script\>alert(1)\</script\>", r"- \$x\$", r"- !\[\](x)", r"- \=1+1"))
    assert not any(name in summary for name in ("<script>", "$x$", "![](x)", "><img"))


def test_no_name_becomes_html(hostile):
    pack = html_pack(hostile)
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in pack
    assert "{{7*7}}" in pack
    assert not any(name in pack for name in HOSTILE[:2])


def test_the_demo_has_a_story_for_every_section(workspace, copy_demo):
    copy_demo(workspace)
    costs = open_costs(Request(workspace=workspace.folder))
    comparison = compare(costs, Period.month_of(date(2026, 12, 1)), through=date(2026, 12, 22))
    review = Review(costs, comparison, workspace.settings("review", Settings))
    assert review.driver.path == {"feature": "support chat", "stage": "answer"}
    assert review.driver.sentence.endswith("after prompt version 14.")
    assert {standing.status for standing in review.budgets} == {"over", "at risk", "within"}
    assert {alert.feature: alert.extent for alert in review.alerts} == {
        "support chat": "all",
        "ticket triage": "outliers",
    }
    assert [trial.verdict for trial in review.trials] == ["ship", "stop"]
    assert (len(review.waste.kinds), review.outcomes.unlocks) == (5, "")
    assert [cause["cause"] for cause in review.reconciliations[0].causes] == ["steady_ratio", "no_log"]
    assert [each.status for each in review.follow_ups] == ["Kept", "No clear saving"]
    pack = html_pack(review)
    sections = ("Promised and realised", "Why usage changed", "Cash and plans", "Findings", "Budgets", "Outcomes")
    sections += ("Alerts", "Chargeback", "Who reported", "The Anthropic bill")
    assert [title for title in sections if f"<h2>{title}</h2>" not in pack] == []
    facts = ("Invented demo data", "Cap the size of ticket attachments", "in-house-reranker", "price books", "Ship arm")
    assert [fact for fact in facts if fact not in pack] == []


def test_the_pack_of_a_real_cursor_team_has_only_what_its_data_supports():
    costs = open_costs(Request((shared("samples/cursor/team-2025-03-to-2026-05.csv"),)))
    document = document_of(Review(costs, compare(costs, Period.month_of(date(2026, 5, 1))), Settings()))
    titles = ["The last twelve months", "Why usage changed", "Usage by model", "Cash and plans", "Alerts", "Prices"]
    assert [section.title for section in document.sections] == titles
    assert document.summary.attention[0].startswith("Usage keeps growing")
    assert "demo-user" not in str(document.summary) and ".csv" not in str(document.summary)
