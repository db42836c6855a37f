// A job's charts. Each zoom asks the server for that range, and goes into the address.

import { FIGURES } from "./figures.js";
import { heatMap } from "./heat.js";
import { ask, colour, element, frame, levels, middles, moveByKeys, redrawOnChange, span, zoomByTouch } from "./plot.js";

/**
 * @typedef {import("./plot.js").Values} Values
 * @typedef {import("./figures.js").Field} Field
 * @typedef {{node: string, index: number | null, slice: number | null} & Record<Field, Values>} Curves
 * @typedef {{since_ms: number, step_ms: number, steps: number, raw: boolean, gpus: Curves[]}} Series
 */

const SHORTEST_RANGE_MS = 10_000;

/** A large job's charts show these across its GPUs. */
const SPREAD = ["Highest", "Mean", "Lowest"];

/**
 * @param {Values[]} rows
 * @returns {Values[]}
 */
function spread(rows) {
  const steps = rows[0].map(() => ({ most: 0, sum: 0, least: Infinity, count: 0 }));
  for (const row of rows) {
    for (let i = 0; i < row.length; i++) {
      const value = row[i];
      if (value !== null) {
        steps[i].most = Math.max(steps[i].most, value);
        steps[i].least = Math.min(steps[i].least, value);
        steps[i].sum += value;
        steps[i].count++;
      }
    }
  }
  return [
    steps.map(({ most, count }) => (count ? most : null)),
    steps.map(({ sum, count }) => (count ? sum / count : null)),
    steps.map(({ least, count }) => (count ? least : null)),
  ];
}

/**
 * Draws the faults and warnings that the page lists.
 * @param {uPlot} plot
 */
function drawMarks(plot) {
  const { ctx, bbox } = plot;
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left - 6, 0, bbox.width + 12, bbox.top + bbox.height);
  ctx.clip();
  ctx.font = `${12 * devicePixelRatio}px system-ui, sans-serif`;
  ctx.textAlign = "center";
  ctx.textBaseline = "bottom";
  for (const { dataset } of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-at]"))) {
    const [left, right] = [dataset.at, dataset.until ?? dataset.at].map((ms) => plot.valToPos(Number(ms), "x", true));
    ctx.fillStyle = colour(dataset.mark === "fault" ? "sick" : "muted");
    ctx.globalAlpha = 0.12;
    ctx.fillRect(left, bbox.top, right - left, bbox.height);
    ctx.globalAlpha = 1;
    ctx.fillRect(left, bbox.top, devicePixelRatio, bbox.height);
    ctx.fillText(dataset.mark === "fault" ? "▼" : "◆", left, bbox.top + 2);
  }
  ctx.restore();
}

/**
 * Draws the phases that the page lists: marks as bands behind the curves, and steps as a strip below them.
 * @param {uPlot} plot
 */
function drawPhases(plot) {
  const { ctx, bbox } = plot;
  const line = 16 * devicePixelRatio;
  ctx.save();
  ctx.font = `${12 * devicePixelRatio}px system-ui, sans-serif`;
  ctx.textAlign = "left";
  ctx.textBaseline = "middle";
  /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-phase]")).forEach(({ dataset }, i) => {
    const [top, height] = dataset.kind === "step" ? [bbox.top + bbox.height - line, line] : [bbox.top, bbox.height];
    for (const span of /** @type {{since_ms: number, until_ms: number}[]} */ (JSON.parse(dataset.spans ?? "[]"))) {
      const [left, right] = [span.since_ms, span.until_ms].map((ms) => Math.max(bbox.left, Math.min(bbox.left + bbox.width, plot.valToPos(ms, "x", true))));
      ctx.globalAlpha = dataset.kind === "step" ? 0.25 : 0.1;
      ctx.fillStyle = colour(`line-${i % 6}`);
      ctx.fillRect(left, top, right - left, height);
      ctx.globalAlpha = 1;
      ctx.fillStyle = colour("muted");
      if (ctx.measureText(dataset.phase ?? "").width + line / 2 < right - left) {
        ctx.fillText(dataset.phase ?? "", left + line / 4, top + height / 2);
      }
    }
  });
  ctx.restore();
}

