// The strip of charts: the whole server's last few minutes, since the page was opened.

import { blank, find, make, swatch } from "./dom.js";
import { bytes, duration, latency, short } from "./format.js";
import { Interval, read } from "./metrics.js";

/** @import { Reading } from "./metrics.js" */
/**
 * @typedef {object} Spec
 * @property {string} title
 * @property {(value: number) => string} format
 * @property {number} least The lowest top that the scale may have.
 * @property {Record<string, (interval: Interval) => number>} series
 */

/** The time axis widens from the first of these to the second, as readings come in. */
const SPAN_SECONDS = [30, 300];
/** Readings further apart than this aren't joined: the tab was hidden, or the server away. */
const GAP_SECONDS = 10;
const COLORS = ["#7fd962", "#59b7ff"];

/** @type {Spec[]} */
const SPECS = [
  {
    title: "Traffic",
    format: (value) => `${bytes(value)}/s`,
    least: 1000,
    series: { terrain: (it) => it.rate("game_terrain_bytes"), edits: (it) => it.rate("game_live_bytes") },
  },
  {
    title: "Commits",
    format: (value) => `${short(value)}/s`,
    least: 5,
    series: { commits: (it) => it.rate("commits"), flushes: (it) => it.rate("flushes") },
  },
  {
    title: "Edit latency",
    format: latency,
    least: 0.002,
    series: { p50: (it) => it.quantile("edit_seconds", 0.5), p99: (it) => it.quantile("edit_seconds", 0.99) },
  },
  {
    title: "Memory",
    format: bytes,
    least: 1e6,
    series: { process: (it) => it.value("process_memory_bytes"), chunks: (it) => it.value("resident_bytes") },
  },
  {
    title: "Processor",
    format: (value) => `${short(value * 100)}%`,
    least: 0.1,
    series: { "of one core": (it) => it.rate("process_cpu_seconds") },
  },
];

export class Charts {
  #charts = SPECS.map((spec) => new Chart(spec));
  /** @type {Reading | null} */
  #last = null;

  constructor() {
    find("charts", HTMLElement).replaceChildren(...this.#charts.map((chart) => chart.element));
  }

  /** Takes a reading, and returns it. */
  async refresh() {
    const reading = await read();
    const interval = new Interval(this.#last ?? reading, reading);
    this.#last = reading;
    for (const chart of this.#charts) chart.add(reading.time, interval);
    return reading;
  }
}

class Chart {
  #spec;
  #canvas = make("canvas", {});
  #note = make("small", {});
  #figures;
  /** @type {{time: number, values: number[]}[]} */
  #points = [];
  /** Where the pointer is, from 0 at the left to 1 at the right. @type {number | null} */
  #hover = null;

  /** @param {Spec} spec */
  constructor(spec) {
    this.#spec = spec;
    const names = Object.keys(spec.series);
    this.#figures = names.map(() => make("b", {}, "–"));
    const legend = names.map((name, index) =>
      make("span", {}, this.#figures[index], make("small", {}, swatch(COLORS[index]), name)),
    );
    const caption = make("figcaption", {}, make("h2", {}, spec.title), this.#note);
    this.element = make("figure", {}, caption, make("p", {}, ...legend), this.#canvas);
    this.#canvas.onpointermove = this.#canvas.onpointerleave = (event) => {
      this.#hover = event.type === "pointermove" ? event.offsetX / this.#canvas.clientWidth : null;
      this.#draw();
    };
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
  }

  /**
   * @param {number} time
   * @param {Interval} interval
   */
  add(time, interval) {
    this.#points = this.#points.filter((point) => time - point.time <= SPAN_SECONDS[1]);
    this.#points.push({ time, values: Object.values(this.#spec.series).map((it) => it(interval)) });
    this.#draw();
  }

  #draw() {
    const [points, { format, least }] = [this.#points, this.#spec];
    if (points.length === 0) return;
    const [pen, width, height] = [blank(this.#canvas), this.#canvas.clientWidth, this.#canvas.clientHeight];
    const now = points[points.length - 1].time;
    const span = Math.max(SPAN_SECONDS[0], now - points[0].time);
    const top = roundUp(Math.max(least, ...points.flatMap(({ values }) => values.filter(Number.isFinite))));
    const xOf = (/** @type {number} */ time) => (width - 3) * (1 - (now - time) / span);
    const yOf = (/** @type {number} */ value) => 13.5 + (height - 15) * (1 - value / top);

    pen.fillStyle = "#ffffff14";
    for (const value of [0, top / 2, top]) pen.fillRect(0, Math.floor(yOf(value)), width, 1);
    pen.fillStyle = "#8b96a5";
    pen.font = `10px ${getComputedStyle(this.#canvas).fontFamily}`;
    pen.fillText(format(top), 0, 9);

    const hover = this.#hover;
    const shown = points.find(({ time }) => hover !== null && xOf(time) >= hover * width) ?? points[points.length - 1];
    this.#note.textContent = hover === null ? `last ${duration(span)}` : `${duration(now - shown.time)} ago`;
    for (const [index, figure] of [...this.#figures.entries()].reverse()) {
      for (const run of runs(points.map(({ time, values }) => [time, values[index]]))) {
        plot(pen, run.map(([time, value]) => [xOf(time), yOf(value)]), yOf(0), COLORS[index]);
      }
      const value = shown.values[index];
      figure.textContent = Number.isFinite(value) ? format(value) : "–";
    }
    pen.fillStyle = "#ffffff66";
    if (hover !== null) pen.fillRect(xOf(shown.time), 13, 1, height);
  }
}

/**
 * Splits times and values wherever a value is unknown or readings are missing.
 * @param {number[][]} points
 */
function runs(points) {
  /** @type {number[][][]} */
  const all = [];
  let previous = -Infinity;
  for (const [time, value] of points) {
    const isKnown = Number.isFinite(value);
    if (isKnown && time - previous > GAP_SECONDS) all.push([]);
    if (isKnown) all[all.length - 1].push([time, value]);
    previous = isKnown ? time : -Infinity;
  }
  return all;
}

/** @type {(pen: CanvasRenderingContext2D, line: number[][], floor: number, color: string) => void} */
function plot(pen, line, floor, color) {
  pen.beginPath();
  // Starting just before the first point makes a lone one show as a dot.
  pen.moveTo(line[0][0] - 1, line[0][1]);
  for (const [x, y] of line) pen.lineTo(x, y);
  [pen.strokeStyle, pen.fillStyle, pen.lineWidth] = [color, `${color}1f`, 1.5];
  pen.lineJoin = pen.lineCap = "round";
  pen.stroke();
  pen.lineTo(line[line.length - 1][0], floor);
  pen.lineTo(line[0][0] - 1, floor);
  pen.fill();
}

/**
 * The next 1, 2 or 5 times a power of ten.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((step) => step * power >= value) ?? 10);
}
