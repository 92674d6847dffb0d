"""The causes of a cache miss, in the user's words, and the providers' own names for them."""

from typing import NamedTuple


class Cause(NamedTuple):
    title: str
    meaning: str
    remedy: str


CAUSES = {
    "expired": Cause(
        "Expired",
        "The pause since the last call outlasted the cache's lifetime.",
        "Try the longer lifetime on the What if page; it costs more to write.",
    ),
    "never_read": Cause(
        "Written, never read",
        "Call after call stored a prompt that the next could not use: something near its start changes every time.",
        "Move timestamps, ids and retrieved text to the end of the prompt.",
    ),
    "prefix_changed": Cause(
        "Prefix changed",
        "Something already cached was edited: a tool, a rule or an earlier message.",
        "Append changes instead of editing, and keep tools in one order.",
    ),
    "not_cached": Cause(
        "Caching not used",
        "A long prompt was sent again without asking for the cache.",
        "Turn caching on for these calls.",
    ),
    "compacted": Cause(
        "Compacted or truncated",
        "History was dropped or summarised, so what followed was sent anew.",
        "Drop history in large, rare steps instead of on every turn.",
    ),
    "model_switched": Cause(
        "Model switched",
        "Each model has its own cache, so the conversation was sent again in full.",
        "Switch models between tasks, or hand a subagent only what it needs.",
    ),
    "below_minimum": Cause(
        "Below the minimum",
        "The prompt was shorter than the model will cache.",
        "Usually not worth fixing: such prompts are cheap.",
    ),
    "cold_start": Cause(
        "Cold start",
        "A conversation's first cached call has nothing to read yet.",
        "Expected. Sharing one system prompt across conversations makes it smaller.",
    ),
}

# Anthropic's `diagnostics.cache_miss_reason.type` and OpenAI's `prompt_cache_diagnostics.reason`, from their SDKs.
STATED_CAUSES = {
    "model_changed": "model_switched",
    "context_compacted": "compacted",
    **dict.fromkeys(
        (
            "system_changed",
            "tools_changed",
            "messages_changed",
            "input_changed",
            "prompt_cache_key_changed",
            "text_format_changed",
            "reasoning_effort_changed",
            "verbosity_changed",
            "service_tier_changed",
        ),
        "prefix_changed",
    ),
}
