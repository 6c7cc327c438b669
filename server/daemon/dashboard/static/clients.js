// The list of the clients in the world on show.

import { get, remove } from "./api.js";
import { action, ask, find, make, say, swatch, toast } from "./dom.js";
import { bytes, colorOf, duration, latency } from "./format.js";

/** @import { Point, World } from "./api.js" */
/** @import { WorldMap } from "./map.js" */
/**
 * @typedef {object} Client
 * @property {number} id
 * @property {string} token The name of its token.
 * @property {string} role
 * @property {string} world
 * @property {string} address
 * @property {string} transport
 * @property {number} connected_seconds
 * @property {Point | null} view
 * @property {number} sent_bytes
 * @property {number | null} round_trip_ms
 */

/** The map shows every client, and the list this many. */
const LISTED = 200;

export class Clients {
  #map;
  #list = find("client-list", HTMLElement);
  #search = find("client-search", HTMLInputElement);
  /** Rows last as long as their clients, so that a click or the focus is never lost. */
  #rows = /** @type {Map<number, HTMLElement>} */ (new Map());

  /** @param {WorldMap} map */
  constructor(map) {
    this.#map = map;
    this.#search.oninput = () => this.#show();
  }

  /** @param {World} world */
  async refresh(world) {
    /** @type {{clients: Client[]}} */
    const { clients } = await get("v1/clients");
    this.#map.clients = clients.filter((client) => client.world === world.name);
    this.#map.redraw();
    const elsewhere = clients.length - this.#map.clients.length;
    say("client-count", `${this.#map.clients.length}${elsewhere ? ` here, ${elsewhere} elsewhere` : ""}`);
    this.#show();
  }

  #show() {
    const wanted = this.#search.value.trim().toLowerCase();
    const matches = (/** @type {Client} */ it) => `${it.token} ${it.address}`.toLowerCase().includes(wanted);
    const listed = new Map(this.#map.clients.filter(matches).slice(0, LISTED).map((it) => [it.id, it]));
    for (const [id, row] of this.#rows) {
      if (!listed.has(id) && this.#rows.delete(id)) row.remove();
    }
    for (const [id, client] of listed) {
      const row = this.#rows.get(id) ?? this.#list.appendChild(this.#row(client));
      this.#rows.set(id, row);
      const ping = client.round_trip_ms === null ? [] : [latency(client.round_trip_ms / 1000)];
      const facts = [client.transport, ...ping, bytes(client.sent_bytes), duration(client.connected_seconds)];
      row.getElementsByTagName("small")[0].textContent = facts.join(" · ");
    }
  }

  /** @param {Client} client */
  #row({ id, token, role, address }) {
    const locate = () => {
      const view = this.#map.clients.find((client) => client.id === id)?.view;
      if (view) this.#map.view.show([view[0], view[2]]);
      else toast(`${token} isn't looking anywhere yet.`);
    };
    const kick = async () => {
      const question = `Disconnect ${token} at ${address}? They can come back until their token is revoked.`;
      if (!(await ask("Kick", question))) return;
      await remove(`v1/clients/${id}`);
      toast(`Kicked ${token}.`);
    };
    const name = make("span", {}, swatch(colorOf(token)), make("b", {}, token), make("em", {}, role));
    return make(
      "li",
      {},
      make("button", { className: "entry", title: address, onclick: locate }, name, make("small", {})),
      make("button", { className: "quiet", ariaLabel: `Kick ${token}`, onclick: action(kick) }, "Kick"),
    );
  }
}
