// The dashboard as its users meet it, in headless Chromium.

import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { Interval } from "../static/metrics.js";
import { exited, Rig, settled } from "./rig.js";

const MARKUP = '<img src=x onerror="alert(1)">';
const rig = new Rig();
let page;

const button = (name, on = page) => on.getByRole("button", { name, exact: true });
const shows = (selector, hasText, on = page) => on.locator(selector, { hasText }).first().waitFor();
const fill = (world, min, max, block, token) =>
  rig.api("POST", `worlds/${world}/edits`, { ops: [{ fill: { min, max, block } }] }, token);
const blockAt = async (at) => (await rig.api("GET", `worlds/main/voxels/${at.join("/")}`)).block;

/** Waits for the strongest colour of the map, a few pixels from its middle. */
function hueIs(hue) {
  return page.waitForFunction((hue) => {
    const map = document.getElementById("map");
    const [x, y] = [map.width / 2 + 12, map.height / 2 + 12];
    const [red, green, blue, alpha] = map.getContext("2d").getImageData(x, y, 1, 1).data;
    const parts = { red, green, blue };
    return hue === "void" ? alpha === 0 : parts[hue] > 0 && parts[hue] === Math.max(red, green, blue);
  }, hue, { polling: 100 });
}

async function goTo(text) {
  await page.getByLabel("Go to").fill(text);
  await page.keyboard.press("Enter");
}

/** The x and z under a pixel of the page. */
async function under(x, y) {
  await page.mouse.move(x, y);
  return (await page.locator("#pointer").textContent()).match(/-?\d+/g).map(Number);
}

before(async () => {
  await rig.start("7");
  page = await rig.open(rig.link);
});
afterEach(() => assert.deepEqual(rig.faults.splice(0), []));
after(() => rig.stop());

test("the terminal's link signs in, leaves the address bar and shows the terrain", async () => {
  assert.equal(rig.link, `${rig.endpoint.http}/#token=${rig.endpoint.token}`);
  await shows("#status", "Live");
  assert.equal(page.url(), `${rig.endpoint.http}/`);
  await settled(page);
  await hueIs("green");
});

test("dragging pans, and the wheel zooms about the pointer", async () => {
  const grabbed = await under(200, 200);
  await page.mouse.down();
  await page.mouse.move(300, 250, { steps: 2 });
  await page.mouse.up();
  assert.deepEqual(await under(300, 250), grabbed);
  await page.mouse.wheel(0, -480);
  await shows("#scale", /^(16|32) voxels$/);
  assert.deepEqual(await under(301, 251), grabbed);
  assert.deepEqual(await under(341, 251), [grabbed[0] + 10, grabbed[1]]);
  await button("Back to the start").click();
  await shows("#scale", /^(64|128) voxels$/);
});

test("an edit shows live, with its author, and a rollback takes back only theirs", async () => {
  const { token } = await rig.api("POST", "tokens", { name: "vandal", role: "builder" });
  await rig.api("POST", "worlds/main/materials", { materials: [{ name: MARKUP, color: "#ee2222" }] });
  await fill("main", [-30, 900, -30], [30, 901, 30], MARKUP, token);
  await fill("main", [-30, 900, -30], [-29, 901, -29], "blue");
  await hueIs("red");

  await page.locator("#map").click();
  await shows("#inspected-name", MARKUP);
  await shows("#history-list li", `air → ${MARKUP}`);
  assert.equal(await page.locator("aside img").count(), 0);
  await button("The voxel above").click();
  await shows("#inspected-name", /^air$/);
  await button("Clear").click();

  await page.getByLabel("Author").selectOption("vandal");
  await button("Roll back…").click();
  await shows("#confirm", "That changes 3,599 voxels. It leaves alone 1 voxel");
  await button("Cancel").click();
  assert.equal(await blockAt([0, 900, 0]), MARKUP);
  await button("Roll back…").click();
  await button("Roll back").click();
  await hueIs("green");
  assert.deepEqual([await blockAt([0, 900, 0]), await blockAt([-30, 900, -30])], ["air", "blue"]);
  await page.getByLabel("Author").selectOption("");
});

test("undo within a dragged area leaves the rest of the commit", async () => {
  await fill("main", [-100, 800, -100], [100, 801, 100], "red");
  const [x, z] = await under(260, 300);
  await page.keyboard.down("Shift");
  await page.mouse.down();
  await page.mouse.move(269, 304);
  await page.mouse.up();
  await page.keyboard.up("Shift");
  await shows("#inspected-name", "10 × 5");
  await shows("#history-list li:first-child", "50 voxels");
  await button("Undo").first().click();
  await button("Roll back").click();
  await shows("#toasts p", "Rolled back 50 voxels");
  assert.deepEqual([await blockAt([x, 800, z]), await blockAt([x - 1, 800, z])], ["air", "red"]);
});

