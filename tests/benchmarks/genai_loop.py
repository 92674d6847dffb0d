"""The peer for raw responses: price each line of a file with genai-prices, and print the calls and their cost."""

import json
import sys
from decimal import Decimal
from pathlib import Path

from genai_prices import extract_usage

FLAVOURS = {
    "chat.completion": ("openai", "chat"),
    "response": ("openai", "responses"),
    "message": ("anthropic", "default"),
}

calls, cost = 0, Decimal(0)
with Path(sys.argv[1]).open("rb") as lines:
    for line in lines:
        body = json.loads(line)
        provider, flavour = FLAVOURS.get(body.get("object") or body.get("type"), ("google", "default"))
        cost += extract_usage(body, provider_id=provider, api_flavor=flavour).calc_price().total_price
        calls += 1
print(json.dumps({"calls": calls, "cost_usd": str(cost)}))
