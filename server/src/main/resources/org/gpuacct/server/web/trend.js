// The chart of GPU-hours held and used: a bar for each step, divided into busy, idle and unmeasured.

import { ask, colour, element, frame, middles, moveByKeys, redrawOnChange, span } from "./plot.js";

/**
 * @typedef {{gpu_seconds: number, busy_gpu_seconds: number | null, idle_gpu_seconds: number | null}} Step
 * @typedef {{since_ms: number, step_ms: number, steps: Step[]}} Trend
 */

/** @typedef {(step: Step) => number | null} Seconds */

/**
 * From the tallest bar to the one in front of all.
 * @type {{label: string, paint: string, own: Seconds, top: Seconds}[]}
 */
const LAYERS = [
  {
    label: "Held, not measured",
    paint: "unknown",
    own: (step) => Math.max(0, step.gpu_seconds - measured(step)),
    top: (step) => step.gpu_seconds,
  },
  { label: "Held but idle", paint: "idle", own: (step) => step.idle_gpu_seconds, top: measured },
  { label: "Busy", paint: "busy", own: (step) => step.busy_gpu_seconds, top: (step) => step.busy_gpu_seconds },
];

/** @param {Step} step */
function measured(step) {
  return (step.busy_gpu_seconds ?? 0) + (step.idle_gpu_seconds ?? 0);
}

/**
 * @param {HTMLElement} parent
 * @param {Trend} trend
 */
function chart(parent, trend) {
  const options = frame(parent, {
    fromMs: trend.since_ms,
    toMs: trend.since_ms + trend.steps.length * trend.step_ms,
    stepMs: trend.step_ms,
    unit: " h",
    series: LAYERS.map(({ label, paint, own }) => ({
      label,
      stroke: colour(paint),
      fill: colour(paint),
      width: 0,
      points: { show: false },
      paths: uPlot.paths.bars?.({ size: [0.8, 60] }),
      value: (_plot, _top, _series, i) => {
        const seconds = i === null ? null : own(trend.steps[i]);
        return i === null ? "" : seconds === null ? "-" : `${(seconds / 3600).toFixed(1)} h`;
      },
    })),
  });
  const tops = LAYERS.map(({ top }) => trend.steps.map((step) => (top(step) ?? 0) / 3600));
  return new uPlot({ ...options, height: 220 }, [middles(trend, trend.steps.length), ...tops], parent);
}

/** @param {HTMLElement} parent */
async function show(parent) {
  /** @type {Trend | null} */
  const trend = await ask(parent.dataset.trend ?? "");
  if (!trend) {
    element("retry").addEventListener("click", () => show(parent), { once: true });
    return;
  }
  let plot = chart(parent, trend);
  redrawOnChange(parent, () => {
    plot.destroy();
    plot = chart(parent, trend);
  });
  moveByKeys(parent, () => [plot]);
  element("plot-note").textContent = `Each bar covers ${span(trend.step_ms)}, and the first and the last may cover less.`;
}

const parent = document.getElementById("trend");
if (parent) {
  await show(parent);
}
