"""Any table of usage, and any plain invoice, read through a column mapping."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice

from costcore.calls import NO_CACHE_READ, NO_CACHE_WRITE, NO_REASONING, Call
from costcore.errors import BadRow, UnreadableFile
from costcore.readers.bills import bill_item, model_id
from costcore.readers.cells import Cells, Row
from costcore.readers.mapping import FRESH_INPUT_NAMES, ColumnMapping, column_name, columns_of, rows_of
from costcore.readers.reader import Reading, TableReader
from costcore.readers.tags import SPELLINGS, add_tags, reseller, set_dimension
from costcore.readers.usage import fit_parts, region, service_tier, split_input, split_output
from costcore.readers.values import is_unique_id

HOW_TO_ANSWER = "in the dashboard's form, or with --map"

_ROWS_OF_EVIDENCE = 2000
_LOOKS_LIKE_A_BUCKET = {
    "cache_read": re.compile(r"cach(?!.*(writ|creat|miss)).*tok|tok.*cach(?!.*(writ|creat))|^cached?$|cache_reads?$"),
    "cache_write": re.compile(r"cache_(writ|creat)(?!.*(cost|usd|price))"),
    "reasoning": re.compile(r"(reason|think|thought).*tok|tok.*(reason|think|thought)"),
}


class _Mapped(TableReader):
    def __init__(self, reading: Reading, opening: str, cells: Cells) -> None:
        super().__init__(reading, opening, cells)
        self.mapping = reading.mapping or ColumnMapping()
        self.columns = columns_of(reading.header, self.mapping)
        self._dimensions = [(field, column) for field, column in self.columns.items() if field in SPELLINGS]
        self._tags = [(field[5:], column) for field, column in self.columns.items() if field.startswith("tags.")]
        self._time, self._model, self._amount = (self.columns.get(field) for field in ("time", "model", "amount"))
        # A date and a time of day in two columns are one moment.
        self._clock = "time" if self._time == "date" and "time" in reading.header else None

    @staticmethod
    def claims(columns: frozenset[str]) -> bool:
        return False  # `rows_of` chooses between these readers, once every named format has passed

    def described(self, row: Row) -> Call:
        """A call with all that the row says, less its tokens."""
        cells, call = self.cells, Call()
        if self._time:
            if self._clock and ":" in row[self._clock] and ":" not in row[self._time]:
                row[self._time] = f"{row[self._time]} {row[self._clock]}"
            call.time = cells.time(row, self._time)
        if self._model:
            call.model = model_id(cells.text(row, self._model))
        for field, column in self._dimensions:
            set_dimension(call, field, cells.text(row, column))
        if self._tags:
            add_tags(call, {name: cells.text(row, column) for name, column in self._tags})
        if self._amount:
            call.reported = cells.amount(row, self._amount)
            call.currency = cells.currency(row, self._amount, self.columns.get("currency", ""))
        return call


class Invoice(_Mapped):
    name = "Invoice table"
    how_to_export = "Make a table with `date` and `amount`, and if you have them `model`, `item` and `currency`."

    def read(self, row: Row) -> None:
        call = self.described(row)
        if call.time is None or call.reported is None:
            raise BadRow("the line has no date or no amount")
        item = self.cells.text(row, self.columns.get("item", ""))
        provider = self.cells.text(row, self.columns.get("provider", ""))
        call.kind, call.bill_item, call.provider = "bill", bill_item(item), provider and provider.lower()
        if item and self.columns["item"] != "description":
            add_tags(call, {"line_item": item})
        self.add(call)


class UsageTable(_Mapped):
    name = "Table"
    how_to_export = "Any CSV, TSV, Excel, Parquet or flat JSON file with columns of input and output tokens."

    def __init__(self, reading: Reading, opening: str, cells: Cells) -> None:
        super().__init__(reading, opening, cells)
        columns = self.columns
        self._counts = [columns.get(field, "") for field in ("input", "output", "cache_read", "cache_write")]
        self._reasoning, self._id = columns.get("reasoning", ""), columns.get("id")
        self._includes = lru_cache(maxsize=256)(self._answer)
        bits = {"cache_read": NO_CACHE_READ, "cache_write": NO_CACHE_WRITE, "reasoning": NO_REASONING}
        self._unreported = sum(bit for field, bit in bits.items() if field not in columns)
        self._has_terms = not columns.keys().isdisjoint(("provider", "service_tier", "region", "cache_write_1h"))
        self._are_sums = rows_of(reading.header, self.mapping) == "sums"
        given = self.mapping.columns.get("model", "")
        self._given_model = given if given and column_name(given) not in reading.header else None
        self._has_calls = False
        if self._are_sums:
            reading.grouping = ", ".join(sorted(columns.keys() & {"model", *SPELLINGS})) or "row"
        for field, pattern in _LOOKS_LIKE_A_BUCKET.items():
            unused = (column for column in reading.header if column not in columns.values())
            if field not in columns | self.mapping.columns and (column := next(filter(pattern.search, unused), None)):
                raise UnreadableFile(
                    f"column {column} may hold {field} tokens; say whether it does {HOW_TO_ANSWER} {field}={column} "
                    f"or --map {field}="
                )

    def read(self, row: Row) -> None:
        cells, call = self.cells, self.described(row)
        count, (prompts, outputs, reads, writes) = cells.count, self._counts
        prompt, output = count(row, prompts), count(row, outputs)
        read, write = count(row, reads) if reads else 0, count(row, writes) if writes else 0
        reasoning = count(row, self._reasoning) if self._reasoning else 0
        if self._time and self._model and call.time is None and call.model is None:
            raise BadRow("the row has no time and no model, as a row of totals or of units has")
        if not (prompt or output or read or write or reasoning):
            call.unknown_usage = call.outcome in ("failed", "cancelled") or cells.text(row, prompts) is None
        if (read or write) and self._includes("input_includes_cache", call.model):
            self.warn(split_input(call, prompt, read, write))
        else:
            call.fresh_input, call.cache_read, call.cache_write = prompt, read, write
        if reasoning and self._includes("output_includes_reasoning", call.model):
            self.warn(split_output(call, output, reasoning))
        else:
            call.output, call.reasoning = output, reasoning
        call.model, call.unreported = call.model or self._given_model, self._unreported
        if self._are_sums:
            call.kind, call.requests = "sum", count(row, self.columns.get("requests", "")) or None
        if self._id and (identity := cells.text(row, self._id)) and is_unique_id(identity):
            call.id = identity
        if self._has_terms:
            self._add_terms(call, row)
        if call.model is None:
            self.reading.lacks_model = True
        self._has_calls = True
        self.add(call)

    def finish(self) -> None:
        if self.reading.problems and not self._has_calls and self.reading.problem_count == self.reading.rows:
            line, reason = self.reading.problems[0]
            raise UnreadableFile(f"no row could be read (line {line}: {reason}); check the columns {HOW_TO_ANSWER}")
        if self.reading.lacks_model and not self._model:
            self.warn_of_file(f"no column names the model; give one {HOW_TO_ANSWER} model=NAME")

    def _add_terms(self, call: Call, row: Row) -> None:
        text, column = self.cells.text, self.columns.get
        call.provider = reseller(text(row, column("provider", "")))
        call.service_tier = service_tier(text(row, column("service_tier", "")))
        call.region = region(text(row, column("region", "")))
        if hour := self.cells.count(row, column("cache_write_1h", "")):
            call.write_1h = hour
            self.warn(fit_parts(call))

    def _answer(self, question: str, model: str | None) -> bool:
        answer: bool | None = getattr(self.mapping, question)
        if answer is None:
            answer = self._shown.get((question, None), self._shown.get((question, _family(model))))
        if answer is None:
            whole, part = ("input", "cached") if question == "input_includes_cache" else ("output", "reasoning")
            raise UnreadableFile(
                f"the numbers do not show whether {self.columns[whole]} includes the {part} tokens; say which "
                f"{HOW_TO_ANSWER} {question}=yes or no"
            )
        return answer

    @cached_property
    def _shown(self) -> dict[tuple[str, str | None], bool]:
        """The answers that the column names give (under None), and that each family of models' numbers give."""
        shown: dict[tuple[str, str | None], bool] = {}
        seen = Counter(islice(self._evidence(), _ROWS_OF_EVIDENCE))
        for question, family, _ in list(seen):
            inside, beside, silent = (seen[question, family, sign] for sign in (True, False, None))
            # A stray row must not decide for the rest.
            if beside * 20 < inside or beside * 4 > inside + beside + silent:
                shown[question, family] = beside * 20 < inside
        if self._counts[0].removeprefix("usage_") in FRESH_INPUT_NAMES.split():
            shown["input_includes_cache", None] = False
            if self._reasoning == "reasoning":  # costcore's own five buckets
                shown["output_includes_reasoning", None] = False
        elif "_details_" in self._counts[2]:
            shown["input_includes_cache", None] = True
        if "_details_" in self._reasoning:
            shown["output_includes_reasoning", None] = True
        return shown

    def _evidence(self) -> Iterator[tuple[str, str, bool | None]]:
        """For each row with cached or reasoning tokens, whether it shows them inside their count or beside it."""
        for row in self.cells.rows():
            with suppress(BadRow):
                names = (*self._counts, self._reasoning, self.columns.get("total", ""))
                prompt, output, read, write, reasoning, total = (self.cells.count(row, name) for name in names)
                family, extra = _family(self.cells.text(row, self._model or "")), total - prompt - output
                for question, whole, part, other in (
                    ("input_includes_cache", prompt, read + write, reasoning),
                    ("output_includes_reasoning", output, reasoning, read + write),
                ):
                    if part:
                        is_beside = part > whole or extra in (part, part + other)
                        yield question, family, False if is_beside else True if extra in (0, other) else None


def _family(model: str | None) -> str:
    """One table can mix providers, each counting in its own way."""
    return (model or "").rpartition("/")[2][:3].lower()
