"""Reports as a notebook shows them. Users' text is escaped, and nothing is loaded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

Fields = Mapping[str, Any]

FIGURES = ("elapsed_seconds", "gpu_count", "utilization_pct", "measured_pct", "memory_peak_bytes")
JOB_COLUMNS = ("job", "name", "state", *FIGURES)
PHASE_COLUMNS = ("kind", "name", "elapsed_seconds", "utilization_pct", "memory_peak_bytes")
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777", "#b3a700")
MOST_ROWS = 50
WIDTH = 600


def job(report: Fields, series: Fields | None) -> str:
    phases = table(report["phases"], PHASE_COLUMNS) if report["phases"] else ""
    return table([report], JOB_COLUMNS) + _chart(series) + phases + _findings(report)


def sweep(report: Fields, series: Fields | None) -> str:
    tasks = table(report["tasks"], JOB_COLUMNS)
    summary = f"<p><b>{escape(report['summary'])}</b></p>"
    return summary + _chart(series) + _findings(report) + tasks


def table(rows: Sequence[Fields], columns: Sequence[str]) -> str:
    head = "".join(f"<th>{name.rsplit('_', 1)[0].replace('_', ' ')}</th>" for name in columns)
    body = "".join(
        "<tr>" + "".join(f"<td>{_cell(name, row[name])}</td>" for name in columns) + "</tr>"
        for row in rows[:MOST_ROWS]
    )
    rest = f"<p>These are {MOST_ROWS} of {len(rows)}.</p>" if len(rows) > MOST_ROWS else ""
    return f"<table><tr>{head}</tr>{body}</table>{rest}"


def _cell(name: str, value: Any) -> str:
    if value is None:
        return "-"
    if name.endswith("_bytes"):
        return f"{value / 2**30:.1f} GiB"
    if name.endswith("_pct"):
        return f"{value:.1f}%"
    return f"{value:,.0f} s" if name.endswith("_seconds") else escape(str(value))


def _findings(report: Fields) -> str:
    found = "".join(
        f"<p><b>{escape(one['title'])}.</b> {escape(one['evidence'])} {escape(one['advice'])}</p>"
        for one in report["findings"] or []
    )
    return found + ("<p>These GPUs are simulated.</p>" if report["simulated"] else "")


def _chart(series: Fields | None) -> str:
    if not series or not series["steps"]:
        return ""
    lines = "".join(
        f'<path d="{_path(run["utilization_pct"])}" stroke="{COLOURS[i % len(COLOURS)]}">'
        f"<title>{escape(run['job'])}</title></path>"
        for i, run in enumerate(series["runs"])
    )
    minutes = series["steps"] * series["step_ms"] / 60_000
    return (
        f'<svg viewBox="-40 -22 {WIDTH + 50} 144" width="{WIDTH + 50}" role="img" '
        'aria-label="Utilization over time" font-size="11" fill="currentColor">'
        '<text y="-10">Utilization</text><text x="-36" y="4">100%</text>'
        '<text x="-22" y="104">0%</text>'
        f'<text x="{WIDTH}" y="116" text-anchor="end">{minutes:.1f} minutes</text>'
        f'<g fill="none"><path d="M0 0V101H{WIDTH}" stroke="#999"/>{lines}</g></svg>'
    )


def _path(percents: Sequence[float | None]) -> str:
    """It is open where nothing was measured."""
    step = WIDTH / len(percents)
    parts = []
    for i, percent in enumerate(percents):
        if percent is not None:
            start = "V" if i > 0 and percents[i - 1] is not None else f"M{i * step:.1f} "
            parts.append(f"{start}{100 - percent:.1f}H{(i + 1) * step:.1f}")
    return "".join(parts)
