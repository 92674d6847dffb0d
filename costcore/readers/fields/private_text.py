"""The rule on text: what looks like a label is stored, and anything else only as a keyed digest.

A list of forbidden keys cannot be complete, so every value is judged, under whatever key it arrives.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import chain, compress
from operator import attrgetter

import msgspec

from costcore.calls import Call, Piece
from costcore.readers.call_columns import CallColumns, column_of

MAX_WORDS = 4
MAX_LABEL = 200

_TEXT_FIELDS = tuple(field.name for field in msgspec.structs.fields(Call) if field.type == str | None)
_PROMPT_LIKE_FIELDS = ("request", "turn", "task", "user", "session")
_PIECE_NAMES = ("kind", "tool", "command", "server")
_MAX_KEY_WORDS = 7
_SHORT = 64  # a value this short with no space in it is a name, however many words it is made of
_MAX_JOINED_WORDS, _MAX_UNSPACED_LETTERS = 12, 10
_SECRET_STARTS = tuple("sk- sk_ rk_ AKIA ASIA gh github_pat_ glpat- xox AIza eyJ hf_ gsk_".split())  # noqa: SIM905
_SECRET = re.compile(
    r"(sk[-_]|rk_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|eyJ|hf_|gsk_)\S{16}"
    r"|A[KS]IA[A-Z0-9]{16}|(?i:bearer|basic) \S{12}"
)
_MARKS_OF_A_SENTENCE = re.compile(
    r"""[?!…"“”;{}<>`\u3001\u3002\uff01\uff0c\uff1f\x00-\x1f]|\.\.\.|[a-z]{4}\.$|[a-z]: \w+ (?!.*\d$)\w"""
)
_WORDS_OF_A_SENTENCE = frozenset(
    """a an the i me my we our you your he she his her they their it this that these is are was were am be do does did
    can could should would will what why how who when where which please about write tell explain summarize summarise
    translate""".split()  # noqa: SIM905
)
_OPENS_A_PROMPT = re.compile(
    r"(?i:hi|hello|hey|thanks?|please|what|why|how|who|when|where|which|can|could|is|are|i|my|write|tell|explain"
    r"|summari[sz]e|translate|describe|draft|give|make|show|find|fix|help|create|generate|rewrite),? [a-z]"
)
_ALSO_IN_NAMES = {"a", "is", "write"}  # as in `variant_a_share`, `user_is_admin` and `cache_write_mode`
_WORD = re.compile(r"[^\W\d_]{2,}")
_UNSPACED_LETTER = r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]"  # Thai, Lao, Japanese and Chinese; slow to compile
_PRIVATE_KEY = re.compile(
    r"prompt|message|question|instruction|transcript|password|passwd|secret|apikey|credential|authorization|cookie"
    r"|(^|_)(msg|content|text|q|query|queries|answer|reply|replies|response|completion|input|output|system|body|summary"
    r"|title|history|context|document|comment|description|note|argument|preview|snippet|excerpt|utterance|error"
    r"|exception|key|token|auth|bearer|jwt|pwd)s?(_|\d|$)"
)
_OUR_OWN_KEYS = ("api_key_id", "api_key_name", "error_type")  # names, and never a key or an error's message


def is_label(text: str) -> bool:
    """An id, an address or a few words."""
    if len(text) > MAX_LABEL or _SECRET.match(text) or (_MARKS_OF_A_SENTENCE.search(text) and not _is_one_name(text)):
        return False
    if not text.isascii() and len(re.findall(_UNSPACED_LETTER, text)) > _MAX_UNSPACED_LETTERS:
        return False
    words = text.lower().split()
    if len(words) < 2:
        return len(text) <= _SHORT or len(_WORD.findall(text)) <= _MAX_JOINED_WORDS
    words = [word for word in words if _WORD.search(word) or word in _WORDS_OF_A_SENTENCE]
    if len(words) > MAX_WORDS or len(text) > _SHORT + 16:
        return False
    # "The Times" and "Team A" are names; "write a letter" is not.
    return len(words) < 3 or _WORDS_OF_A_SENTENCE.isdisjoint(word for word in text.split()[1:-1] if word != "A")


def _could_be_prompts(field: str, texts: Iterable[str]) -> list[str]:
    """Short texts that would pass as labels, in a field where logs also put the prompt itself."""
    if field in ("request", "turn"):  # these hold ids, which are not words
        return [text for text in texts if " " in text or (len(text) > 1 and text.rstrip("!.").isalpha())]
    if field == "task":
        return [text for text in texts if " " in text and not text.rpartition(" ")[2].isdigit()]
    return [text for text in texts if " " in text and _OPENS_A_PROMPT.match(text)]