test("a copied invite lets a client in, who is listed, found and kicked", async () => {
  await button("Invites").click();
  await page.getByLabel("Name", { exact: true }).fill(MARKUP);
  await button("Create").click();
  await shows("#toasts .failed", "letters, digits");
  assert.match(rig.faults.pop(), /status of 400/);
  await page.getByLabel("Name", { exact: true }).fill("guest");
  await button("Create").click();
  await button("Copy").click();
  await shows("#toasts p", "Copied");
  const invite = await page.evaluate(() => navigator.clipboard.readText());
  await button("Close").click();

  const gone = exited(await rig.join(invite, [5000, 0, -7000], [5002, 2, -6998]));
  await shows("#client-list li", "guest");
  // The list may be from before the client had a view, so wait out one whole round.
  for (let round = 0; round < 2; round++) await page.waitForRequest("**/v1/clients");
  await page.locator("#client-list .entry").click();
  const { width, height, y } = await page.locator("#map").boundingBox();
  const [x, z] = await under(width / 2, y + height / 2);
  assert.ok(Math.hypot(x - 5001, z + 6999) < 40, `${x}, ${z}`);
  await button("Kick guest").click();
  await button("Kick").click();
  await gone;
  await page.locator("#client-list li").waitFor({ state: "detached" });
});

test("the charts show the server's figures", async () => {
  await shows("figure:has-text('Memory') b", /^[\d.]+ MB$/);
  const edits = setInterval(() => fill("main", [0, 700, 0], [1, 701, 1], "glass"), 200);
  await shows("figure:has-text('Edit latency') b", /^[\d.]+ m?s$/).finally(() => clearInterval(edits));
});

test("a void world opens on what was built in it, and is inspected by coordinates", async () => {
  await rig.api("POST", "worlds", { name: "island", generator: "void" });
  await fill("island", [64000, -5000, -64128], [64128, -4990, -64000], "blue");
  await page.getByLabel("World", { exact: true }).first().selectOption("island");
  await hueIs("blue");
  await button("Invites").click();
  await page.locator("#invites").waitFor();
  assert.equal(await page.locator("#invite-world").inputValue(), "island");
  await button("Close").click();
  await goTo(" x=64001, Z=-64001 ");
  await shows("#inspected", "64001, -4991, -64001");
  await goTo("0 0 0");
  await hueIs("void");
  await goTo("north");
  await shows("#toasts .failed", "two or three coordinates");
});

test("a viewer signs in by hand, gets no admin's controls, and is out once revoked", async () => {
  const { invite } = await rig.api("POST", "tokens", { name: "onlooker", role: "viewer", world: "island" });
  const other = await rig.open(`${rig.endpoint.http}/`);
  for (const text of ["wröng", invite]) {
    await other.getByLabel("Token or invite").fill(text);
    await other.keyboard.press("Enter");
    if (text !== invite) await shows("#login-error", "doesn't accept", other);
  }
  await settled(other);
  await shows("#status", "Live", other);
  assert.deepEqual(await other.locator("#world option").allTextContents(), ["island"]);
  assert.equal(await other.locator(":is(#clients, #charts, #open-invites, #roll-back):visible").count(), 0);
  await rig.api("DELETE", "tokens/onlooker");
  await shows("#login-error", "doesn't accept", other);
  await other.close();
});

test("no request left the server or held a token, and markup from strings is refused", async () => {
  const strays = rig.requests.filter((url) => !url.startsWith(rig.endpoint.http) || url.includes("vxh_"));
  assert.deepEqual(strays, []);
  await assert.rejects(page.evaluate(() => (document.body.innerHTML = "<b></b>")), /TrustedHTML/);
  await page.close();
  rig.faults.length = 0;
});

test("rates and quantiles come from the rise between two readings", () => {
  const names = ["n_total", "t_count", 't_bucket{le="1.0"}', 't_bucket{le="3.0"}', 't_bucket{le="+Inf"}'];
  const reading = (time, values) => ({ time, values: new Map(names.map((name, at) => [name, values[at]])) });
  const [first, second] = [reading(10, [5, 7, 7, 7, 7]), reading(12, [11, 17, 9, 15, 17])];
  const interval = new Interval(first, second);
  assert.deepEqual([interval.rate("n"), interval.quantile("t", 0.5), interval.quantile("t", 0.99)], [3, 2, 3]);
  assert.ok(Number.isNaN(new Interval(second, first).rate("n")));
});
