"""A model's standard rates over time."""

from datetime import date, timedelta
from typing import Any

import plotly.graph_objects as go

from costcore.calls import BUCKETS
from costcore.charts.style import SLICE_COLOURS, dollar_axis, figure, floats

_BUCKET_OF_RATE = {"input": "fresh_input", "cache_read": "cache_read", "cache_write": "cache_write", "output": "output"}


def price_steps(history: list[dict[str, Any]], today: date) -> go.Figure:
    rows = [row for row in history if row["service_tier"] == "standard" and not row["prompt"].startswith("above")]
    changes = [today, *(row["from"] for row in rows if row["from"])]
    days = [row["from"] or min(changes) - timedelta(days=90) for row in rows] + [max(changes) + timedelta(days=30)]
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": BUCKETS[bucket],
            "x": [str(day) for day in days],
            "y": floats(row[rate] for row in (*rows, rows[-1])),
            "line": {"shape": "hv", "color": SLICE_COLOURS[bucket], "width": 2.5},
            "hovertemplate": "$%{y}",
        }
        for rate, bucket in _BUCKET_OF_RATE.items()
        if any(row[rate] is not None for row in rows)
    ]
    return figure(traces, 280, hovermode="x unified", showlegend=True, yaxis=dollar_axis("USD per million tokens"))
