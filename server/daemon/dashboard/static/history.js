// Lists the commits that meet the selection and the filters, and rolls them back.

import { get, inWorld, post, Problem } from "./api.js";
import { action, ask, find, make, say, swatch, toast } from "./dom.js";
import { colorOf, count } from "./format.js";
import { corners } from "./map.js";

/** @import { Box, World } from "./api.js" */
/** @import { WorldMap } from "./map.js" */
/**
 * @typedef {object} Commit
 * @property {number} version
 * @property {string} time
 * @property {string} author
 * @property {boolean} rollback
 * @property {number} changed
 * @property {{channel?: string, from: string | number, to: string | number}[]} voxels
 */

const LISTED = 50;

export class History {
  #map;
  #mayRollBack;
  #list = find("history-list", HTMLElement);
  #author = find("history-author", HTMLSelectElement);
  #since = find("history-since", HTMLSelectElement);
  #button = find("roll-back", HTMLButtonElement);
  /** @type {World | null} */
  #world = null;
  /** @type {Box | null} */
  #box = null;
  /** Counts the searches, so that a slow answer never replaces a later one. */
  #searches = 0;

  /**
   * @param {WorldMap} map
   * @param {boolean} mayRollBack
   */
  constructor(map, mayRollBack) {
    this.#map = map;
    this.#mayRollBack = mayRollBack;
    this.#button.hidden = !mayRollBack;
    this.#author.onchange = this.#since.onchange = action(() => this.refresh());
    this.#button.onclick = action(() => this.#rollBack({ ...this.#box, ...this.#filters() }, this.#wording()));
  }

  /** Whether the user is at the list, which then shouldn't move. */
  get isInUse() {
    return this.#list.matches(":hover, :has(:focus-visible)");
  }

  /** @param {World} world */
  open(world) {
    this.#world = world;
    this.#author.replaceChildren(new Option("Anyone", ""));
  }

  /**
   * @param {Box | null} box
   * @param {string} name
   */
  select(box, name) {
    this.#box = box;
    say("history-scope", `of ${box ? name : "the whole world"}`);
    return this.refresh();
  }

  /**
   * Adds to the names that history can be filtered by.
   * @param {string[]} names
   */
  offerAuthors(names) {
    const offered = new Set([...this.#author.options].map((option) => option.value));
    for (const name of new Set(names)) {
      if (!offered.has(name)) this.#author.add(new Option(name, name));
    }
  }

  async refresh() {
    if (!this.#world) return;
    const [search, filters] = [++this.#searches, this.#filters()];
    const query = new URLSearchParams({ ...filters, limit: String(LISTED), voxels: "1" });
    if (this.#box) query.set("box", `${this.#box.min}:${this.#box.max}`);
    /** @type {{commits: (Commit & Box)[], forgotten?: {time: string} | null, refusal?: string}} */
    const page = await get(inWorld(this.#world, `history?${query}`)).catch((error) => {
      if (error instanceof Problem && error.status >= 400) return { commits: [], refusal: error.message };
      throw error;
    });
    if (search !== this.#searches) return;
    const horizon = page.forgotten ? ` since ${when(page.forgotten.time)}, where history ends` : "";
    this.#list.dataset.empty = page.refusal ?? `No changes${horizon}.`;
    this.#list.replaceChildren(...page.commits.map((commit) => this.#row(commit)));
    this.offerAuthors(page.commits.map((commit) => commit.author));
    const isNarrowed = this.#box !== null || Object.keys(filters).length > 0;
    this.#button.disabled = !isNarrowed || page.commits.length === 0;
    this.#button.title = isNarrowed ? "" : "First pick a place, an author or a time";
  }

  /** @returns {Record<string, string>} */
  #filters() {
    const [author, seconds] = [this.#author.value, Number(this.#since.value)];
    // A fixed time, so that a rollback does just what its dry run said.
    const since = new Date(Date.now() - seconds * 1000).toISOString();
    return { ...(author ? { author } : {}), ...(seconds ? { since } : {}) };
  }

  #wording() {
    const by = this.#author.value ? ` by ${this.#author.value}` : "";
    const time = this.#since.value ? ` of the ${this.#since.selectedOptions[0].text.toLowerCase()}` : "";
    return `all changes${time}${by} in the ${this.#box ? "selection" : "whole world"}`;
  }

  /** @param {Commit & Box} commit */
  #row(commit) {
    const { version, time, author, rollback, changed, voxels } = commit;
    const [{ channel = "", from = "", to = "" } = {}] = voxels;
    const what = changed === 1 ? `${channel} ${from} → ${to}`.trim() : count(changed, "voxel");
    const name = make("span", {}, swatch(colorOf(author)), make("b", {}, author), make("em", {}, what));
    const facts = make("small", {}, `${when(time)} · ${rollback ? "rollback" : "commit"} ${version}`);
    const locate = () => {
      this.#map.view.fit(...corners(commit));
      this.#map.changed(commit, author);
    };
    const undo = () => {
      const part = this.#box ? "the selected part of " : "";
      const selection = { ...this.#box, from_version: version, to_version: version };
      return this.#rollBack(selection, `${part}commit ${version} by ${author}`);
    };
    return make(
      "li",
      {},
      make("button", { className: "entry", title: what, onclick: locate }, name, facts),
      make("button", { className: "quiet", hidden: !this.#mayRollBack, onclick: action(undo) }, "Undo"),
    );
  }

  /**
   * @param {object} selection
   * @param {string} wording
   */
  async #rollBack(selection, wording) {
    if (!this.#world) return;
    const path = inWorld(this.#world, "rollback");
    const plan = await post(path, { ...selection, partial: true, dry_run: true });
    const kept = plan.kept ? ` It leaves alone ${count(plan.kept, "voxel")} changed since.` : "";
    const cut = plan.complete ? "" : " Older changes are no longer in history, and stay.";
    if (plan.changed === 0) return toast(`There is nothing to roll back.${kept}${cut}`);
    const question = `Roll back ${wording}? That changes ${count(plan.changed, "voxel")}.${kept}${cut}`;
    if (!(await ask("Roll back", question))) return;
    const done = await post(path, { to_version: plan.version, ...selection, partial: !plan.complete });
    toast(`Rolled back ${count(done.changed, "voxel")}.`);
    await this.refresh();
  }
}

/** @param {string} time */
function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], isToday ? { timeStyle: "medium" } : { dateStyle: "medium", timeStyle: "short" });
}
