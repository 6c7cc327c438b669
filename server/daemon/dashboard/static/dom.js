// Builds and finds elements. Strings only ever become text nodes, never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return element;
}

/**
 * Sets the text of an element, without disturbing a selection in it if that is the same.
 * @param {string} id
 * @param {string} text
 */
export function say(id, text) {
  const element = find(id, HTMLElement);
  if (element.textContent !== text) element.textContent = text;
}

/**
 * A small square of colour.
 * @param {string} color
 */
export function swatch(color) {
  const element = make("i", { className: "swatch" });
  element.style.backgroundColor = color;
  return element;
}

/**
 * Matches a canvas to its size on the screen, and clears it. Units are then CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function blank(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/**
 * Shows a message for a few seconds.
 * @param {string} text
 * @param {"done" | "failed"} kind
 */
export function toast(text, kind = "done") {
  const message = make("p", { className: kind }, text);
  const toasts = find("toasts", HTMLElement);
  toasts.append(message);
  // Opening it anew puts it above any dialog.
  toasts.hidePopover();
  toasts.showPopover();
  setTimeout(() => message.remove(), kind === "done" ? 4000 : 9000);
}

/**
 * Wraps an event handler, so that the user hears of its failure.
 * @param {() => unknown} task
 * @returns {(event?: Event) => Promise<void>}
 */
export function action(task) {
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    try {
      await task();
    } catch (error) {
      toast(error instanceof Error ? error.message : String(error), "failed");
    }
  };
}

/**
 * Asks before something drastic.
 * @param {string} verb What the button says.
 * @param {string} question
 * @returns {Promise<boolean>}
 */
export function ask(verb, question) {
  const dialog = find("confirm", HTMLDialogElement);
  say("confirm-text", question);
  say("confirm-yes", verb);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
