// Draws docs/images/dashboard.png: a real server, with scripted clients that watch and build.
// Needs pngquant.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Rig, settled } from "./rig.js";

const FILE = fileURLToPath(new URL("../../../../docs/images/dashboard.png", import.meta.url));
const SECONDS = 36;
const CLIENTS = [
  ["builder-1", "builder", [10, 20]],
  ["builder-2", "builder", [-620, 130]],
  ["explorer", "viewer", [330, -520]],
  ["kiosk", "viewer", [150, 330]],
  ["survey-bot", "viewer", [-640, -420]],
];

const rig = new Rig();
try {
  await rig.start(process.argv[2] ?? "7");
  const clients = [];
  for (const [name, role, [x, z]] of CLIENTS) {
    const { token, invite } = await rig.api("POST", "tokens", { name, role });
    const { hit } = await rig.api("GET", `worlds/main/map/top/${x}/${z}`);
    clients.push({ token, invite, at: hit.at });
  }
  const page = await rig.open(rig.link, { width: 1440, height: 900 });
  // The map centres itself once the world has loaded, which would undo the keys.
  await settled(page);
  await page.locator("#map").focus();
  for (const key of ["-", "ArrowUp", "ArrowLeft"]) await page.keyboard.press(key);
  await settled(page);

  for (let step = 0; step < SECONDS * 8; step++) {
    const joiner = clients[step / 56];
    if (joiner) rig.join(joiner.invite, joiner.at.map((it) => it - 96), joiner.at.map((it) => it + 96));
    await Promise.all([build(clients[step % 2], step >> 1), sleep(110 + 70 * Math.sin(step / 17))]);
  }
  const { hit } = await rig.api("GET", "worlds/main/map/top/-20/-35");
  for (const [index, block] of ["glass", "air", "planks", "brick"].entries()) {
    await rig.api("POST", "worlds/main/edits", { ops: [{ set: { at: hit.at, block } }] }, clients[(index + 1) % 2].token);
  }
  await page.locator("#map").click({ position: { x: 631, y: 426 } });
  await page.getByRole("button", { name: "Clear" }).waitFor();
  await page.locator("h1:visible").click();
  await settled(page);
  writeFileSync(FILE, execFileSync("pngquant", ["--nofs", "160", "-"], { input: await page.screenshot() }));
} finally {
  await rig.stop();
}

/** Adds a layer to one of the houses of a village. */
function build({ token, at }, step) {
  const [house, layer] = [step % 12, Math.floor(step / 12)];
  const min = [at[0] - 36 + (house % 4) * 17, at[1] + layer - 4, at[2] - 62 + Math.floor(house / 4) * 17];
  const max = [min[0] + 8 + (house % 3) * 2, min[1] + 1, min[2] + 8 + (house % 2) * 3];
  const block = layer < 9 ? "planks" : ["brick", "clay", "sandstone"][(house + layer) % 3];
  return rig.api("POST", "worlds/main/edits", { ops: [{ fill: { min, max, block } }] }, token);
}
