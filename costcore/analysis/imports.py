"""What each source gave the ledger, and what it did not."""

from datetime import UTC, datetime

import pandas as pd

from costcore.calls import Problem
from costcore.ledger.sources import Source, problems_of

SOURCE_HEADINGS = {
    "file": "File",
    "format": "Format",
    "rows": "Rows read",
    "counted": "Kept",
    "merged": "Merged",
    "skipped": "Skipped",
    "problems": "Problems",
    "why": "Why",
}


def source_table(sources: list[Source], stored: dict[int, tuple[int, int]]) -> pd.DataFrame:
    """Newest first. `stored` has each source's rows that count, and those that restate a call counted elsewhere."""
    rows = []
    for source in sorted(sources, key=lambda source: -source.imported):
        reading, (counted, merged) = source.reading, stored.get(source.number, (0, 0))
        reasons = [f"{reason}: {count:,}" for reason, count in reading.skipped.items()]
        reasons += [f"{reading.bad_rows:,} with a problem"] * bool(reading.bad_rows)
        rows.append(
            {
                "number": source.number,
                "file": source.name,
                "format": reading.format or "refused",
                "rows": reading.rows,
                "counted": counted,
                "merged": reading.merged + merged,
                "skipped": sum(reading.skipped.values()) + reading.bad_rows,
                "problems": reading.problem_count,
                "why": reading.refusal or "; ".join(reasons),
                "imported": datetime.fromtimestamp(source.imported // 1_000_000, UTC),
            }
        )
    return pd.DataFrame(rows)


def problem_table(sources: list[Source]) -> pd.DataFrame:
    problems = [(problem.file, problem.line, problem.reason) for problem in problems_of(sources)]
    return pd.DataFrame(problems, columns=list(Problem.__struct_fields__)).astype({"line": "Int64"})
