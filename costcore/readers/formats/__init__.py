"""The formats, in the order they are asked to claim a file: the most particular first."""

from costcore.readers.formats.anthropic_exports import (
    AnthropicCostPages,
    AnthropicCosts,
    AnthropicUsageExport,
    AnthropicUsagePages,
)
from costcore.readers.formats.batches import BatchResults
from costcore.readers.formats.bedrock import Bedrock, Converse
from costcore.readers.formats.claude_code import ClaudeCode
from costcore.readers.formats.codex import Codex
from costcore.readers.formats.cursor import Cursor
from costcore.readers.formats.events import Events, ResponsesAndEvents
from costcore.readers.formats.gemini_cli import GeminiCli
from costcore.readers.formats.langfuse import Langfuse, LangfuseTable
from costcore.readers.formats.litellm import LiteLLM, LiteLLMTable
from costcore.readers.formats.openai_exports import OpenAICostPages, OpenAICosts, OpenAIUsage, OpenAIUsagePages
from costcore.readers.formats.openrouter import OpenRouter
from costcore.readers.formats.otel import OpenTelemetry
from costcore.readers.formats.streams import Streams
from costcore.readers.reader import JsonReader
from costcore.readers.table_reader import TableReader

JSON_FORMATS: tuple[type[JsonReader], ...] = (
    ClaudeCode,
    Codex,
    GeminiCli,
    OpenAIUsagePages,
    OpenAICostPages,
    AnthropicUsagePages,
    AnthropicCostPages,
    BatchResults,
    Bedrock,
    Converse,
    LiteLLM,
    Langfuse,
    Streams,
    Events,
    ResponsesAndEvents,
    OpenTelemetry,
)
TABLE_FORMATS: tuple[type[TableReader], ...] = (
    Cursor,
    OpenAICosts,
    OpenAIUsage,
    AnthropicUsageExport,
    AnthropicCosts,
    OpenRouter,
    LiteLLMTable,
    LangfuseTable,
)
