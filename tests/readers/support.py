"""Read content without a ledger, to look at its calls."""

import json

from costcore.readers.call_columns import as_calls
from costcore.readers.detect import read_document
from costcore.readers.reader import Reading
from costcore.readers.sources.files import documents, upload
from costcore.readers.tables.mapping import parse_mapping


def read(content, *pairs):
    """The calls that count and the reading, from text, bytes, or a list of records."""
    if isinstance(content, list):
        content = "".join(json.dumps(record) + "\n" for record in content)
    reading, calls = Reading("log"), []
    for document in documents(upload("log", content.encode() if isinstance(content, str) else content)):
        batches = read_document(document, reading, [parse_mapping(pairs)] if pairs else [])
        calls += [call for _, batch in batches for call in as_calls(batch) if call.kind != "uncharged"]
    return calls, reading


def buckets(call):
    return call.fresh_input, call.cache_read, call.cache_write, call.output, call.reasoning


def reasons(reading):
    return " ".join(reason for _, reason in reading.problems)
