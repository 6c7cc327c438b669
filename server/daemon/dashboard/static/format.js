// Numbers, times and names as people read them.

const whole = new Intl.NumberFormat("en");
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} value */
export function short(value) {
  return brief.format(value < 10 ? Math.round(value * 10) / 10 : value);
}

/**
 * @param {number} value
 * @param {string} noun In the singular.
 */
export function count(value, noun) {
  return `${whole.format(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} value */
export function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, value) / 0.9995) / 3));
  return `${short(value / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} seconds */
export function latency(seconds) {
  return seconds < 1 ? `${short(seconds * 1000)} ms` : `${short(seconds)} s`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return `${Math.max(0, Math.floor(seconds))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} d`;
}

const COLORS = ["#ffb454", "#ff7eb6", "#5cd6ff", "#c3a1ff", "#ffe566", "#ff8a70", "#6ef0c8"];
/** @type {Map<string, string>} */
const given = new Map();

/**
 * The colour of a token's name, the same all over the page.
 * @param {string} name
 */
export function colorOf(name) {
  const color = given.get(name) ?? COLORS[given.size % COLORS.length];
  given.set(name, color);
  return color;
}
