// What all charts share: colours, axes, steps, the keyboard, and asking the API.

import { localTime } from "./page.js";

/** @typedef {(number | null)[]} Values */

export const AXIS_WIDTH = 62;

const DAY = "{MM}-{DD}";
const MINUTE = "{HH}:{mm}";

/** For ticks so far apart: their form, and what is added in a new year, month and day. */
const TICKS = [
  [86_400_000, DAY, "\n{YYYY}", null, null, null, null, null, 1],
  [60_000, MINUTE, `\n{YYYY}-${DAY}`, null, `\n${DAY}`, null, null, null, 1],
  [1, `${MINUTE}:{ss}`, `\n{YYYY}-${DAY}`, null, `\n${DAY}`, null, null, null, 1],
];

/** @param {string} name */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Null where the server refuses, which the chart's note then explains.
 * @param {string} address
 */
export async function ask(address) {
  const answer = await fetch(address).catch(() => null);
  if (answer?.ok) {
    return answer.json();
  }
  element("plot-note").textContent = `This cannot be drawn: ${answer ? await answer.text() : "the server does not answer"}`;
  return null;
}

/** @param {number} ms */
export function span(ms) {
  const [length, unit] = ms % 86_400_000 === 0 ? [86_400_000, "day"] : ms % 3_600_000 === 0 ? [3_600_000, "hour"] : ms % 60_000 === 0 ? [60_000, "minute"] : [1000, "second"];
  return `${ms / length} ${unit}${ms === length ? "" : "s"}`;
}

/**
 * Each step's middle.
 * @param {{since_ms: number, step_ms: number}} steps
 * @param {number} count
 */
export function middles(steps, count) {
  return Array.from({ length: count }, (_, i) => steps.since_ms + (i + 0.5) * steps.step_ms);
}

/**
 * A chart over time. Its legend names the start of the step under the cursor.
 * @param {HTMLElement} parent
 * @param {{fromMs: number, toMs: number, stepMs: number, unit: string, series: uPlot.Series[]}} chart
 * @returns {uPlot.Options}
 */
export function frame(parent, { fromMs, toMs, stepMs, unit, series }) {
  const look = {
    stroke: colour("muted"),
    font: "12px system-ui, sans-serif",
    grid: { stroke: colour("rule"), width: 1 },
    ticks: { show: false },
  };
  return {
    ms: 1,
    width: parent.clientWidth,
    height: 176,
    padding: [12, 8, 0, 0],
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    legend: { markers: { fill: (plot, i) => /** @type {() => string} */ (plot.series[i].stroke)(), width: 0 } },
    scales: {
      x: { range: [fromMs, toMs] },
      y: { range: (_plot, _least, most) => [0, most > 0 ? most * 1.05 : 1] },
    },
    axes: [
      { ...look, space: 80, size: 44, gap: 9, values: TICKS },
      { ...look, size: AXIS_WIDTH, values: (_, ticks) => ticks.map((tick) => `${tick}${unit}`) },
    ],
    series: [{ label: " ", value: (_, ms) => (ms === null ? "" : localTime(ms - stepMs / 2, stepMs < 60_000)) }, ...series],
  };
}

/**
 * Draws again when the room or the colours change.
 * @param {HTMLElement} parent
 * @param {() => void} draw
 */
export function redrawOnChange(parent, draw) {
  let width = parent.clientWidth;
  new ResizeObserver(() => {
    if (parent.clientWidth !== width) {
      width = parent.clientWidth;
      requestAnimationFrame(draw);
    }
  }).observe(parent);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

/**
 * The arrow keys move the cursor by a step, and with Shift by ten.
 * @param {HTMLElement} parent
 * @param {() => uPlot[]} plots
 */
export function moveByKeys(parent, plots) {
  parent.addEventListener("keydown", (event) => {
    const way = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (way && !event.altKey) {
      event.preventDefault();
      for (const plot of plots()) {
        const times = plot.data[0];
        const step = Math.max(0, Math.min(times.length - 1, (plot.cursor.idx ?? -1) + way * (event.shiftKey ? 10 : 1)));
        plot.setCursor({ left: Math.max(0, plot.valToPos(times[step], "x")), top: 1 });
      }
    }
  });
}
