"""Time each reader, from a file to the ledger: python -m tests.benchmarks.readers [--large 1000000] [NAME...]

Time should grow in step with the records, and a per-call format should take at most three times as long a megabyte
as raw responses. The tokens read are checked before a time is printed.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from costcore.ledger.ledger import read_ledger
from costcore.readers.files import find_files
from tests.readers.writers import PER_CALL, WRITERS, Use, responses, write

SMALL = 10_000


def uses(count):
    return (
        Use(number, 500 + number % 977, number % 5 * 1024, 40 + number % 89, number % 3 * 64) for number in range(count)
    )


def timed(writer, count):
    """Seconds, and megabytes."""
    with TemporaryDirectory() as folder:
        path = write(Path(folder) / "log", writer, uses(count))
        start = time.perf_counter()
        ledger = read_ledger(find_files([path]), only=())
        seconds = time.perf_counter() - start
        query = f"SELECT sum(fresh_input + cache_read + output + reasoning) FROM {ledger.counted}"
        assert ledger.connection.execute(query).fetchone()[0] == sum(use.total for use in uses(count)), writer.__name__
        return seconds, path.stat().st_size / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=int, default=1_000_000, help="the larger number of records")
    parser.add_argument("names", nargs="*", help="the formats to time; all by default")
    options = parser.parse_args()
    timed(responses, 100)  # imports
    print(
        f"| Format | {SMALL:,} | {options.large:,} | MB | Time a record, large over small | Time a MB, over responses |"
    )
    print("|---|---|---|---|---|---|")
    for writer in WRITERS:
        if writer is responses or not options.names or writer.__name__ in options.names:
            (small, _), (large, size) = timed(writer, SMALL), timed(writer, options.large)
            if writer is responses:
                baseline = large / size
            growth = large / options.large / (small / SMALL)
            ratio = f"{large / size / baseline:.1f}" if writer in PER_CALL else "not per call"
            print(
                f"| {writer.__name__} | {small:.2f} s | {large:.2f} s | {size:.0f} | {growth:.2f} | {ratio} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
