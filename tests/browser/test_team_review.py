"""An invented team, from shared files to a pack over two months. Every expected amount is worked by hand.

A month of the team, at $3 a million tokens for Claude Code and $2 for the API:

Ada (Search)  Claude Code on a $20 seat: a $0.30 call a day. Her API user runs the feature search: $0.40 a day.
Bob (Search)  Claude Code with no seat: ten calls, $3.
Cy  (Web)     Cursor on a $40 seat: $15 included, and $7 on demand.
Dee (Web)     A $20 seat of Claude Code. She shares her file, and has no calls after July.
Eve (Web)     Sends nothing.

In August search makes one request a day, and tries it twice. In September it makes two, and tries each once.
"""

from datetime import date

from playwright.sync_api import expect

from costcore.days import start_of_day
from tests.analysis.review.traffic import AUGUST, SEPTEMBER
from tests.browser.driving import headline, visit
from tests.browser.review_page import open_tab, type_in_cell
from tests.support import chat, run, write_lines

ROSTER = """people:
  Ada: {team: Search, ids: [ada@example.org, u-17]}
  Bob: {team: Search}
  Cy: {team: Web, ids: [cy@example.org]}
  Dee: {team: Web}
  Eve: {team: Web}"""
PLANS = "plans: [{name: Pro, tool: Claude Code, monthly_usd: 20, people: [Ada, Dee], from: 2026-08-01}]"
CURSOR = "Date,User,Kind,Model,Max Mode,Input (w/ Cache Write),Input (w/o Cache Write),Cache Read,Output Tokens,"
CURSOR += "Total Tokens,Cost"


def share(user, days, home, folder):
    lines = []
    for day in days:
        usage = {"input_tokens": 100_000, "output_tokens": 0}
        message = {"id": f"msg_01{user[:3]}{day:%Y%m%d}abcdefghij", "model": "claude-sonnet-4-6", "usage": usage}
        lines.append(
            {"type": "assistant", "sessionId": f"{user[:3]}-{day}", "timestamp": f"{day}T12:00:00Z", "message": message}
        )
    result = run("share", write_lines(home / f"{user}.jsonl", lines), "--user", user, "--out", folder)
    assert result.exit_code == 0, result.stderr


def gather(month, attempts, home, folder):
    share("ada@example.org", month.days, home, folder)
    share("bob", month.days[:10], home, folder)
    share("dee", [date(2026, 7, 31)], home, folder)
    charges = [(5, "Included", 15), (6, "On-Demand", 7)]
    rows = [
        f"{month.days[day]}T09:00:00.000Z,cy@example.org,{kind},auto,No,0,900,0,100,1000,{usd}"
        for day, kind, usd in charges
    ]
    (folder / f"cursor-{month.key}.csv").write_text("\n".join([CURSOR, *rows]))
    calls = [
        chat(f"{day}-{place}", 100_000, 0, created=start_of_day(day) // 10**6 + 60 * place, attempt=attempt)
        | {"feature": "search", "user": "u-17"}
        for day in month.days
        for place, attempt in enumerate(attempts)
    ]
    write_lines(folder / f"api-{month.key}.jsonl", calls)


def rows_under(pack, heading):
    table = pack.locator(f"xpath=//*[self::h2 or self::h3][.='{heading}']/following::table[1]")
    return [row.split("\t") for row in table.locator("tr").all_inner_texts()[1:]]


def test_from_shared_files_to_a_pack(served, tab, tmp_path):
    workspace, address = served
    (folder := tmp_path / "shared").mkdir()
    gather(AUGUST, (1, 2), tmp_path, folder)
    for name, text in (("teams", ROSTER), ("plans", PLANS)):
        workspace.write(workspace.folder / f"{name}.yaml", text.encode())
    run("report", folder, "--workspace", workspace.folder)
    visit(tab, f"{address}/review?review_tab=Plans+and+bills")
    type_in_cell(tab, "plans", 0.36, "$40")  # the row that Cursor's export suggests
    tab.get_by_role("button", name="Save plans").click()
    expect(headline(tab)).to_contain_text("You paid $102.40")  # 20 + 20 + 40 in fees, and 3 + 7 + 31 × 0.40

    visit(tab, f"{address}/what_if?from=2026-08-01&to=2026-08-31")
    finding = tab.get_by_test_id("stVerticalBlock").filter(has_text="retries").filter(has_text="Commit to this").last
    finding.get_by_role("button", name="Commit to this").click()
    tab.get_by_role("textbox", name="Owner").fill("Search")
    tab.get_by_role("textbox", name="Expected saving").fill("6")
    tab.get_by_role("button", name="Commit", exact=True).click()
    expect(tab.get_by_text("Committed on 31 Aug 2026")).to_be_visible()

    gather(SEPTEMBER, (1, 1), tmp_path, folder)
    run("report", folder, "--workspace", workspace.folder)
    visit(tab, f"{address}/review?period=2026-09")
    # 30 × 0.30 + 3 + 22 + 30 × 0.40, and the same with 31 days
    expect(headline(tab)).to_contain_text("to $46.00 in September 2026, from $46.70")
    open_tab(tab, "Notes and pack")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Review pack").click()
    assert download.value.suggested_filename == "cost-review-2026-09.html"
    download.value.save_as(tmp_path / "pack.html")

    tab.goto((tmp_path / "pack.html").as_uri())
    assert {answer.split("\n")[-1] for answer in tab.locator(".answers div").all_inner_texts()} >= {
        "1 commitment promised $6.00 for these days, and about $12.00 was saved.",  # 60 requests at 0.40, less 12
        "You paid $102.00: $80.00 in plan fees, and $22.00 for usage that no plan covers.",  # 3 + 7 + 12
        "4 of 5 reported; 1 is missing, so the totals may be too low.",
    }
    assert [row[:2] for row in rows_under(tab, "Cash by team")] == [
        ["Web", "$67.00"],  # 40 + 7 + 20
        ["Search", "$35.00"],  # 20 + 12 + 3
        ["(unassigned)", "$0.00"],
    ]
    assert {row[0]: row[-1] for row in rows_under(tab, "Seats, the least used first")}["Dee"] == "Idle"
