// What all charts share: colours, axes, steps, the keyboard, and asking the API.

import { PATIENCE_MS, localTime } from "./page.js";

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

/** @param {Response | null} answer */
function trouble(answer) {
  if (answer?.status === 401) {
    return "You are signed out. Run gpuacct web for a new link.";
  }
  if (answer?.status === 400) {
    return "This range cannot be drawn. Choose a shorter one.";
  }
  return `The server ${answer ? "could not give these figures" : "does not answer"}. If that goes on, tell the cluster's admin.`;
}

/**
 * Null where that fails. The chart's note then says why, beside a button to try again.
 * @param {string} address
 */
export async function ask(address) {
  const answer = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  const data = answer?.ok ? await answer.json().catch(() => null) : null;
  element("retry").hidden = data !== null;
  if (data === null) {
    element("plot-note").textContent = trouble(answer);
  }
  return data;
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
    padding: [12, 34, 0, 0],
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
 * Each value is level over its whole step, so that one between two gaps shows too.
 * @param {number} stepMs
 * @returns {uPlot.Series.PathBuilder}
 */
export function levels(stepMs) {
  return (plot, series) => {
    const stroke = new Path2D();
    const values = plot.data[series];
    plot.data[0].forEach((middleMs, step) => {
      const value = values[step];
      if (typeof value === "number") {
        const y = plot.valToPos(value, "y", true);
        const [left, right] = [-0.5, 0.5].map((side) => plot.valToPos(middleMs + side * stepMs, "x", true));
        stroke[typeof values[step - 1] === "number" ? "lineTo" : "moveTo"](left, y);
        stroke.lineTo(right, y);
      }
    });
    return { stroke };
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
 * Left and right move the cursor by a step, and up and down by a heat map's row; with Shift, by ten.
 * @param {HTMLElement} parent
 * @param {() => uPlot[]} plots
 */
export function moveByKeys(parent, plots) {
  parent.addEventListener("keydown", (event) => {
    const [across, down] = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key] ?? [0, 0];
    const hasRows = plots().some((plot) => plot.cursor.y);
    if ((across || (down && hasRows)) && !event.altKey) {
      event.preventDefault();
      const far = event.shiftKey ? 10 : 1;
      for (const plot of plots()) {
        const times = plot.data[0];
        const step = Math.max(0, Math.min(times.length - 1, (plot.cursor.idx ?? -1) + across * far));
        const top = plot.cursor.top ?? -1;
        const row = Math.max(0, Math.min((plot.scales.y.max ?? 1) - 1, top < 0 ? 0 : Math.floor(plot.posToVal(top, "y")) + down * far));
        plot.setCursor({ left: Math.max(0, plot.valToPos(times[step], "x")), top: plot.cursor.y ? plot.valToPos(row + 0.5, "y") : 1 });
      }
    }
  });
}

/**
 * The library knows only the mouse.
 * @param {uPlot} plot
 * @param {(fromMs: number, toMs: number) => void} zoom
 */
export function zoomByTouch(plot, zoom) {
  let start = 0;
  /** @param {PointerEvent} event */
  const place = (event) => Math.max(0, Math.min(plot.over.clientWidth, event.clientX - plot.over.getBoundingClientRect().left));
  /** @param {number} end */
  const mark = (end) => plot.setSelect({ left: Math.min(start, end), width: Math.abs(end - start), top: 0, height: plot.over.clientHeight }, false);
  /** @type {Record<string, (event: PointerEvent) => void>} */
  const steps = {
    pointerdown: (event) => (start = place(event)),
    pointermove: (event) => mark(place(event)),
    pointercancel: () => mark(start),
    pointerup: (event) => {
      const ends = [start, place(event)].sort((a, b) => a - b);
      mark(start);
      if (ends[1] - ends[0] > 12) {
        zoom(plot.posToVal(ends[0], "x"), plot.posToVal(ends[1], "x"));
      }
    },
  };
  for (const [name, step] of Object.entries(steps)) {
    plot.over.addEventListener(name, (event) => event instanceof PointerEvent && event.pointerType === "touch" && step(event));
  }
}