class Charts {
  /** @type {uPlot[]} */
  plots = [];

  /** @type {Series | null} */
  series = null;

  /** Counts the requests, so that a slow answer does not replace a later one. */
  asked = 0;

  parent = element("plots");

  /** The range that the charts have, which after a failed zoom is not that of the address. */
  drawn = { fromMs: 0, toMs: 0 };

  /** Drawing anew would drop a drag, so it waits for this. */
  release = Promise.resolve();

  /** @param {HTMLElement} section */
  constructor(section) {
    this.section = section;
    this.isLarge = section.hasAttribute("data-large");
    for (const button of /** @type {NodeListOf<HTMLElement>} */ (section.querySelectorAll("[data-move]"))) {
      button.addEventListener("click", () => this.move(button.dataset.move ?? ""));
    }
    this.parent.addEventListener("dblclick", () => this.move("all"));
    this.parent.addEventListener("pointerdown", () => {
      this.release = new Promise((resume) => {
        // The library hears of a mouse's release after this.
        ["pointerup", "pointercancel"].forEach((name) => addEventListener(name, () => setTimeout(resume), { once: true }));
      });
    });
    element("retry").addEventListener("click", () => this.load());
    addEventListener("popstate", () => this.load());
    document.addEventListener("refreshed", () => this.range().toMs > this.shownUntilMs() && this.load());
    redrawOnChange(this.parent, () => this.draw());
    moveByKeys(this.parent, () => this.plots);
  }

  /** As the address has it. */
  range() {
    const parameters = new URLSearchParams(location.search);
    return { fromMs: Number(parameters.get("since_ms") ?? 0), toMs: Number(parameters.get("until_ms") || Infinity) };
  }

  shownUntilMs() {
    return this.series ? this.series.since_ms + (this.series.steps - 1) * this.series.step_ms : 0;
  }

  /** The job's own start and its end so far, which a live page keeps up to date. */
  whole() {
    const { start, end } = element("summary").dataset;
    return { fromMs: Number(start), toMs: Number(end) };
  }

  /** The part of the range in which the job ran. */
  shown() {
    const [range, whole] = [this.range(), this.whole()];
    return { fromMs: Math.max(range.fromMs, whole.fromMs), toMs: Math.min(range.toMs, whole.toMs) };
  }

  /** @param {string} way */
  move(way) {
    const { fromMs, toMs } = this.shown();
    const part = { in: [0.25, 0.75], out: [-0.5, 1.5], earlier: [-0.5, 0.5], later: [0.5, 1.5] }[way];
    const [startMs, endMs] = part && fromMs < toMs ? part.map((share) => fromMs + share * (toMs - fromMs)) : [0, Infinity];
    this.zoom(startMs, endMs);
  }

  /**
   * @param {number} fromMs
   * @param {number} toMs
   */
  zoom(fromMs, toMs) {
    const whole = this.whole();
    const lengthMs = Math.round(Math.max(SHORTEST_RANGE_MS, toMs - fromMs));
    const sinceMs = Math.round(Math.max(whole.fromMs, Math.min(fromMs, whole.toMs - lengthMs)));
    const address = new URL(location.href);
    address.searchParams.delete("since_ms");
    address.searchParams.delete("until_ms");
    if (lengthMs < whole.toMs - whole.fromMs) {
      address.searchParams.set("since_ms", String(sinceMs));
      address.searchParams.set("until_ms", String(sinceMs + lengthMs));
    }
    if (address.href !== location.href) {
      history.pushState(null, "", address);
      this.load();
    }
  }

