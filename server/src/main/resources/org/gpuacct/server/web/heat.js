// The heat map of a large job: a row for each GPU, and a column for each step.

import { AXIS_WIDTH } from "./plot.js";

/** From idle to busy. It grows lighter all the way, so it needs no sense of hue. */
const RAMP = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];

/** A pixel for each percent. */
const SHADES = new Uint32Array(
  Uint8ClampedArray.from(
    Array.from({ length: 101 }, (_, pct) => {
      const place = Math.min((pct / 100) * (RAMP.length - 1), RAMP.length - 1.001);
      const [low, high] = RAMP.slice(Math.floor(place));
      return [...low.map((part, i) => part + (high[i] - part) * (place % 1)), 255];
    }).flat(),
  ).buffer,
);

/** Up to this height in pixels. Beyond, a row shows the least busy of its GPUs. */
const MAX_ROWS = 1024;

/**
 * What was not measured stays clear.
 * @param {import("./plot.js").Values[]} rows
 */
function picture(rows) {
  const perRow = Math.ceil(rows.length / MAX_ROWS);
  const image = new ImageData(rows[0].length, Math.ceil(rows.length / perRow));
  const pixels = new Uint32Array(image.data.buffer);
  const least = new Float32Array(image.width * image.height).fill(Infinity);
  rows.forEach((row, gpu) => {
    row.forEach((pct, step) => {
      const cell = Math.floor(gpu / perRow) * image.width + step;
      if (pct !== null && pct < least[cell]) {
        least[cell] = pct;
        pixels[cell] = SHADES[Math.round(Math.min(100, pct))];
      }
    });
  });
  const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

/** @param {uPlot} plot */
function addKey(plot) {
  const ramp = Object.assign(document.createElement("span"), { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${RAMP.map((rgb) => `rgb(${rgb})`)})`;
  const key = document.createElement("small");
  key.append("\u2003 0%", ramp, "100%");
  plot.root.querySelector(".u-title")?.append(key);
}

/**
 * Turns a chart with no series into one.
 * @param {uPlot.Options} options
 * @param {import("./job.js").Series} series
 * @param {string[]} names of the GPUs
 * @returns {uPlot.Options}
 */
export function heatMap(options, series, names) {
  const rows = series.gpus.map((gpu) => gpu.utilization_pct);
  const cells = picture(rows);
  const [across, down] = options.axes ?? [];
  const rowsPerTick = 2 ** Math.max(0, Math.ceil(Math.log2(rows.length / 16)));

  /** @param {uPlot} plot */
  function paint(plot) {
    const { ctx, bbox } = plot;
    const [left, right] = [0, series.steps].map((step) => plot.valToPos(series.since_ms + step * series.step_ms, "x", true));
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    ctx.imageSmoothingEnabled = false;
    ctx.drawImage(cells, left, bbox.top, right - left, bbox.height);
    ctx.restore();
  }

  /**
   * @param {uPlot} plot
   * @param {number | null} step
   */
  function underCursor(plot, step) {
    const gpu = Math.max(0, Math.min(rows.length - 1, Math.floor(plot.posToVal(plot.cursor.top ?? 0, "y"))));
    return step === null ? "" : `${names[gpu]}: ${rows[gpu][step]?.toFixed(1).concat("%") ?? "not measured"}`;
  }

  return {
    ...options,
    title: "Utilization of each GPU",
    height: 56 + cells.height * Math.max(1, Math.min(16, Math.floor(320 / cells.height))),
    cursor: { ...options.cursor, y: true },
    legend: { markers: { show: false } },
    scales: { ...options.scales, y: { range: [0, rows.length], dir: -1 } },
    axes: [
      { ...across, grid: { show: false } },
      {
        ...down,
        size: AXIS_WIDTH,
        grid: { show: false },
        splits: () => rows.map((_, gpu) => gpu + 0.5).filter((_, gpu) => gpu % rowsPerTick === 0),
        values: (_, ticks) =>
          ticks
            .map((tick) => series.gpus[Math.floor(tick)].node)
            .map((node, i, nodes) => (node === nodes[i - 1] ? "" : node.length > 7 ? `…${node.slice(-6)}` : node)),
      },
    ],
    series: [...options.series, { label: " ", paths: () => null, points: { show: false }, value: (plot, _value, _series, step) => underCursor(plot, step) }],
    hooks: {
      ...options.hooks,
      init: [addKey],
      draw: [paint, ...(options.hooks?.draw ?? [])],
      // The legend follows only the step by itself, and here the row counts too.
      setCursor: [(plot) => plot.setLegend({ idx: plot.cursor.idx ?? undefined }, false)],
    },
  };
}
