// Fetches, keeps and draws one world's map tiles, and fetches again those that an edit touched.

import { inWorld, Problem, request, sleep } from "./api.js";
import { pair, WORLD_LIMIT } from "./view.js";

/** @import { Box, World } from "./api.js" */
/** @import { Place, View } from "./view.js" */
/**
 * @typedef {object} Tile
 * @property {number} level
 * @property {Place} at
 * @property {ImageBitmap | null} image
 * @property {boolean} isStale
 * @property {boolean} isResting Whether it is being fetched, or was just now.
 */

/** A browser opens six connections to a server, and the rest of the page needs some. */
const FETCHES = 3;
/** Tiles kept beyond those in view, at 64 KB each. */
const SPARE = 600;
const REST_MS = 400;
const REST_AFTER_FAILURE_MS = 2000;
/** How many cells to the south and east a build's shadow and slope can reach. */
const REACH = 16;

export class Tiles {
  /** The least recently drawn come first. @type {Map<string, Tile>} */
  #tiles = new Map();
  /** Those in view, the middle first. @type {Tile[]} */
  #wanted = [];
  #fetches = 0;
  #world;
  #layout;
  #onchange;

  /**
   * @param {World} world
   * @param {{tile_pixels: number, max_level: number}} layout
   * @param {() => void} onchange
   */
  constructor(world, layout, onchange) {
    this.#world = world;
    this.#layout = layout;
    this.#onchange = onchange;
  }

  /** Whether a tile in view is missing or out of date. */
  get isBusy() {
    return this.#fetches > 0 || this.#wanted.some((tile) => tile.isStale);
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {View} view
   */
  draw(pen, view) {
    const level = Math.min(this.#layout.max_level, Math.max(0, Math.ceil(-Math.log2(view.scale))));
    const side = this.#side(level);
    const [first, last] = [view.toWorld([0, 0]), view.toWorld(view.size)].map((corner) =>
      pair((axis) => Math.floor(Math.max(-WORLD_LIMIT, Math.min(WORLD_LIMIT, corner[axis])) / side)),
    );
    pen.imageSmoothingEnabled = view.scale < 2;
    this.#wanted = [];
    for (let z = first[1]; z <= last[1]; z++) {
      for (let x = first[0]; x <= last[0]; x++) {
        const tile = this.#use(level, [x, z]);
        this.#wanted.push(tile);
        if (tile.image) this.#paint(pen, view, tile, tile);
        else this.#standIn(pen, view, tile);
      }
    }
    const remoteness = (/** @type {Tile} */ { at }) =>
      Math.hypot(...pair((axis) => (at[axis] + 0.5) * side - view.centre[axis]));
    this.#wanted.sort((a, b) => remoteness(a) - remoteness(b));
    for (const [key, tile] of this.#tiles) {
      if (this.#tiles.size <= this.#wanted.length + SPARE) break;
      tile.image?.close();
      this.#tiles.delete(key);
    }
    this.#fetchMore();
  }

  /** @param {Box} [box] What changed. By default, anything may have. */
  outdate(box) {
    for (const tile of this.#tiles.values()) {
      const [side, margin] = [this.#side(tile.level), REACH * 2 ** tile.level];
      const meets = (/** @type {number} */ at, /** @type {number} */ axis) =>
        !box || (box.min[axis] < (at + 1) * side + margin && box.max[axis] > at * side - margin);
      tile.isStale ||= meets(tile.at[0], 0) && meets(tile.at[1], 2);
    }
    this.#fetchMore();
  }

  /** Stops fetching. */
  close() {
    this.#wanted = [];
  }

  /** @param {number} level */
  #side(level) {
    return this.#layout.tile_pixels * 2 ** level;
  }

  /** @type {(level: number, at: Place) => Tile} */
  #use(level, at) {
    const key = keyOf(level, at);
    const tile = this.#tiles.get(key) ?? { level, at, image: null, isStale: true, isResting: false };
    this.#tiles.delete(key);
    this.#tiles.set(key, tile);
    return tile;
  }

  /**
   * Draws what other levels have of a tile that hasn't arrived.
   * @type {(pen: CanvasRenderingContext2D, view: View, tile: Tile) => void}
   */
  #standIn(pen, view, tile) {
    for (let up = 1; up <= 5; up++) {
      const at = pair((axis) => Math.floor(tile.at[axis] / 2 ** up));
      const coarser = this.#tiles.get(keyOf(tile.level + up, at));
      if (coarser?.image) return this.#paint(pen, view, coarser, tile);
    }
    for (let quarter = 0; quarter < 4; quarter++) {
      const at = pair((axis) => tile.at[axis] * 2 + ((quarter >> axis) & 1));
      const finer = this.#tiles.get(keyOf(tile.level - 1, at));
      if (finer) this.#paint(pen, view, finer, finer);
    }
  }

  /**
   * Draws the part of `source` that lies over `place`.
   * @type {(pen: CanvasRenderingContext2D, view: View, source: Tile, place: Tile) => void}
   */
  #paint(pen, view, source, place) {
    if (!source.image) return;
    const parts = 2 ** (source.level - place.level);
    const pixels = this.#layout.tile_pixels / parts;
    const [u, v] = pair((axis) => (place.at[axis] - source.at[axis] * parts) * pixels);
    // Edges on whole device pixels leave no hairlines between tiles.
    const [[left, top], [right, bottom]] = [0, 1].map((far) =>
      view
        .toScreen(pair((axis) => (place.at[axis] + far) * this.#side(place.level)))
        .map((edge) => Math.round(edge * devicePixelRatio) / devicePixelRatio),
    );
    pen.drawImage(source.image, u, v, pixels, pixels, left, top, right - left, bottom - top);
  }

  #fetchMore() {
    const due = this.#wanted.filter((tile) => tile.isStale && !tile.isResting);
    due.sort((a, b) => Number(a.image !== null) - Number(b.image !== null));
    for (const tile of due.slice(0, FETCHES - this.#fetches)) this.#fetch(tile);
  }

  /** @param {Tile} tile */
  async #fetch(tile) {
    this.#fetches++;
    [tile.isStale, tile.isResting] = [false, true];
    let rest = REST_MS;
    try {
      const response = await request(inWorld(this.#world, `map/tiles/${keyOf(tile.level, tile.at)}`));
      const image = await createImageBitmap(await response.blob());
      tile.image?.close();
      tile.image = image;
    } catch (error) {
      tile.isStale = true;
      rest = REST_AFTER_FAILURE_MS;
      // The next tile would fare no better, so this turn is held back too.
      if (error instanceof Problem && error.status !== 500) await sleep(rest);
    }
    this.#fetches--;
    setTimeout(() => {
      tile.isResting = false;
      if (tile.isStale) this.#fetchMore();
    }, rest);
    this.#fetchMore();
    this.#onchange();
  }
}

/** @type {(level: number, at: Place) => string} */
const keyOf = (level, [x, z]) => `${level}/${x}/${z}`;