def _is_one_name(text: str) -> bool:
    """Such as `<synthetic>`."""
    return len(text) <= _SHORT and text.isascii() and text.isprintable() and " " not in text and "?" not in text


@lru_cache(maxsize=4096)
def is_private_key(key: str) -> bool:
    return key not in _OUR_OWN_KEYS and (bool(_PRIVATE_KEY.search(key.lower())) or not _is_a_name(key))


def _is_a_name(key: str) -> bool:
    """Readers put keys in snake case, in which a sentence would pass for one word."""
    words = key.lower().split("_")
    if not is_label(key) or len(words) > _MAX_KEY_WORDS:
        return False
    return len(words) < 3 or (words[0] != "write" and _WORDS_OF_A_SENTENCE.intersection(words) <= _ALSO_IN_NAMES)


class TextRule:
    """The key keeps a guess at a text from being tried against its digest."""

    def __init__(self, key: str) -> None:
        self._key = key.encode()

    def apply(self, calls: CallColumns) -> None:
        """Replaces the columns that hold text. Pieces are changed in place."""
        for name in calls.keys() & _TEXT_FIELDS:
            if hidden := self._hidden(calls[name], name):
                calls[name] = [hidden.get(text, text) for text in calls[name]]
        if "tags" in calls:
            kinds = compress(column_of(calls, "kind"), calls["tags"])
            calls["tags"] = self._tags(calls["tags"], of_bills=set(kinds) == {"bill"})
        if "not_understood" in calls:
            calls["not_understood"] = [counts and self._under_labels(counts) for counts in calls["not_understood"]]
        if "pieces" in calls:
            self._apply_to_pieces(list(chain.from_iterable(filter(None, calls["pieces"]))))

    def _digest(self, text: str) -> str:
        return blake2b(text.encode(errors="replace"), key=self._key, digest_size=8).hexdigest()

    def _digests(self, texts: Iterable[str]) -> dict[str, str]:
        return {text: f"text-{self._digest(text)}" for text in texts}

    def _under_labels(self, counts: dict[str, int]) -> dict[str, int]:
        return {key if _is_known_label(key) else f"text-{self._digest(key)}": count for key, count in counts.items()}

    def _hidden(self, texts: Iterable[str | None], field: str = "") -> dict[str, str]:
        """What is stored in place of each text that is no label."""
        distinct = list(filter(None, set(texts)))
        private = [text for text in _doubtful(distinct) if not _is_known_label(text)]
        if field in (*_PROMPT_LIKE_FIELDS, "tags"):
            private += _could_be_prompts(field, distinct)
        return self._digests(private)

    def _tags(self, all_tags: Sequence[dict[str, str] | None], of_bills: bool) -> Sequence[dict[str, str] | None]:
        filled = list(filter(None, all_tags))
        dropped = set(filter(is_private_key, set(chain.from_iterable(filled))))
        hidden = self._hidden(chain.from_iterable(map(dict.values, filled)), "tags")
        if not dropped and not hidden:
            return all_tags

        def stored(key: str, text: str) -> str:
            is_providers_wording = of_bills and key == "line_item" and len(text) <= MAX_LABEL
            return text if is_providers_wording else hidden.get(text, text)

        return [
            {key: stored(key, text) for key, text in (tags or {}).items() if key not in dropped} or None
            for tags in all_tags
        ]

    def _apply_to_pieces(self, pieces: list[Piece]) -> None:
        hidden = self._hidden(chain.from_iterable(map(attrgetter(*_PIECE_NAMES), pieces)))
        for piece in pieces:
            # A reader may put one piece on several calls, so a digest that has its key is marked.
            if piece.digest and piece.digest[0] != "#":
                piece.digest = f"#{self._digest(piece.digest)}"
            if piece.file and (len(piece.file) > 2 * MAX_LABEL or not piece.file.isprintable()):
                piece.file = None
            for name in _PIECE_NAMES if hidden else ():
                setattr(piece, name, hidden.get(text := getattr(piece, name), text))


_is_known_label = lru_cache(maxsize=2**16)(is_label)


def _doubtful(texts: Collection[str]) -> Iterable[str]:
    """Nearly every value is a short id, which one look at all of them together shows."""
    joined = "".join(texts)
    is_plain = joined.isascii() and "?" not in joined and "\n" not in joined and "\t" not in joined
    if not is_plain:
        return texts
    return [text for text in texts if " " in text or len(text) > _SHORT or text.startswith(_SECRET_STARTS)]
