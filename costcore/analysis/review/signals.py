"""The ratios that are watched for each feature, and the search for days on which one left its baseline.

A ratio must pass its threshold, and must also stand clear of the baseline's own noise: that of sampling, which shrinks
with more requests, and that between days, which does not.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from costcore.analysis.review.settings import Thresholds

Days = NDArray[np.float64]  # a row a day, with the columns of SUMS

SUMS = {"requests": "{n}", "completed": "completed", "y": "{y}", "x": "{x}"}
SUMS |= {"yy": "{y} * {y}", "xy": "{x} * {y}", "xx": "{x} * {x}"}
REQUESTS, COMPLETED, Y, X, YY, XY, XX = range(len(SUMS))

_MAX_DAYS = 366
_MIN_DAYS_FOR_NOISE = 5
_TRIMMED = 0.15  # of the changes from day to day, so that an earlier incident is not taken for noise
_VARIANCE_LEFT = 0.52  # of a normal variable, once that share of its largest values is gone


@dataclass(frozen=True)
class Signal:
    """The sum of `y` over the sum of `x`. A threshold named `_times` is a multiple, and one named `_points` a gap."""

    label: str
    y: str
    x: str
    threshold: str
    direction: int = 1
    per_task: bool = False

    @property
    def is_share(self) -> bool:
        return self.threshold.endswith("_points")

    @property
    def is_cost(self) -> bool:
        return self.y == "spend_usd"


SIGNALS = {
    "cost": Signal("cost per completed request", "spend_usd", "completed", "cost_times"),
    "tokens": Signal("tokens per request", "input + output", "1", "tokens_times"),
    "output_ratio": Signal("the output-to-input ratio", "output", "input", "output_ratio_times"),
    "calls": Signal("calls per request", "calls", "1", "calls_times"),
    "cache": Signal("cache share", "cache_read", "input", "cache_points", direction=-1),
    "retries": Signal("retry share", "retries", "calls", "retry_points"),
    "task_cost": Signal("cost per resolved task", "spend_usd", "resolved", "task_cost_times", per_task=True),
}
VERSION_STEP = Signal("cost per request", "spend_usd", "1", "version_times")


class Baseline:
    def __init__(self, signal: Signal, days: Days, thresholds: Thresholds) -> None:
        self.signal, self.thresholds = signal, thresholds
        self.total = total = days.sum(axis=0)
        self.value = value = float(total[Y] / total[X])
        scatter = max(total[YY] - 2 * value * total[XY] + value**2 * total[XX], 0)
        self.sampling = scatter / total[X] ** 2 * total[REQUESTS]  # the ratio's variance, times the requests behind it
        self.daily = self._between_days(days[days[:, X] > 0])
        self.own = self.sampling / total[REQUESTS] + self.daily / len(days)

    def _between_days(self, days: Days) -> float:
        if len(days) < _MIN_DAYS_FOR_NOISE:
            return 0.0
        steps = np.sort(np.diff(days[:, Y] / days[:, X]) ** 2) / 2
        seen = steps[: int(len(steps) * (1 - _TRIMMED))].mean() / _VARIANCE_LEFT
        return max(float(seen - self.sampling * np.median(1 / days[:, REQUESTS])), 0.0)

    def strength(self, sums: Days, lengths: NDArray[np.float64]) -> NDArray[np.float64]:
        """For stretches of so many days with these sums: how plainly each left the baseline, or 0 if it did not."""
        signal, limits, slack = self.signal, self.thresholds, 1 - 1e-9
        with np.errstate(all="ignore"):
            value = sums[:, Y] / sums[:, X]
            gap = (value - self.value) * signal.direction
            limit = getattr(limits, signal.threshold)
            passes = gap >= (limit / 100 if signal.is_share else self.value * (limit - 1)) * slack
            passes &= (sums[:, REQUESTS] >= limits.min_requests) & (gap > 0)
            if signal is SIGNALS["cost"]:
                gain = sums[:, COMPLETED] / sums[:, REQUESTS] - self.total[COMPLETED] / self.total[REQUESTS]
                passes &= gain * slack <= limits.success_points / 100
            variance = self.sampling / sums[:, REQUESTS] + self.daily / lengths + self.own
            # Chance throws a mean of costs further up than down; square roots even that out.
            damped = 2 * (np.sqrt(value * self.value) - self.value) if signal.direction > 0 and self.value else gap
            passes &= damped >= limits.noise_times * np.sqrt(variance)
            # Where nothing completed, the ratio is infinite; what was spent beyond the baseline never is.
            excess = (sums[:, Y] - self.value * sums[:, X]) * signal.direction
            return np.where(passes, excess / np.sqrt(sums[:, REQUESTS]), 0.0)

    def stretches(self, days: Days, offset: int = 0) -> Iterator[tuple[int, int]]:
        """The first and last row of each stretch that left the baseline: the plainest, then those on either side."""
        if not len(days):
            return
        running = np.vstack([np.zeros(len(SUMS)), days.cumsum(axis=0)])
        firsts = np.repeat(np.arange(len(days)), min(len(days), _MAX_DAYS))
        lengths = np.tile(np.arange(1, min(len(days), _MAX_DAYS) + 1), len(days))
        firsts, lengths = (column[firsts + lengths <= len(days)] for column in (firsts, lengths))
        strengths = self.strength(running[firsts + lengths] - running[firsts], lengths.astype(float))
        if strengths[best := int(strengths.argmax())] > 0:
            first, end = int(firsts[best]), int(firsts[best] + lengths[best])
            yield from self.stretches(days[:first], offset)
            yield offset + first, offset + end - 1
            yield from self.stretches(days[end:], offset + end)
