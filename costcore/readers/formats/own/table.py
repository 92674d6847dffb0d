"""Any table of usage, and any plain invoice, read through a column mapping."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import Any

import msgspec

from costcore.calls import BUCKETS, UNREPORTED_BITS, Call
from costcore.readers.call_columns import CallColumns
from costcore.readers.fields.bill_wording import bill_item, model_id
from costcore.readers.fields.tags import SPELLINGS, add_tags, converted, reseller
from costcore.readers.fields.usage import fit_parts, region, service_tier, split_input, split_output
from costcore.readers.tables.cells import CURRENCY, OpenQuestion, Row, is_blank
from costcore.readers.tables.column_blocks import Columns
from costcore.readers.tables.column_guesses import ColumnGuesses
from costcore.readers.tables.inclusion import CACHE, LIFETIMES, REASONING, Inclusion
from costcore.readers.tables.mapping import HOW_TO_ANSWER, ColumnMapping, column_name, columns_of, rows_of
from costcore.readers.tables.reader_kinds import ColumnReader
from costcore.readers.tables.usual_names import COUNT_ROLES, meaning_of_column

_LONGEST_ROW_NUMBER = 9
_LONGEST_TIME = 80
_LABELS: dict[str, Callable[[str | None], Any]] = {
    **dict.fromkeys(SPELLINGS, lambda text: text),
    **{field: partial(converted, field) for field in ("outcome", "attempt", "latency_ms")},
    "model": model_id,
    "service_tier": service_tier,
    "region": region,
}
_FEES = ("web_searches", "file_searches", "maps_searches")
_MEDIA = ("audio_input", "audio_read", "audio_output", "image_input", "image_read", "image_output")
_PARTS = {"cache_write_1h": "write_1h", "cache_write_12h": "write_12h", **{name: name for name in _MEDIA}}
_LOOKS_LIKE_A_BUCKET = {
    "cache_read": re.compile(r"cach(?!.*(writ|creat|miss)).*tok|tok.*cach(?!.*(writ|creat))|^cached?$|cache_reads?$"),
    "cache_write": re.compile(r"cache_(writ|creat)(?!.*(cost|usd|price))"),
    "reasoning": re.compile(r"(reason|think|thought).*tok|tok.*(reason|think|thought)"),
}


class _Mapped(ColumnReader):
    @staticmethod
    def claims(columns: frozenset[str]) -> bool:
        return False  # `rows_of` chooses between these readers, once every named format has passed

    def look_at(self, header: Sequence[str], mapping: ColumnMapping) -> None:
        self.columns, self.values = columns_of(header, mapping), mapping.values(header)
        # Each tag has its column, or "" where it has only a value.
        tags = dict.fromkeys(self.values, "") | self.columns
        self._tags = {field[5:]: column for field, column in tags.items() if field.startswith("tags.")}
        self._spare_time = self._tags.pop("timestamp", None)
        # A date and a time of day in two columns are one moment.
        self._clock = "time" if self.columns.get("time") == "date" and "time" in header else None
        self._query_values([column for column in header if column not in self.columns.values()])

    def described(self, columns: Columns) -> CallColumns:
        """All that the rows say, less their tokens and their amount."""
        calls: CallColumns = {"time": self._times(columns)}
        for field, meaning in _LABELS.items():
            calls |= self.labels(columns, field, meaning)
        if self._tags:
            tagged = columns.each(self._tagged, *self._tags.values(), instead={})
            for field in set().union(*tagged):
                said = calls.get(field) or [None] * columns.size
                calls[field] = [tags.get(field, own) for own, tags in zip(said, tagged, strict=True)]
        return calls

    def labels(self, columns: Columns, field: str, meaning: Callable[[str | None], Any]) -> CallColumns:
        """The field from its column, with the user's value where a row has none; nothing if it has neither."""
        column, value = self.columns.get(field, ""), self.values.get(field)
        return {field: columns.labels(column, lambda text: meaning(text or value))} if column or value else {}

    def amounts(self, columns: Columns, optional: bool) -> CallColumns:
        amount, currency = self.columns["amount"], self.columns.get("currency", "")
        names = (currency, amount) if CURRENCY.search(" ".join(columns[amount])) else (currency,)
        return {
            "reported": columns.amounts(amount, optional),
            "currency": columns.each(lambda row: self.cells.currency(row, amount, currency), *names),
        }

    def _times(self, columns: Columns) -> Sequence[int | None]:
        time, spare = self.columns.get("time", ""), self._spare_time
        if self._clock:
            pairs = zip(columns[time], columns[self._clock], strict=True)
            columns.raw[time] = [f"{day} {at}" if ":" in at and ":" not in day else day for day, at in pairs]
        times = columns.times(time)
        if not spare or all(times):
            return times
        tags = zip(times, columns[spare], strict=True)
        columns.raw[spare] = ["" if at or len(tag) > _LONGEST_TIME else tag for at, tag in tags]
        return [at or other for at, other in zip(times, columns.times(spare), strict=True)]

    def _tagged(self, row: Row) -> dict[str, Any]:
        """The fields that a row's tags set: `tags`, and the dimensions that they name."""
        call = Call()
        tags = self._tags.items()
        add_tags(call, {tag: self.cells.text(row, column) or self.values.get(f"tags.{tag}") for tag, column in tags})
        return dict(msgspec.to_builtins(call))

    def _query_values(self, unused: Sequence[str]) -> None:
        """A value that is nearly the name of a column is more likely a slip of the keys."""
        for field, value in self.values.items():
            from difflib import get_close_matches

            for column in get_close_matches(column_name(value), unused, 1, cutoff=0.8):
                self.warn_of_file(
                    f"no column is called {value}, so it is the {field} of the rows; did you mean {column}"
                )


