// Finds a token that the server takes: in the link, in this tab, or by asking.

import { get, hasToken, keepToken, Problem } from "./api.js";
import { find, say } from "./dom.js";

/** @import { Caller } from "./api.js" */

/** Brings up the form once, even where the server would let an anonymous visitor in. */
const SIGNED_OUT_KEY = "voxhold-signed-out";

/** @returns {Promise<Caller>} */
export async function signIn() {
  takeLink();
  addEventListener("hashchange", () => takeLink() && location.reload());
  const [form, field] = [find("login", HTMLFormElement), find("login-token", HTMLInputElement)];
  const hasSignedOut = sessionStorage.getItem(SIGNED_OUT_KEY) !== null;
  sessionStorage.removeItem(SIGNED_OUT_KEY);
  let caller = hasSignedOut ? null : await identify();
  while (!caller) {
    form.hidden = false;
    field.focus();
    field.select();
    await new Promise((resolve) => (form.onsubmit = (event) => resolve(event.preventDefault())));
    // An invite and a link both end in their token.
    keepToken(field.value.replace(/^.*#(token=)?/, "").trim());
    caller = await identify();
  }
  [form.hidden, field.value] = [true, ""];
  return caller;
}

export function signOut() {
  keepToken(null);
  sessionStorage.setItem(SIGNED_OUT_KEY, "");
  location.reload();
}

/** Moves a token out of the address, whose fragment the browser never sends. */
function takeLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return false;
  keepToken(token);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/** @returns {Promise<Caller | null>} */
async function identify() {
  try {
    return await get("v1/me");
  } catch (error) {
    const isRefusal = error instanceof Problem && error.status === 401;
    const refusal = hasToken() ? "The server doesn't accept that token." : "";
    say("login-error", isRefusal ? refusal : /** @type {Error} */ (error).message);
    if (isRefusal) keepToken(null);
    return null;
  }
}
