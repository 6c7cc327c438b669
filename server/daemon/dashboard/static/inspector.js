// What is selected on the map, a voxel or an area, and what it holds.

import { get, inWorld } from "./api.js";
import { boxOf } from "./commits.js";
import { action, find, say, toast } from "./dom.js";
import { spanned } from "./map.js";
import { WORLD_LIMIT } from "./view.js";

/** @import { Box, Point, World } from "./api.js" */
/** @import { History } from "./history.js" */
/** @import { WorldMap } from "./map.js" */
/** @import { Place } from "./view.js" */

export class Inspector {
  #map;
  #history;
  /** @type {World | null} */
  #world = null;
  /** @type {Point | null} */
  #voxel = null;
  /** By material name, for the first materials of the world. @type {Map<string, string>} */
  #colors = new Map();

  /**
   * @param {WorldMap} map
   * @param {History} history Follows the selection.
   */
  constructor(map, history) {
    this.#map = map;
    this.#history = history;
    map.view.onpick = (place) => action(() => this.#pickTop(place))();
    map.view.onarea = (from, to) => action(() => this.#pickArea(from, to))();
    find("deselect", HTMLElement).onclick = action(() => this.#select(null, null));
    find("step-up", HTMLElement).onclick = action(() => this.#step(1));
    find("step-down", HTMLElement).onclick = action(() => this.#step(-1));
    find("go", HTMLFormElement).onsubmit = action(() => this.#go(find("go-to", HTMLInputElement).value));
  }

  /** @param {World} world */
  open(world) {
    [this.#world, this.#colors] = [world, new Map()];
    return this.#select(null, null);
  }

  /** Reads the selected voxel again. */
  async refresh() {
    const [world, at] = [this.#world, this.#voxel];
    if (!world || !at) return;
    /** @type {{block: string, channels?: Record<string, number | string>}} */
    const { block, channels = {} } = await get(inWorld(world, `voxels/${at.join("/")}`));
    const colors = this.#colors;
    if (!colors.has(block)) {
      const { materials } = await get(inWorld(world, `materials?from=${colors.size}`));
      for (const material of materials) colors.set(material.name, material.class === "air" ? "" : material.color);
    }
    if (this.#voxel !== at) return;
    const facts = [at.join(", "), ...Object.entries(channels).map((channel) => channel.join(" "))];
    describe(block, facts.join(" · "), colors.get(block));
  }

  /** @param {string} text */
  async #go(text) {
    const numbers = text.replaceAll("−", "-").split(/[\s,;/()[\]xyz=:]+/i).filter(Boolean).map(Number);
    if (![2, 3].includes(numbers.length) || !numbers.every((it) => Math.abs(it) <= WORLD_LIMIT)) {
      throw new Error("Give two or three coordinates, such as 120, -40. The world ends at ±2⁵².");
    }
    const [x, second, third] = numbers.map(Math.floor);
    this.#map.view.show([x, third ?? second], Math.max(1, this.#map.view.scale));
    await (third === undefined ? this.#pickTop([x, second]) : this.#pick([x, second, third]));
  }

  /** @param {Place} place */
  async #pickTop([x, z]) {
    const world = this.#world;
    if (!world) return;
    const { hit } = await get(inWorld(world, `map/top/${x}/${z}`));
    if (this.#world !== world) return;
    if (hit) return this.#pick(hit.at);
    toast(`There is only air at x ${x}, z ${z}.`);
    await this.#pickArea([x, z], [x, z]);
  }

  /** @param {Point} at */
  #pick(at) {
    return this.#select(boxOf({ at }), at);
  }

  /** @param {number} rise */
  async #step(rise) {
    if (this.#voxel) await this.#pick([this.#voxel[0], this.#voxel[1] + rise, this.#voxel[2]]);
  }

  /** @type {(from: Place, to: Place) => Promise<void>} */
  #pickArea(from, to) {
    const [[west, north], [east, south]] = spanned(from, to);
    describe(`${east - west} × ${south - north}, at every height`, `x ${west} to ${east - 1} · z ${north} to ${south - 1}`);
    return this.#select({ min: [west, -WORLD_LIMIT, north], max: [east, WORLD_LIMIT + 1, south] }, null);
  }

  /** @type {(selection: Box | null, voxel: Point | null) => Promise<void>} */
  async #select(selection, voxel) {
    [this.#map.selection, this.#voxel] = [selection, voxel];
    this.#map.redraw();
    await Promise.all([this.refresh(), this.#history.select(selection, voxel ? "this voxel" : "this area")]);
    find("inspector-hint", HTMLElement).hidden = this.#map.selection !== null;
    for (const id of ["inspected", "deselect"]) find(id, HTMLElement).hidden = this.#map.selection === null;
    for (const id of ["step-up", "step-down"]) find(id, HTMLElement).hidden = this.#voxel === null;
  }
}

/** @type {(name: string, facts: string, color?: string) => void} */
function describe(name, facts, color = "") {
  say("inspected-name", name);
  say("inspected-facts", facts);
  find("inspected-color", HTMLElement).style.backgroundColor = color;
}