class Invoice(_Mapped):
    name = "Invoice table"
    how_to_export = "Make a table with `date` and `amount`, and if you have them `model`, `item` and `currency`."

    def look_at(self, header: Sequence[str], mapping: ColumnMapping) -> None:
        super().look_at(header, mapping)
        self._item = self.columns.get("item", "")
        if self._item not in ("", "description"):
            self._tags["line_item"] = self._item

    def read(self, columns: Columns) -> CallColumns:
        calls = self.described(columns) | self.amounts(columns, optional=False)
        lacking = (None in pair for pair in zip(calls["time"], calls["reported"], strict=True))
        columns.give_up(lacking, "the line has no date or no amount")
        calls |= self.labels(columns, "provider", lambda name: name and name.lower())
        return calls | {"kind": ["bill"] * columns.size, "bill_item": columns.labels(self._item, bill_item)}


class UsageTable(_Mapped):
    name = "Table"
    how_to_export = "Any CSV, TSV, Excel, Parquet or flat JSON file with columns of input and output tokens."

    def look_at(self, header: Sequence[str], mapping: ColumnMapping) -> None:
        super().look_at(header, mapping)
        guesses, columns = ColumnGuesses(self.cells.rows()), self.columns
        for field in COUNT_ROLES.keys() - {"input", "output", *mapping.columns}:
            if guesses.is_text(columns.get(field, "")):  # such as a `reasoning` that holds the model's words
                del columns[field]
        self._inclusion = Inclusion(columns, mapping, self.cells)
        has_writes = not columns.keys().isdisjoint(("cache_write", *LIFETIMES))
        reported = {*columns, "cache_write"} if has_writes else columns.keys()
        self._unreported = sum(bit for field, bit in UNREPORTED_BITS.items() if field not in reported)
        self._are_sums = rows_of(header, mapping) == "sums"
        if self._are_sums:
            self.reading.grouping = ", ".join(sorted(columns.keys() & {"model", *SPELLINGS})) or "row"
        used = {*columns.values(), *map(column_name, mapping.ignore)}
        unused = [column for column in header if column not in used]
        self._unknown_counts = [name for name in unused if guesses.may_be_a_count(name) and not self._restates(name)]
        for field, pattern in _LOOKS_LIKE_A_BUCKET.items():
            column = next(filter(pattern.search, self._unknown_counts), None)
            if column and field not in reported and field not in mapping.columns:
                cause = f"column {column} may hold {field} tokens"
                raise OpenQuestion(cause, "what it holds", f"{field}={column} or --map ignore={column}")
        if "time" not in columns and "time" not in mapping.columns:
            self._doubt_dates(list(filter(guesses.is_date, unused)))

    def read(self, columns: Columns) -> CallColumns:
        named = self.columns
        calls = self.described(columns) | self.labels(columns, "provider", reseller) | self._counts(columns)
        if "id" in named:
            calls["id"] = _without_row_numbers(columns.texts(named["id"]))
        if "amount" in named:
            calls |= self.amounts(columns, optional=True)
        if "speed" in named:
            pairs = zip(columns.texts(named["speed"]), calls.get("service_tier") or [None] * columns.size, strict=True)
            calls["service_tier"] = ["fast" if speed == "fast" else tier for speed, tier in pairs]
        if self._are_sums:
            calls["kind"] = ["sum"] * columns.size
            calls["requests"] = [count or None for count in columns.counts(named.get("requests", ""), optional=True)]
        if self._unreported:
            calls["unreported"] = [self._unreported] * columns.size
        if 0 in calls["fresh_input"]:
            calls["unknown_usage"] = self._unknown_usage(columns, calls)
        models = self._models(columns, calls)
        as_logged = calls["fresh_input"], calls["output"]
        self._separate(columns, calls, models)
        self._add_parts(columns, calls)
        if "total" in named:
            calls |= self._stated_totals(columns, calls, as_logged)
        if self._unknown_counts:
            calls |= self._not_understood(columns)
        return calls

    def finish(self) -> None:
        reading = self.reading
        if reading.bad_rows and reading.bad_rows == reading.rows:
            line, reason = min(problem for problem in reading.problems if problem[0] is not None)
            raise OpenQuestion(f"no row could be read (line {line}: {reason})", "what the columns hold", "FIELD=COLUMN")
        if reading.lacks_model and "model" not in self.columns:
            self.warn_of_file(f"no column names the model; give one {HOW_TO_ANSWER} model=NAME")

    def _restates(self, column: str) -> bool:
        """Whether the column is another name for a count that is read, such as `input_tokens` beside `fresh_input`."""
        meaning = meaning_of_column(column)
        fields = [field for field, roles in COUNT_ROLES.items() if meaning and meaning.role in roles]
        return any(field in self.columns for field in fields)

    def _doubt_dates(self, dates: Sequence[str]) -> None:
        if dates:
            self.reading.doubts += dates
            self.warn_of_file(
                f"the rows have no date, but column {dates[0]} looks like one; choose it {HOW_TO_ANSWER} "
                f"time={dates[0]}. If it is not the date, write --map time="
            )

    def _not_understood(self, columns: Columns) -> CallColumns:
        counts = columns.not_understood(self._unknown_counts)
        seen = {name for row in counts if row for name in row} - set(self.reading.doubts)
        for name in sorted(seen):
            self.reading.doubts.append(name)
            self.warn_of_file(
                f"column {name} holds counts that are not priced; if they are tokens, map them {HOW_TO_ANSWER} "
                f"cache_read={name} or the like. If they are not, write --map ignore={name}"
            )
        return {"not_understood": counts} if any(counts) else {}

    def _counts(self, columns: Columns) -> CallColumns:
        """The buckets and the tool uses, as the table has them."""
        named = self.columns
        calls: CallColumns = {"fresh_input": columns.counts(named["input"])}
        calls["output"] = columns.counts(named.get("output", ""))
        for field in ("cache_read", "cache_write", "reasoning", *_FEES):
            if field in named:
                calls[field] = columns.counts(named[field], optional=True)
        for field, part in _PARTS.items():
            if field in named:
                calls[part] = columns.counts(named[field], optional=True)
        if any(field in named for field in LIFETIMES):
            lifetimes: list[Sequence[int]] = [columns.counts(named.get("cache_write_5m", ""), optional=True)]
            lifetimes += [calls[part] for part in ("write_1h", "write_12h") if part in calls]
            wholes = calls.get("cache_write") or [0] * columns.size
            calls["cache_write"] = [whole or parts for whole, parts in zip(wholes, _sums(lifetimes), strict=True)]
        if "cache_write" in calls:
            calls.setdefault("cache_read", [0] * columns.size)
        return calls

    def _models(self, columns: Columns, calls: CallColumns) -> Sequence[str | None]:
        models = calls.get("model") or [None] * columns.size
        if "time" in self.columns and "model" in self.columns and None in calls["time"]:
            pairs = zip(calls["time"], columns.texts(self.columns["model"]), strict=True)
            reason = "the row has no time and no model, as a row of totals or of units has"
            columns.give_up((pair == (None, None) for pair in pairs), reason)
        if None in models:
            self.reading.lacks_model |= any(not model and at not in columns.faults for at, model in enumerate(models))
        return models

    def _unknown_usage(self, columns: Columns, calls: CallColumns) -> list[bool]:
        """No tokens at all is unknown usage, where the call failed or its input is left blank."""
        tokens = _sums([calls[bucket] for bucket in BUCKETS if bucket in calls])
        outcomes = calls.get("outcome") or [None] * columns.size
        return [
            not count and (is_blank(cell) or outcome in ("failed", "cancelled"))
            for count, outcome, cell in zip(tokens, outcomes, columns[self.columns["input"]], strict=True)
        ]

    def _separate(self, columns: Columns, calls: CallColumns, models: Sequence[str | None]) -> None:
        """Make the buckets disjoint, in the rows of the models whose counts overlap."""
        for question, whole, inner, split in (
            (CACHE, "fresh_input", ("cache_read", "cache_write"), split_input),
            (REASONING, "output", ("reasoning",), split_output),
        ):
            if parts := [part for part in inner if part in calls]:
                inside = list(_sums([calls[part] for part in parts]))
                for place in columns.faults:
                    inside[place] = 0
                including = {
                    model for model in set(compress(models, inside)) if self._inclusion.answer(question, model)
                }
                if including:
                    columns.take_out(calls, whole, parts, split, map(including.__contains__, models))

    def _add_parts(self, columns: Columns, calls: CallColumns) -> None:
        """Add what Gemini's tools fetched, and keep long writes, audio and images inside their buckets."""
        if "tool_input" in self.columns:
            fetched = columns.counts(self.columns["tool_input"], optional=True)
            for fee in calls.keys() & {"web_searches", "maps_searches"}:  # what a search fetches is in its fee
                fetched = [0 if searches else tokens for tokens, searches in zip(fetched, calls[fee], strict=True)]
            calls["fresh_input"] = _sums([calls["fresh_input"], fetched])
        if parts := [part for part in _PARTS.values() if part in calls]:
            fields = [*parts, *(bucket for bucket in BUCKETS if bucket in calls)]
            columns.mend(calls, fields, _sums([calls[part] for part in parts]), _fit_parts)

    def _stated_totals(self, columns: Columns, calls: CallColumns, as_logged: Sequence[Sequence[int]]) -> CallColumns:
        """The totals that are neither the sum of the buckets nor that of the input and output columns."""
        totals = columns.counts(self.columns["total"], optional=True)
        plain = _sums(as_logged)
        if totals == plain:
            return {}
        rows = zip(totals, plain, _sums([calls[bucket] for bucket in BUCKETS if bucket in calls]), strict=True)
        return {"stated_tokens": [None if total in (0, both, ours) else total for total, both, ours in rows]}


def _sums(columns: Sequence[Sequence[int]]) -> Sequence[int]:
    return columns[0] if len(columns) == 1 else list(map(sum, zip(*columns, strict=True)))


def _fit_parts(call: Call, _: int) -> str | None:
    """A count of audio or image input includes those that were read from the cache."""
    call.audio_input = max(call.audio_input - call.audio_read, 0)
    call.image_input = max(call.image_input - call.image_read, 0)
    return fit_parts(call)


def _without_row_numbers(ids: Sequence[str | None]) -> list[str | None]:
    return [None if text and len(text) <= _LONGEST_ROW_NUMBER and text.isdecimal() else text for text in ids]
