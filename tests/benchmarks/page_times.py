"""Print, as JSON, the server's time for each page: python -m tests.benchmarks.page_times usage|explorers|PAGE RUNS

It runs the real pages in AppTest, on COSTCORE_WORKSPACE. A first view has no remembered query behind it, and every
change is to a value that has not been asked for before.
"""

import gc
import json
import os
import sys
import time
from datetime import timedelta
from pathlib import Path
from statistics import median

import streamlit as st

from costcore import load
from costcore.analysis.cache.diagnosis import diagnosed
from costcore.analysis.review.outcomes.requests_and_tasks import tasks_of
from costcore.ledger.workspace import Workspace
from costcore.pricing.prices import Prices
from tests.support import open_page

TAB_KEYS = {
    "overview": None,
    "breakdown": "breakdown_tab",
    "cache": None,
    "what_if": "what_if_tab",
    "review": "review_tab",
    "data": None,
}
EXPLORERS = ("plan", "tier_cliffs", "conversation", "prefix_lab", "call_inspector")


def timed(app, state=()):
    for key, value in dict(state).items():
        app.session_state[key] = value
    start = time.perf_counter()
    app.run()
    seconds = time.perf_counter() - start
    assert not app.exception and not app.error, (app.exception, [error.value for error in app.error])
    return seconds


def sent_bytes(app):
    return sum(element.proto.ByteSize() for element in app.main if getattr(element, "proto", None))


def warm_up(names):
    """Python's imports are not a page's time."""
    workspace = os.environ.pop("COSTCORE_WORKSPACE")
    os.environ["HOME"] = str(Path(workspace).parent)  # so that no agent's folder is followed
    for name in names:
        open_page(name, demo=True)
    os.environ["COSTCORE_WORKSPACE"] = workspace
    return Workspace(workspace)


def first_view(name, state=()):
    app = open_page("price_books")
    st.cache_resource.clear()
    gc.collect()
    app.switch_page(f"../pages/{name}.py")
    return app, timed(app, state)


def after_an_import(name):
    """With whatever work the import has left to do."""
    warm_up([name])
    return {name: {"first": first_view(name)[1]}}


def usage_pages(runs):
    results, stored, start = {}, warm_up(TAB_KEYS), time.perf_counter()
    costs = load.priced(stored.ledger(), Prices(), stored)
    results["once an import: pricing"] = {"first": time.perf_counter() - start}
    for name, prepare in {"following conversations": diagnosed, "grouping requests": tasks_of}.items():
        start = time.perf_counter()
        prepare(costs)
        results[f"once an import: {name}"] = {"first": time.perf_counter() - start}
    costs.ledger.connection.close()
    for name, key in TAB_KEYS.items():
        for tab in [tab.label for tab in open_page(name).tabs] if key else [None]:
            state = {key: tab} if key else {}
            app, seconds = first_view(name, state)
            view = results[f"{name}: {tab}" if tab else name] = {"first": seconds, "bytes": sent_bytes(app)}
            if changes := [timed(app, state) for _ in changed_filters(app, runs)]:
                view["filter"] = median(changes)
    app = open_page("what_if")
    for label, values in (("Output length", range(10, 100, 5)), ("Share sent in batches", range(10, 100, 5))):
        slider = [widget for widget in app.slider if widget.label == label]
        times = [timed(app, {slider[0].key: value}) for value in values[:runs]]
        results[f"what_if: {label}"] = {"filter": median(times)}
        app.session_state[slider[0].key] = slider[0].value
    app = open_page("what_if")
    models = next(widget for widget in app.selectbox if widget.label == "Run on")
    results["what_if: Run on"] = {"filter": median(timed(app, {models.key: model}) for model in models.options[:runs])}
    return results


def changed_filters(app, runs):
    """Take a day off the range each time or, where a page has its own periods, a model off the list."""
    for step in range(runs):
        if dates := [widget for widget in app.date_input if widget.key == "filter_dates"]:
            first, last = dates[0].value
            dates[0].set_value((first + timedelta(days=1), last))
        elif models := [widget for widget in app.multiselect if widget.key == "filter_model_values"]:
            models[0].set_value([name for place, name in enumerate(models[0].options) if place != step])
        else:
            return
        yield


def sliders_of(app):
    """Each slider's label, key and value, and some other values that it can take."""
    for slider in app.slider:
        values = [type(slider.value)(slider.min + slider.step * step) for step in range(1, 12)]
        yield slider.label, slider.key, slider.value, [value for value in values if value <= slider.max]
    for slider in app.select_slider:
        numbers = [option.replace(",", "") for option in slider.options]
        if values := [int(number) for number in numbers if number.isdigit()]:
            yield slider.label, slider.key, slider.value, values[len(values) // 3 :]


def explorers(runs):
    """The slowest slider of each page, with every other at its default and then with 1,000 turns."""
    results = {}
    for name, query in (*((name, {}) for name in EXPLORERS), ("conversation", {"turns": "1000"})):
        app, times = open_page(name, query=query), {}
        for label, key, rest, values in list(sliders_of(app)):
            if key not in query:
                others = [value for value in values if value != rest]
                times[label] = median(timed(app, {key: value}) for value in others[:runs])
                app.session_state[key] = rest
        if times:
            slowest = max(times, key=times.get)
            results[f"{name}{', 1,000 turns' * bool(query)}: {slowest}"] = {"filter": times[slowest]}
    return results


if __name__ == "__main__":
    measure = {"usage": usage_pages, "explorers": explorers}.get(sys.argv[1])
    print(json.dumps(measure(int(sys.argv[2])) if measure else after_an_import(sys.argv[1])))
