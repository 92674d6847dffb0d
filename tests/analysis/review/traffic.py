"""Calls for the review's tests. The default costs 1000 × $2 + 100 × $12 per million: $0.0032."""

from datetime import date, timedelta

from costcore.analysis.review.periods import Period, compare
from costcore.analysis.review.review import Review
from costcore.analysis.review.settings import Settings
from costcore.calls import Call
from costcore.ledger.filters import start_of_day
from costcore.pricing.costs import costs_of_calls
from costcore.yamlfiles import load_yaml

AUGUST, SEPTEMBER = Period.month_of(date(2026, 8, 1)), Period.month_of(date(2026, 9, 1))
EARLIER, LATER = date(2026, 8, 10), date(2026, 9, 10)


def call(day=LATER, second=43_200, model="gpt-5.6-terra", fresh_input=1000, output=100, **fields):
    return Call(None, start_of_day(day) + second * 10**6, model, fresh_input, output=output, **fields)


def result(event, day=LATER, **fields):
    return Call(None, start_of_day(day), kind="result", outcome=event, **fields)


def days(first, count):
    return [first + timedelta(days=number) for number in range(count)]


def review_of(calls, settings="", period=SEPTEMBER, through=None, prices=None):
    costs = costs_of_calls(calls, prices)
    return Review(costs, compare(costs, period, through=through), load_yaml(settings, Settings, "review.yaml"))
