// Starts a real server on loopback, with game clients and a headless Chromium around it.

import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const BINARY = process.env.VOXHOLD_BIN ?? fileURLToPath(new URL("../../../../target/debug/voxhold", import.meta.url));
const CHROMIUM = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();

export class Rig {
  folder = mkdtempSync(join(tmpdir(), "voxhold-dashboard-"));
  /** Every address that a page asked for, and every error or breach of policy that it reported. */
  requests = [];
  faults = [];
  #children = [];

  /** Runs `serve` on a terminal, and takes its link. */
  async start(seed) {
    const command = 'exec "$BINARY" serve --data "$FOLDER" --seed "$SEED" --listen 127.0.0.1:0 --http 127.0.0.1:0';
    const env = { SHELL: "/bin/sh", BINARY, FOLDER: this.folder, SEED: seed };
    const terminal = this.#spawn("script", ["-qefc", command, "/dev/null"], env);
    [, this.link] = await printed(terminal, /Dashboard: (\S+)\s/);
    this.endpoint = JSON.parse(readFileSync(join(this.folder, "endpoint.json")));
    this.browser = await chromium.launch({ executablePath: CHROMIUM });
    return this;
  }

  async stop() {
    await this.browser?.close();
    const running = this.#children.filter((child) => child.exitCode === null && child.signalCode === null);
    await Promise.all(running.map((child) => child.kill() && exited(child)));
    rmSync(this.folder, { recursive: true, maxRetries: 5 });
  }

  async api(method, path, body, token = this.endpoint.token) {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${this.endpoint.http}/v1/${path}`, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  }

  /** Connects a game client that watches a box. */
  async join(invite, min, max) {
    const command = ["client", "watch", "--json", "--box", `${min}:${max}`];
    const client = this.#spawn(BINARY, command, { VOXHOLD_INVITE: invite });
    await printed(client, /"ready"/);
    return client;
  }

  async open(url, viewport = { width: 900, height: 760 }) {
    const permissions = ["clipboard-read", "clipboard-write"];
    const page = await this.browser.newPage({ viewport, permissions });
    page.setDefaultTimeout(40_000);
    page.on("request", (request) => this.requests.push(request.url()));
    page.on("pageerror", (error) => this.faults.push(error.stack));
    page.on("console", (message) => {
      const isRefusal = /status of 40[13]|ERR_INCOMPLETE_CHUNKED/.test(message.text());
      if (message.type() === "error" && !isRefusal) this.faults.push(message.text());
    });
    if (process.env.DASHBOARD_FROM_DISK) await page.route(/\/(dashboard\/.+|(\?.*)?)$/, fromDisk);
    await page.goto(url);
    return page;
  }

  #spawn(program, args, env) {
    const child = spawn(program, args, { env: { ...process.env, ...env } });
    this.#children.push(child);
    return child;
  }
}

export function exited(child) {
  return new Promise((resolve) => child.once("exit", resolve));
}

/** Waits until every tile in view is drawn. */
export function settled(page) {
  return page.locator('#map[aria-busy="false"]').waitFor();
}

function printed(child, pattern) {
  return new Promise((resolve, reject) => {
    let output = "";
    const hear = (text) => pattern.test((output += text)) && resolve(pattern.exec(output));
    child.stdout.on("data", hear);
    child.stderr.on("data", hear);
    child.once("exit", () => reject(new Error(`it ended after printing: ${output}`)));
  });
}

/** Lets a change to the page be tried without building the server again. */
async function fromDisk(route) {
  const name = new URL(route.request().url()).pathname.split("/").pop() || "index.html";
  await route.fulfill({ response: await route.fetch(), body: readFileSync(new URL(`../static/${name}`, import.meta.url)) });
}
