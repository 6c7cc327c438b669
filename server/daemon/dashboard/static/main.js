// Puts the page together for whoever signed in, and keeps it up to date.

import { get, hasToken, inWorld, Problem, sleep } from "./api.js";
import { Charts } from "./charts.js";
import { Clients } from "./clients.js";
import { Commits } from "./commits.js";
import { action, find, say } from "./dom.js";
import { count } from "./format.js";
import { History } from "./history.js";
import { Inspector } from "./inspector.js";
import { Invites } from "./invites.js";
import { signIn, signOut } from "./login.js";
import { WorldMap } from "./map.js";

/** @import { World } from "./api.js" */

const POLL_MS = 1000;
/** After a slow round, the page rests this many times as long. */
const REST = 3;

const caller = await signIn();
const [isAdmin, seesServer] = [caller.role === "admin", !caller.world];
find("app", HTMLElement).hidden = false;
find("clients", HTMLElement).hidden = !isAdmin;
find("charts", HTMLElement).hidden = !seesServer;
find("sign-out", HTMLElement).onclick = signOut;
say("caller", caller.name === caller.role ? caller.name : `${caller.name}, ${caller.role}`);
say("sign-out", hasToken() ? "Sign out" : "Sign in");

const map = new WorldMap();
const commits = new Commits((box, author) => map.changed(box, author));
const history = new History(map, isAdmin);
const inspector = new Inspector(map, history);
const clients = isAdmin ? new Clients(map) : null;
const charts = seesServer ? new Charts() : null;
if (isAdmin && seesServer) new Invites();

/** The world on show, as it was at the last round. @type {World | null} */
let shown = null;
/** The version that the list of history is from. */
let listed = 0;

const switcher = find("world", HTMLSelectElement);
switcher.onchange = action(() => {
  window.history.replaceState(null, "", `?${new URLSearchParams({ world: switcher.value })}`);
  return refreshWorld();
});
// A hidden tab gives its connection back: a browser has only six for all its tabs.
document.onvisibilitychange = () => commits.close();

for (;;) {
  const start = performance.now();
  if (!document.hidden) await round();
  await sleep(Math.max(POLL_MS, REST * Math.min(POLL_MS, performance.now() - start)));
}

async function round() {
  try {
    const [reading] = await Promise.all([charts?.refresh(), refreshWorld()]);
    const isWritable = reading?.values.get("store_writable") !== 0;
    showStatus(isWritable ? "Live" : "Refusing edits: the disk is full or has failed", isWritable);
  } catch (error) {
    if (error instanceof Problem && error.status === 401) location.reload();
    showStatus(/** @type {Error} */ (error).message, false);
  }
}

async function refreshWorld() {
  /** @type {{worlds: World[]}} */
  const { worlds } = await get("v1/worlds");
  const names = worlds.map(({ name }) => name);
  if (names.join("/") !== [...switcher.options].map(({ value }) => value).join("/")) {
    switcher.replaceChildren(...names.map((name) => new Option(name, name)));
  }
  const wanted = [new URLSearchParams(location.search).get("world"), "main"];
  const [world] = [...wanted.flatMap((name) => worlds.filter((it) => it.name === name)), ...worlds];
  if (!world) throw new Error("There is no world.");
  say("world-facts", `generator: ${world.generator} · ${count(world.version, "commit")}`);

  const before = shown;
  shown = world;
  if (before?.id !== world.id || before.epoch !== world.epoch) {
    await open(world);
  } else if (before.version !== world.version) {
    if (!commits.isLive) map.changed();
    await inspector.refresh();
  }
  if (shown !== world) return;
  commits.follow(world);
  if (listed !== world.version && !history.isInUse) {
    listed = world.version;
    await history.refresh();
  }
  const [{ regions }] = await Promise.all([get(inWorld(world, "regions")), clients?.refresh(world)]);
  history.offerAuthors(map.clients.map(({ token }) => token));
  map.regions = world.bounds ? [{ name: "bounds", ...world.bounds }, ...regions] : regions;
  map.redraw();
}

/** @param {World} world */
async function open(world) {
  [switcher.value, document.title, listed] = [world.name, `${world.name} · Voxhold`, world.version];
  [map.clients, map.regions] = [[], []];
  commits.close();
  history.open(world);
  try {
    await Promise.all([map.open(world), inspector.open(world)]);
  } catch (error) {
    shown = null;
    throw error;
  }
}

/** @type {(text: string, isWell: boolean) => void} */
function showStatus(text, isWell) {
  say("status", text);
  find("status", HTMLElement).className = isWell ? "" : "failed";
}
