// Talks to the server. The token stays in this tab, and travels only in the Authorization header.

/** @typedef {[number, number, number]} Point */
/** @typedef {{min: Point, max: Point}} Box The maximum is excluded. */
/** @typedef {{name: string, role: string, world?: string | null}} Caller */
/**
 * @typedef {object} World
 * @property {string} name
 * @property {string} id
 * @property {string} epoch
 * @property {number} version
 * @property {string} generator
 * @property {Point} spawn
 * @property {Box | null} bounds
 */

const TOKEN_KEY = "voxhold-token";

/** A refusal, with the server's own words as its message. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {string} detail
   */
  constructor(status, detail) {
    super(detail);
    this.status = status;
  }
}

/** @param {string | null} token */
export function keepToken(token) {
  if (token === null) sessionStorage.removeItem(TOKEN_KEY);
  else sessionStorage.setItem(TOKEN_KEY, token);
}

export function hasToken() {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/**
 * @param {World} world
 * @param {string} rest
 */
export function inWorld(world, rest) {
  return `v1/worlds/${encodeURIComponent(world.name)}/${rest}`;
}

/**
 * @param {string} path Relative to the page, so that a proxy may serve it under any prefix.
 * @param {RequestInit} options
 */
export async function request(path, options = {}) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = new Headers(token === null ? {} : { authorization: `Bearer ${encodeURIComponent(token)}` });
  const response = await fetch(path, { ...options, headers }).catch(() => {
    throw new Problem(0, "The server doesn't answer.");
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Problem(response.status, problem.detail ?? `The server answered ${response.status}.`);
}

/**
 * @param {string} path
 * @returns {Promise<any>}
 */
export async function get(path) {
  return (await request(path)).json();
}

/**
 * @param {string} path
 * @param {object} body
 * @returns {Promise<any>}
 */
export async function post(path, body) {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

/** @param {string} path */
export async function remove(path) {
  await request(path, { method: "DELETE" });
}

/** @param {number} ms */
export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
