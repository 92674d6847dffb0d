from playwright.sync_api import expect

from tests.browser.driving import dashboard, headline, settle, visit


def test_a_table_given_on_the_command_line_is_mapped_in_the_form(tab, tmp_path):
    (table := tmp_path / "odd.csv").write_text("date,model,sent,got\n2026-09-06,gpt-5,1000000,100000\n")
    with dashboard(tmp_path / "workspace", table) as address:
        visit(tab, address)
        for label, column in (("Input tokens", "sent"), ("Output tokens", "got")):
            tab.get_by_role("combobox", name=label).click()
            tab.get_by_role("option", name=column, exact=True).click()
            settle(tab)
        tab.get_by_role("button", name="Import 1 file").click()
        expect(headline(tab)).to_contain_text("$2.25")  # 1,000,000 × $1.25 + 100,000 × $10 a million
