// Several runs on one axis of elapsed time. The page holds their curves.

import { colour, frame, levels, moveByKeys, redrawOnChange } from "./plot.js";

/**
 * @typedef {import("./plot.js").Values} Values
 * @typedef {{step_ms: number, steps: number, runs: {job: string, utilization_pct: Values, memory_used_bytes: Values}[]}} Series
 */

const COLOURS = 8;
const TICKS_MS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400, 604_800].map((seconds) => seconds * 1000);
const CHARTS = /** @type {const} */ ([
  { field: "utilization_pct", title: "Utilization", unit: "%", divisor: 1 },
  { field: "memory_used_bytes", title: "Memory", unit: " GiB", divisor: 2 ** 30 },
]);

/** @param {number} ms */
function elapsed(ms) {
  const seconds = Math.round(ms / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts).map(([unit, count]) => (count ? count + unit : "")).join("") || "0";
}

/**
 * @param {HTMLElement} parent
 * @param {Series} series
 */
function draw(parent, series) {
  const stepMs = series.step_ms;
  const times = Array.from({ length: series.steps }, (_, i) => (i + 0.5) * stepMs);
  return CHARTS.map(({ field, title, unit, divisor }) => {
    /** @type {uPlot.Series[]} */
    const lines = series.runs.map((run, i) => ({
      label: run.job,
      stroke: colour(`line-${i % COLOURS}`),
      dash: i < COLOURS ? [] : [6, 4],
      width: 1.5,
      points: { show: false },
      paths: levels(stepMs),
      value: (_plot, value, _series, step) => (step === null ? "" : value === null ? "-" : value.toFixed(1) + unit),
    }));
    const options = frame(parent, { fromMs: 0, toMs: series.steps * stepMs, stepMs, unit, series: lines });
    const [across, up] = options.axes ?? [];
    return new uPlot(
      {
        ...options,
        title,
        cursor: { ...options.cursor, sync: { key: "runs" } },
        scales: { ...options.scales, x: { ...options.scales?.x, time: false }, ...(unit === "%" && { y: { range: [-1.5, 102] } }) },
        axes: [{ ...across, size: 30, incrs: TICKS_MS, values: (_, ticks) => ticks.map(elapsed) }, up],
        series: [{ label: " ", value: (_, ms) => (ms === null ? "" : elapsed(ms - stepMs / 2)) }, ...lines],
      },
      [times, ...series.runs.map((run) => run[field].map((value) => value && value / divisor))],
      parent,
    );
  });
}

const parent = document.getElementById("runs");
if (parent) {
  /** @type {Series} */
  const series = JSON.parse(parent.dataset.series ?? "");
  let plots = draw(parent, series);
  moveByKeys(parent, () => plots);
  redrawOnChange(parent, () => {
    plots.forEach((plot) => plot.destroy());
    plots = draw(parent, series);
  });
}
