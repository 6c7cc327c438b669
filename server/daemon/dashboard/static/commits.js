// Follows a world's commits as server-sent events. EventSource can't send a token, so this uses fetch.

import { inWorld, request } from "./api.js";

/** @import { Box, Point, World } from "./api.js" */
/** @typedef {{at: Point} | Box | {chunk: Point}} Change */

/** A stream that brings more than this in a second is dropped: redrawing everything is cheaper. */
const FLOOD_CHARS = 256_000;
const RETRY_MS = 5000;
const CHUNK_SIDE = 32;

export class Commits {
  /** Whether every commit is being heard of. */
  isLive = false;
  /** @type {AbortController | null} */
  #stream = null;
  #retryAt = 0;
  #onchange;

  /** @param {(box?: Box, author?: string) => void} onchange Gets no box if anything may have changed. */
  constructor(onchange) {
    this.#onchange = onchange;
  }

  /**
   * Opens the stream, unless it is open or has just failed.
   * @param {World} world
   */
  async follow(world) {
    if (this.#stream || performance.now() < this.#retryAt) return;
    const stream = (this.#stream = new AbortController());
    // The page polls the world's version meanwhile, so a failure here costs only promptness.
    await this.#read(world, stream.signal).catch(() => {});
    if (this.#stream !== stream) return;
    if (this.isLive) this.#onchange();
    this.close();
    this.#retryAt = performance.now() + RETRY_MS;
  }

  close() {
    this.#stream?.abort();
    [this.#stream, this.isLive, this.#retryAt] = [null, false, 0];
  }

  /** @type {(world: World, signal: AbortSignal) => Promise<void>} */
  async #read(world, signal) {
    const { body } = await request(inWorld(world, "commits"), { signal, cache: "no-store" });
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let [unfinished, chars, since] = ["", 0, performance.now()];
    for (let text; (text = (await reader?.read())?.value); ) {
      if (performance.now() - since > 1000) [chars, since] = [0, performance.now()];
      chars += text.length;
      if (chars > FLOOD_CHARS || signal.aborted) return;
      const events = (unfinished + text).split("\n\n");
      unfinished = events.pop() ?? "";
      for (const event of events) this.#hear(event);
    }
  }

  /** @param {string} event */
  #hear(event) {
    const field = (/** @type {string} */ name) =>
      event.split("\n").find((line) => line.startsWith(`${name}:`))?.slice(name.length + 1).trim();
    const [name, data] = [field("event"), field("data")];
    if (name === "commit" && data) {
      /** @type {{author: string, changes: Change[]}} */
      const { author, changes } = JSON.parse(data);
      if (changes.length > 0) this.#onchange(changes.map(boxOf).reduce(hull), author);
    } else if (name) {
      this.isLive = true;
      this.#onchange();
    }
  }
}

/**
 * @param {Change} change
 * @returns {Box}
 */
export function boxOf(change) {
  if ("min" in change) return change;
  const [corner, side] = "at" in change ? [change.at, 1] : [change.chunk, CHUNK_SIDE];
  return { min: point((axis) => corner[axis] * side), max: point((axis) => (corner[axis] + 1) * side) };
}

/** @type {(a: Box, b: Box) => Box} */
const hull = (a, b) => ({
  min: point((axis) => Math.min(a.min[axis], b.min[axis])),
  max: point((axis) => Math.max(a.max[axis], b.max[axis])),
});

/** @type {(part: (axis: number) => number) => Point} */
const point = (part) => [part(0), part(1), part(2)];
