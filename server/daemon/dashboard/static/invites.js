// The dialog that creates, copies and revokes invites.

import { get, post, remove } from "./api.js";
import { action, ask, find, make, swatch, toast } from "./dom.js";
import { colorOf } from "./format.js";

/** @typedef {{name: string, role: string, world: string | null, revoked_ms: number | null}} Token */

export class Invites {
  #dialog = find("invites", HTMLDialogElement);
  #name = find("invite-name", HTMLInputElement);
  #world = find("invite-world", HTMLSelectElement);
  #invite = find("invite", HTMLInputElement);

  constructor() {
    const button = find("open-invites", HTMLElement);
    button.hidden = false;
    button.onclick = action(() => this.#open());
    find("invite-form", HTMLFormElement).onsubmit = action(() => this.#create());
    find("copy-invite", HTMLElement).onclick = action(() => this.#copy());
    this.#dialog.onclose = () => this.#issue("");
  }

  async #open() {
    const shown = find("world", HTMLSelectElement);
    const worlds = [...shown.options].map(({ value }) => new Option(value, value));
    this.#world.replaceChildren(...worlds, new Option("All worlds", ""));
    this.#world.value = shown.value;
    await this.#list();
    this.#dialog.showModal();
  }

  async #create() {
    const role = find("invite-role", HTMLSelectElement).value;
    const issued = await post("v1/tokens", { name: this.#name.value.trim(), role, world: this.#world.value || null });
    this.#name.value = "";
    this.#issue(issued.invite);
    find("copy-invite", HTMLElement).focus();
    await this.#list();
  }

  /** @param {string} invite */
  #issue(invite) {
    this.#invite.value = invite;
    find("issued", HTMLElement).hidden = invite === "";
  }

  async #copy() {
    this.#invite.select();
    if (!isSecureContext) throw new Error("Over plain HTTP a page can't copy. The invite is selected, so copy it by key.");
    await navigator.clipboard.writeText(this.#invite.value);
    toast("Copied.");
  }

  async #list() {
    /** @type {{tokens: Token[]}} */
    const { tokens } = await get("v1/tokens");
    const rows = tokens.filter((token) => token.revoked_ms === null).map((token) => this.#row(token));
    find("token-list", HTMLElement).replaceChildren(...rows);
  }

  /** @param {Token} token */
  #row({ name, role, world }) {
    const revoke = async () => {
      if (!(await ask("Revoke", `Revoke the invite of ${name}? Their connections end at once.`))) return;
      await remove(`v1/tokens/${encodeURIComponent(name)}`);
      await this.#list();
    };
    const rights = make("em", {}, `${role} in ${world ?? "all worlds"}`);
    return make(
      "li",
      {},
      make("div", { className: "entry" }, make("span", {}, swatch(colorOf(name)), make("b", {}, name), rights)),
      make("button", { className: "quiet", ariaLabel: `Revoke ${name}`, onclick: action(revoke) }, "Revoke"),
    );
  }
}
