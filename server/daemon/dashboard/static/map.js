// The map: tiles, with clients, regions, fresh edits and the selection drawn over them.

import { get, inWorld } from "./api.js";
import { action, blank, find, say } from "./dom.js";
import { colorOf, count } from "./format.js";
import { Tiles } from "./tiles.js";
import { pair, View } from "./view.js";

/** @import { Box, World } from "./api.js" */
/** @import { Client } from "./clients.js" */
/** @import { Place } from "./view.js" */

const FLASH_MS = 1200;
const FLASHES = 64;
/** With more clients than this in view, names would hide the map. */
const LABELS = 40;
const INK = "#0d1117";

export class WorldMap {
  #canvas = find("map", HTMLCanvasElement);
  view = new View(this.#canvas);
  /** @type {Client[]} */
  clients = [];
  /** @type {(Box & {name: string})[]} */
  regions = [];
  /** @type {Box | null} */
  selection = null;

  /** @type {World | null} */
  #world = null;
  /** @type {Tiles | null} */
  #tiles = null;
  /** @type {{box: Box, color: string, time: number}[]} */
  #flashes = [];
  #isDue = false;

  constructor() {
    this.view.onchange = () => this.redraw();
    new ResizeObserver(() => this.redraw()).observe(this.#canvas);
    this.#canvas.addEventListener("pointermove", (event) => {
      const [x, z] = this.view.voxelUnder(event);
      say("pointer", `x ${x}   z ${z}`);
    });
    find("zoom-in", HTMLElement).onclick = () => this.view.zoom(2);
    find("zoom-out", HTMLElement).onclick = () => this.view.zoom(0.5);
    find("home", HTMLElement).onclick = action(() => this.#world && this.open(this.#world));
  }

  /**
   * Shows a world at its spawn point or, where there is only what was built, all of that.
   * @param {World} world
   */
  async open(world) {
    this.#world = world;
    this.#tiles?.close();
    [this.#tiles, this.#flashes] = [null, []];
    const layout = await get(inWorld(world, "map"));
    if (this.#world !== world) return;
    this.#tiles = new Tiles(world, layout, () => this.redraw());
    if (world.generator === "void" && layout.edited) this.view.fit(...corners(layout.edited));
    else this.view.show([world.spawn[0], world.spawn[2]], 1);
  }

  /**
   * @param {Box} [box] By default, anything may have changed.
   * @param {string} [author]
   */
  changed(box, author) {
    this.#tiles?.outdate(box);
    if (box && author !== undefined && !matchMedia("(prefers-reduced-motion)").matches) {
      const flash = { box, color: colorOf(author), time: performance.now() };
      this.#flashes = [...this.#flashes.slice(1 - FLASHES), flash];
    }
    this.redraw();
  }

  redraw() {
    this.#canvas.ariaBusy = "true";
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      this.#draw();
    });
  }

  #draw() {
    const [pen, view, now] = [blank(this.#canvas), this.view, performance.now()];
    this.#tiles?.draw(pen, view);
    pen.font = `600 12px ${getComputedStyle(this.#canvas).fontFamily}`;
    pen.textBaseline = "middle";

    pen.setLineDash([5, 4]);
    for (const region of this.regions) {
      const [left, top, width] = this.#outline(pen, corners(region), "#ffffffcc");
      if (width > 48) label(pen, region.name, left, top - 13, "#ffffff");
    }
    pen.setLineDash([]);
    this.#flashes = this.#flashes.filter(({ time }) => now - time < FLASH_MS);
    for (const { box, color, time } of this.#flashes) {
      pen.globalAlpha = 1 - (now - time) / FLASH_MS;
      this.#outline(pen, corners(box), color, 2 + (8 * (now - time)) / FLASH_MS);
    }
    pen.globalAlpha = 1;
    if (view.marquee) this.#outline(pen, spanned(...view.marquee), "#ffffff");
    else if (this.selection) this.#outline(pen, corners(this.selection), "#ffffff");
    this.#drawClients(pen);

    const voxels = 2 ** Math.round(Math.log2(90 / view.scale));
    say("scale", count(voxels, "voxel"));
    find("scale", HTMLElement).style.width = `${voxels * view.scale}px`;
    this.#canvas.ariaBusy = String(this.#tiles?.isBusy ?? true);
    if (this.#flashes.length > 0) this.redraw();
  }

  /** @param {CanvasRenderingContext2D} pen */
  #drawClients(pen) {
    const [width, height] = this.view.size;
    const shown = this.clients
      .flatMap(({ token, view }) => (view ? { token, at: this.view.toScreen([view[0], view[2]]) } : []))
      .filter(({ at: [x, y] }) => x > -100 && y > -20 && x < width + 20 && y < height + 20);
    for (const { token, at } of shown) {
      const [x, y] = at;
      [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [colorOf(token), INK, 2];
      pen.beginPath();
      pen.arc(x, y, 6.5, 0, 2 * Math.PI);
      pen.fill();
      pen.stroke();
      if (shown.length <= LABELS) label(pen, token, x + 11, y, colorOf(token));
    }
  }

  /**
   * Frames an area, large enough to see at any scale. Returns the frame's left, top and width.
   * @param {CanvasRenderingContext2D} pen
   * @param {[Place, Place]} area
   * @param {string} color
   */
  #outline(pen, area, color, margin = 1) {
    const [low, high] = area.map((corner) => this.view.toScreen(corner));
    const grow = pair((axis) => Math.max(margin, (10 - high[axis] + low[axis]) / 2));
    // A frame far larger than the screen would take long to dash.
    const [left, top] = pair((axis) => Math.max(-40, low[axis] - grow[axis]));
    const [right, bottom] = pair((axis) => Math.min(this.view.size[axis] + 40, high[axis] + grow[axis]));
    if (left >= right || top >= bottom) return [left, top, 0];
    for (const [style, width] of /** @type {const} */ ([[`${INK}80`, 3.5], [color, 1.5]])) {
      [pen.strokeStyle, pen.lineWidth] = [style, width];
      pen.strokeRect(left, top, right - left, bottom - top);
    }
    return [left, top, right - left];
  }
}

/**
 * The corners of the smallest area that holds two voxels.
 * @type {(a: Place, b: Place) => [Place, Place]}
 */
export const spanned = (a, b) => [
  pair((axis) => Math.min(a[axis], b[axis])),
  pair((axis) => Math.max(a[axis], b[axis]) + 1),
];

/** @type {(box: Box) => [Place, Place]} */
export const corners = ({ min, max }) => [[min[0], min[2]], [max[0], max[2]]];

/** @type {(pen: CanvasRenderingContext2D, text: string, x: number, y: number, color: string) => void} */
function label(pen, text, x, y, color) {
  pen.fillStyle = `${INK}d9`;
  pen.beginPath();
  pen.roundRect(x, y - 10, pen.measureText(text).width + 14, 20, 5);
  pen.fill();
  pen.fillStyle = color;
  pen.fillText(text, x + 7, y + 0.5);
}