  async load() {
    const turn = ++this.asked;
    const parameters = new URLSearchParams(location.search);
    const range = ["since_ms", "until_ms"].map((name) => (parameters.get(name) ? `&${name}=${parameters.get(name)}` : "")).join("");
    const csv = /** @type {HTMLAnchorElement} */ (element("csv"));
    csv.search = csv.search.replace(/&.*|$/, range);
    csv.textContent = range ? "Download this range" : "Download CSV";
    for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("a[data-keeps-range]"))) {
      link.search = link.search.replace(/&(since|until)_ms=[^&]*/g, "") + range;
    }
    this.section.ariaBusy = "true";
    const series = await ask(this.section.dataset.series + range);
    await this.release;
    if (turn === this.asked) {
      if (series) {
        this.series = series;
        this.drawn = this.shown();
        this.draw();
      }
      this.section.ariaBusy = "false";
    }
  }

  draw() {
    const { series, parent } = this;
    const before = this.plots.map((plot) => ({
      hidden: plot.series.filter((line) => !line.show).map((line) => line.label),
      atMs: plot.data[0][plot.cursor.idx ?? -1],
      top: plot.cursor.top ?? 1,
    }));
    this.plots.splice(0).forEach((plot) => plot.destroy());
    if (!series) {
      return;
    }
    if (series.steps === 0) {
      element("plot-note").textContent = "The job did not run in this range. Choose Whole job.";
      return;
    }
    const isOneNode = series.gpus.every((gpu) => gpu.node === series.gpus[0].node);
    const names = series.gpus.map((gpu) => `${isOneNode ? "" : `${gpu.node} `}GPU ${gpu.index ?? "-"}${gpu.slice === null ? "" : `.${gpu.slice}`}`);
    const times = middles(series, series.steps);
    if (this.isLarge) {
      this.plots.push(new uPlot(heatMap(this.options(series, "", []), series, names), [times, times.map(() => 0)], parent));
    }
    for (const { field, title, axis: { unit, divisor, decimals } } of FIGURES) {
      const rows = series.gpus.map((gpu) => gpu[field]);
      /** @type {uPlot.Series[]} */
      const lines = (this.isLarge ? SPREAD : names).map((label, i) => ({
        label,
        show: !before[this.plots.length]?.hidden.includes(label),
        stroke: colour(`line-${this.isLarge ? [4, 0, 1][i] : i}`),
        width: 1.5,
        points: { show: false },
        paths: levels(series.step_ms),
        value: (_plot, value, _series, step) => (step === null ? "" : value === null ? "-" : value.toFixed(decimals) + unit),
      }));
      const options = { ...this.options(series, unit, lines), title };
      if (unit === "%") {
        options.scales = { ...options.scales, y: { range: [-1.5, 102] } };
      }
      const values = (this.isLarge ? spread(rows) : rows).map((row) => row.map((value) => value && value / divisor));
      this.plots.push(new uPlot(options, [times, ...values], parent));
    }
    this.plots.forEach((plot, i) => {
      zoomByTouch(plot, (fromMs, toMs) => this.zoom(fromMs, toMs));
      const { atMs, top } = before[i] ?? {};
      if (atMs >= this.drawn.fromMs - series.step_ms && atMs <= this.drawn.toMs + series.step_ms) {
        queueMicrotask(() => plot.setCursor({ left: Math.max(0, plot.valToPos(atMs, "x")), top }));
      }
    });
    element("plot-note").textContent =
      (series.raw ? `Each step is ${span(series.step_ms)}, so the raw samples show. ` : `Each step is the mean of ${span(series.step_ms)}, and for memory the peak. Drag to zoom in. `) +
      `A gap is time that was not measured.${this.isLarge ? " With the keyboard, ↑ and ↓ choose a GPU." : ""}`;
  }

  /**
   * @param {Series} series
   * @param {string} unit
   * @param {uPlot.Series[]} lines
   * @returns {uPlot.Options}
   */
  options(series, unit, lines) {
    const options = frame(this.parent, { ...this.drawn, stepMs: series.step_ms, unit, series: lines });
    /** @param {uPlot} plot */
    const select = (plot) => {
      const { left, width } = plot.select;
      // The cursor is shared, so each chart hears of the same drag.
      if (width > 4 && plot === this.plots[0]) {
        this.zoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
      }
    };
    return {
      ...options,
      cursor: { ...options.cursor, drag: { x: true, setScale: false }, sync: { key: "job" } },
      hooks: { drawAxes: [drawPhases], draw: [drawMarks], setSelect: [select] },
    };
  }
}

const section = document.getElementById("charts");
if (section) {
  await new Charts(section).load();
}
