// Reads /metrics, and turns two readings into rates and quantiles.

import { request } from "./api.js";

/** Values by name, with their labels and without `voxhold_`. @typedef {Map<string, number>} Values */
/** @typedef {{time: number, values: Values}} Reading */

/** @returns {Promise<Reading>} */
export async function read() {
  const text = await (await request("metrics")).text();
  const lines = [...text.matchAll(/^voxhold_(.+) (\S+)$/gm)];
  return {
    time: performance.now() / 1000,
    values: new Map(lines.map(([, name, value]) => [name, Number(value)])),
  };
}

/** What happened between two readings. A figure that can't be told is NaN. */
export class Interval {
  #before;
  #after;

  /**
   * @param {Reading} before
   * @param {Reading} after
   */
  constructor(before, after) {
    this.#before = before;
    this.#after = after;
  }

  /** @param {string} gauge */
  value(gauge) {
    return this.#after.values.get(gauge) ?? NaN;
  }

  /**
   * For each second.
   * @param {string} counter
   */
  rate(counter) {
    return this.#rise(`${counter}_total`) / (this.#after.time - this.#before.time);
  }

  /**
   * Interpolates within a bucket, as Prometheus does.
   * @param {string} histogram
   * @param {number} share
   */
  quantile(histogram, share) {
    const rank = share * this.#rise(`${histogram}_count`);
    if (!(rank > 0)) return NaN;
    const prefix = `${histogram}_bucket{le="`;
    let [low, below] = [0, 0];
    for (const name of this.#after.values.keys()) {
      if (!name.startsWith(prefix)) continue;
      const [high, within] = [parseFloat(name.slice(prefix.length)), this.#rise(name)];
      if (!Number.isFinite(high)) break;
      if (within >= rank) return low + ((high - low) * (rank - below)) / (within - below);
      [low, below] = [high, within];
    }
    return low;
  }

  /** @param {string} name */
  #rise(name) {
    const rise = this.value(name) - (this.#before.values.get(name) ?? NaN);
    // A counter falls only when the server has restarted.
    return rise < 0 ? NaN : rise;
  }
}
