// Which part of the world the map shows, and how pointers, the wheel and keys change that.

/** @typedef {[number, number]} Place An x and a z in voxels, or an x and a y in CSS pixels. */

const CLOSEST = 32;
const FURTHEST = 2 ** -16;
export const WORLD_LIMIT = 2 ** 52;
/** A pointer that moves fewer pixels than this has clicked. */
const SLIP = 4;

export class View {
  /** @type {Place} */
  centre = [0, 0];
  /** Pixels for each voxel. */
  scale = 1;
  /** The corners of the area that is being dragged out. @type {[Place, Place] | null} */
  marquee = null;
  onchange = () => {};
  /** @type {(voxel: Place) => void} */
  onpick = () => {};
  /** @type {(from: Place, to: Place) => void} */
  onarea = () => {};

  #canvas;
  /** @type {Map<number, Place>} */
  #pointers = new Map();
  #travelled = 0;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#drag(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#release(event);
    canvas.onkeydown = (event) => this.#type(event);
    canvas.addEventListener("wheel", (event) => this.#roll(event), { passive: false });
  }

  /** @returns {Place} */
  get size() {
    return [this.#canvas.clientWidth, this.#canvas.clientHeight];
  }

  /**
   * @param {Place} pixel
   * @returns {Place}
   */
  toWorld(pixel) {
    const size = this.size;
    return pair((axis) => this.centre[axis] + (pixel[axis] - size[axis] / 2) / this.scale);
  }

  /**
   * @param {Place} place
   * @returns {Place}
   */
  toScreen(place) {
    const size = this.size;
    return pair((axis) => (place[axis] - this.centre[axis]) * this.scale + size[axis] / 2);
  }

  /** @param {MouseEvent} event */
  voxelUnder(event) {
    const place = this.toWorld([event.offsetX, event.offsetY]);
    return pair((axis) => Math.floor(place[axis]));
  }

  /** @param {Place} centre */
  show(centre, scale = this.scale) {
    this.centre = pair((axis) => clamp(centre[axis], -WORLD_LIMIT, WORLD_LIMIT));
    this.scale = clamp(scale, FURTHEST, CLOSEST);
    this.onchange();
  }

  /**
   * Shows all of an area.
   * @param {Place} min
   * @param {Place} max
   */
  fit(min, max) {
    const scale = Math.min(4, ...pair((axis) => this.size[axis] / (max[axis] - min[axis])));
    this.show(pair((axis) => (min[axis] + max[axis]) / 2), 2 ** Math.floor(Math.log2(scale)));
  }

  /**
   * @param {number} factor
   * @param {Place} pivot The pixel that stays where it is.
   */
  zoom(factor, pivot = pair((axis) => this.size[axis] / 2)) {
    const [fixed, scale] = [this.toWorld(pivot), clamp(this.scale * factor, FURTHEST, CLOSEST)];
    const shrink = this.scale / scale;
    this.show(pair((axis) => fixed[axis] + (this.centre[axis] - fixed[axis]) * shrink), scale);
  }

  /** @param {Place} pixels */
  #pan(pixels) {
    this.show(pair((axis) => this.centre[axis] - pixels[axis] / this.scale));
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return;
    this.#canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
    this.#travelled = this.#pointers.size > 1 ? Infinity : 0;
    if (event.shiftKey) this.marquee = [this.voxelUnder(event), this.voxelUnder(event)];
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    /** @type {Place} */
    const now = [event.offsetX, event.offsetY];
    this.#pointers.set(event.pointerId, now);
    this.#travelled += distance(before, now);
    if (this.marquee) {
      this.marquee[1] = this.voxelUnder(event);
      this.onchange();
      return;
    }
    // With two fingers, the point between them is what stays under the hand.
    const other = [...this.#pointers.values()].find((pointer) => pointer !== now);
    const factor = other ? Math.max(1, distance(now, other)) / Math.max(1, distance(before, other)) : 1;
    if (other) this.zoom(factor, pair((axis) => (before[axis] + other[axis]) / 2));
    this.#pan(pair((axis) => (now[axis] - before[axis]) / this.#pointers.size));
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const marquee = this.marquee;
    this.marquee = null;
    if (!this.#pointers.delete(event.pointerId) || event.type !== "pointerup") return;
    if (this.#travelled < SLIP) this.onpick(this.voxelUnder(event));
    else if (marquee) this.onarea(...marquee);
  }

  /** @param {WheelEvent} event */
  #roll(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 40);
    this.zoom(2 ** (-pixels / (event.ctrlKey ? 60 : 240)), [event.offsetX, event.offsetY]);
  }

  /** @param {KeyboardEvent} event */
  #type(event) {
    /** @type {Record<string, () => void>} */
    const keys = {
      ArrowLeft: () => this.#pan([96, 0]),
      ArrowRight: () => this.#pan([-96, 0]),
      ArrowUp: () => this.#pan([0, 96]),
      ArrowDown: () => this.#pan([0, -96]),
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      Enter: () => this.onpick(pair((axis) => Math.floor(this.centre[axis]))),
    };
    if (!Object.hasOwn(keys, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  }
}

/**
 * @param {(axis: 0 | 1) => number} part
 * @returns {Place}
 */
export function pair(part) {
  return [part(0), part(1)];
}

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

/** @type {(from: Place, to: Place) => number} */
const distance = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);
