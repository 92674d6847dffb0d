"""Anthropic's and Google's own token counts. This sends text off the machine, so it runs only when asked to."""

import os
from collections.abc import Callable
from typing import NamedTuple

from costcore.errors import CostcoreError
from costcore.pricing.prices import Listing
from costcore.simulate.conversation import PER_MESSAGE, PER_REQUEST
from costcore.simulate.tokens import Counter

SECONDS_TO_ANSWER = 20


class Endpoint(NamedTuple):
    owner: str
    key_variables: tuple[str, ...]
    ask: Callable[[str, str], int]

    @property
    def has_key(self) -> bool:
        return any(map(os.environ.get, self.key_variables))


def _ask_anthropic(model: str, text: str) -> int:
    from anthropic import Anthropic

    with Anthropic(timeout=SECONDS_TO_ANSWER, max_retries=0) as client:
        counted = client.messages.count_tokens(model=model, messages=[{"role": "user", "content": text}])
    return counted.input_tokens - PER_MESSAGE - PER_REQUEST  # its count is of a whole request


def _ask_google(model: str, text: str) -> int:
    from google.genai import Client

    with Client(http_options={"timeout": SECONDS_TO_ANSWER * 1000}) as client:
        return client.models.count_tokens(model=model, contents=text).total_tokens or 0


ENDPOINTS: dict[str | None, Endpoint] = {
    "anthropic": Endpoint("Anthropic", ("ANTHROPIC_API_KEY",), _ask_anthropic),
    "google": Endpoint("Google", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), _ask_google),
}


def provider_count(listing: Listing, text: str) -> int:
    endpoint = ENDPOINTS[listing.maker]
    try:
        return endpoint.ask(listing.name.rpartition("/")[2], text)
    except ImportError:
        raise CostcoreError(f"Asking {endpoint.owner} needs its SDK: install costcore[count].") from None
    except Exception as error:  # each SDK has errors of its own, and their messages may quote the text
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        cause = f"HTTP {status}" if isinstance(status, int) else type(error).__name__
        raise CostcoreError(f"{endpoint.owner} did not count the tokens ({cause}).") from None


def scaled_to(total: int, text: str, counter: Counter, owner: str) -> Counter:
    """One request gives the total of `text`; the local counter divides it among the messages."""
    times = total / max(counter.count(text), 1)
    caveat = f"{owner} counts {total:,} tokens in this text. Each message's part of that is approximate."
    return Counter(lambda piece: round(counter.count(piece) * times), caveat)
