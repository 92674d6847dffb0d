"""The formats, in the order they are asked to claim a file: the most particular first."""

from costcore.readers.formats.claude_code import ClaudeCode
from costcore.readers.formats.cursor import Cursor
from costcore.readers.formats.responses import Responses
from costcore.readers.reader import JsonReader, TableReader

JSON_FORMATS: tuple[type[JsonReader], ...] = (ClaudeCode, Responses)
TABLE_FORMATS: tuple[type[TableReader], ...] = (Cursor,)
