"""What a team decides once for its reviews: budgets, alert thresholds, guards and notes. They live in review.yaml."""

import re
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import msgspec

from costcore.analysis.review.periods import parse_period
from costcore.errors import CostcoreError
from costcore.yamlfiles import load_yaml

NAME = "review"
MAX_BUDGETS = MAX_GUARDS = 100

Times = Annotated[float, msgspec.Meta(gt=1, le=1000)]
Points = Annotated[float, msgspec.Meta(ge=0, le=100)]
Name = str | int | None  # YAML reads a team called 42 as a number

_PERCENT = re.compile(r"(\d{1,4}(?:\.\d+)?)\s*(?:%|points?)")


class _Record(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Budget(_Record, kw_only=True):
    """With neither a team nor a feature, it is for all spend."""

    team: Name = None
    feature: Name = None
    monthly_usd: Decimal

    def __post_init__(self) -> None:
        if not (self.monthly_usd.is_finite() and Decimal("1e-9") <= self.monthly_usd <= 10**12):
            raise ValueError("monthly_usd is not an amount above 0")

    @property
    def scope(self) -> dict[str, str]:
        return {name: str(value) for name, value in (("team", self.team), ("feature", self.feature)) if value}

    @property
    def name(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self.scope.items()) or "all spend"


class Thresholds(_Record, kw_only=True):
    min_requests: Annotated[int, msgspec.Meta(ge=1, le=10**9)] = 100
    baseline_days: Annotated[int, msgspec.Meta(ge=1, le=366)] = 35
    cost_times: Times = 1.5
    success_points: Points = 2.0
    tokens_times: Times = 1.5
    output_ratio_times: Times = 1.5
    calls_times: Times = 1.5
    task_cost_times: Times = 1.5
    version_times: Times = 1.25
    cache_points: Points = 20.0
    retry_points: Points = 5.0
    noise_times: Annotated[float, msgspec.Meta(ge=0, le=100)] = 5.0


class Guard(_Record, kw_only=True):
    """Either a `metric` with one limit, or an event that must `never` happen."""

    metric: str | None = None
    up_at_most: str | float | None = None
    down_at_most: str | float | None = None
    never: str | None = None
    experiment: Name = None  # without it, the guard holds for every comparison

    def __post_init__(self) -> None:
        limits = [limit for limit in (self.up_at_most, self.down_at_most) if limit is not None]
        if bool(self.metric) == bool(self.never) or len(limits) != bool(self.metric):
            raise ValueError("give a metric with either up_at_most or down_at_most, or else never")
        # A bare 0.05 could mean 5% or 0.05%.
        if limits and not _PERCENT.fullmatch(str(limits[0]).strip()):
            raise ValueError("write the limit with its sign, like 2%")

    @property
    def limit(self) -> float:
        """As a share of 1."""
        return float(_PERCENT.findall(str(self.up_at_most or self.down_at_most))[0]) / 100


class Action(_Record, kw_only=True):
    what: str
    owner: str | None = None
    due: date | None = None
    done: bool = False


class Notes(_Record, kw_only=True):
    text: str = ""
    actions: list[Action] = []


class Settings(_Record, kw_only=True):
    budgets: Annotated[list[Budget], msgspec.Meta(max_length=MAX_BUDGETS)] = []
    alerts: Thresholds = msgspec.field(default_factory=Thresholds)
    guards: Annotated[list[Guard], msgspec.Meta(max_length=MAX_GUARDS)] = []
    controls: dict[str, str | int] = {}  # an experiment's control arm, where its name does not tell
    confidence: Annotated[float, msgspec.Meta(ge=0.8, le=0.999)] = 0.95
    notes: dict[str, Notes] = {}  # by period, such as 2026-09

    def __post_init__(self) -> None:
        # A period has several spellings, and notes under the wrong one would never be shown.
        try:
            self.notes = {parse_period(text, date.today()).key: notes for text, notes in self.notes.items()}
        except CostcoreError as error:
            raise ValueError(f"under notes, {error}") from None


def read_settings(path: Path) -> Settings:
    try:
        return load_yaml(path.read_bytes(), Settings, path.name)
    except OSError as error:
        raise CostcoreError(f"{path}: {error.strerror}") from None
