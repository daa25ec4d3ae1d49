// Building pages. Strings only ever become text nodes, so nothing that a user wrote can be markup.

/** @typedef {Node | string | number | false | null | undefined} Child */

const PACE_MS = 16;
const DOUBLE_TAP_MS = 350;

const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M8 5v14M16 5v14",
  back: "m15 6-6 6 6 6",
  next: "m9 6 6 6-6 6",
  first: "m17 6-6 6 6 6M7 6v12",
  last: "m7 6 6 6-6 6M17 6v12",
  undo: "M9 5 4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  redo: "m15 5 5 5-5 5M20 10H10a5 5 0 0 0 0 10h3",
  again: "M5 4v5h5M5 9a8 8 0 1 1-.500 5",
  hint: "M10 21h4M9 17h6c0-3 3-4 3-8A6 6 0 0 0 6 9c0 4 3 5 3 8",
  save: "M12 4v11m-5-4 5 5 5-5M5 20h14",
  open: "M3 19V6h6l2 2h9v11z",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  invite: "M3 20c0-7 13-7 13 0M9.500 11a3.500 3.500 0 1 0-.010 0M19 8v6m-3-3h6",
  eye: "M2 12c5-9 15-9 20 0-5 9-15 9-20 0M12 14a2 2 0 1 0-.010 0",
  check: "m5 13 4 4L19 7",
  close: "M6 6l12 12M18 6 6 18",
  stop: "M7 7h10v10H7z",
  flag: "M6 21V4h12l-3 4 3 4H6",
  fast: "m5 6 6 6-6 6m8-12 6 6-6 6",
};

/** @typedef {keyof typeof ICONS} IconName */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} [properties] or just its classes
 * @param {...Child} children
 */
export function el(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, typeof properties === "string" ? { className: properties } : properties);
  return fill(node, ...children);
}

/**
 * @template {Element} Parent
 * @param {Parent} node
 * @param {...Child} children
 */
export function fill(node, ...children) {
  const present = children.filter((child) => child || child === 0);
  node.replaceChildren(...present.map((child) => (child instanceof Node ? child : String(child))));
  return node;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {HTMLElement} Styled
 * @param {Styled} node
 * @param {Record<string, string | number>} variables for the style sheets
 */
export function styled(node, variables) {
  for (const [name, value] of Object.entries(variables)) {
    node.style.setProperty(`--${name}`, String(value));
  }
  return node;
}

/**
 * Calls `act` only when its arguments differ from last time's.
 * @template {unknown[]} Values
 * @param {(...values: Values) => unknown} act
 * @returns {(...values: Values) => void}
 */
export function onChange(act) {
  let last = "";
  return (...values) => {
    const key = JSON.stringify(values);
    if (key === last) return;
    last = key;
    act(...values);
  };
}

/**
 * Calls `act` a moment later, once for all the calls until then. A pointer can report more often
 * than the server takes messages.
 * @param {() => void} act
 */
export function paced(act) {
  let timer = 0;
  function flush() {
    if (!timer) return;
    clearTimeout(timer);
    timer = 0;
    act();
  }
  return { soon: () => (timer ||= setTimeout(flush, PACE_MS)), flush };
}

/** @param {IconName} name */
export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.classList.add("icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  path.setAttribute("d", ICONS[name]);
  return fill(svg, path);
}

/**
 * While `act` is at work the button shows it, and if `act` fails the player is told.
 * @param {string} label
 * @param {() => unknown} act
 * @param {{icon?: IconName, look?: string, bare?: boolean}} [style] `bare` shows the icon alone
 */
export function button(label, act, style = {}) {
  const node = el("button", { type: "button", className: style.look ?? "" });
  if (style.bare) node.title = node.ariaLabel = label;
  node.onclick = async (event) => {
    if (event.detail) node.blur(); // after a click, Space and Enter belong to the game again
    if (node.ariaBusy === "true") return;
    node.ariaBusy = "true";
    await attempt(act);
    node.ariaBusy = "false";
  };
  return fill(node, style.icon && icon(style.icon), !style.bare && label);
}

/**
 * The second half of a double click belongs to the control that took the first. If another has
 * taken its place meanwhile, it is dropped.
 */
export function guardDoubleClicks() {
  let last = { name: "", when: 0, x: 0, y: 0 };
  /** @param {MouseEvent} event */
  function listen(event) {
    if (!event.detail) return;
    const control = /** @type {Element} */ (event.target).closest("button");
    const name = control?.dataset.key ?? control?.ariaLabel ?? control?.textContent ?? "";
    const { timeStamp: when, clientX: x, clientY: y } = event;
    const isTouch = /** @type {PointerEvent} */ (event).pointerType === "touch";
    const isQuick = when - last.when < DOUBLE_TAP_MS && Math.hypot(x - last.x, y - last.y) < 16;
    if (control && name !== last.name && (event.detail > 1 || (isTouch && isQuick))) {
      event.stopPropagation();
      event.preventDefault();
    } else last = { name, when, x, y };
  }
  addEventListener("click", listen, { capture: true });
}

/** A message that can be closed. @param {...Child} children */
export function closable(...children) {
  const node = el("div", { className: "note", role: "status" }, ...children);
  node.append(button("Close", () => node.remove(), { icon: "close", bare: true, look: "shut" }));
  return node;
}

/** @param {string} question @param {string} detail @param {string} yes @param {() => unknown} act */
export const confirmed = (question, detail, yes, act) =>
  dialog(question, [el("p", "faint", detail)], [yes, act]);

/** @param {number} seconds since 1970 */
export const moment = (seconds) =>
  new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** A list that shows its newest lines, unless the reader has scrolled back. @param {HTMLElement} node @param {AbortSignal} signal */
export function following(node, signal) {
  let [follows, top, size] = [true, 0, ""];
  const measure = () => String([node.clientWidth, node.clientHeight]);
  function catchUp() {
    node.scrollTop = follows ? node.scrollHeight : top;
    size = measure();
  }
  // A change of size scrolls it too, which says nothing of what the reader wants.
  node.onscroll = () => {
    if (size !== measure()) return;
    top = node.scrollTop;
    follows = node.scrollHeight - top - node.clientHeight < 40;
  };
  const watcher = new ResizeObserver(catchUp);
  watcher.observe(node);
  signal.addEventListener("abort", () => watcher.disconnect());
  return (/** @type {Child[]} */ ...lines) => {
    fill(node, ...lines);
    catchUp();
  };
}

/** @param {() => unknown} act */
export async function attempt(act) {
  try {
    await act();
  } catch (error) {
    toast(sentence(error), true);
  }
}

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {unknown} error */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  const startsWithFile = /^[^:]*\.\w+[:,]/.test(text);
  return (startsWithFile ? text : capitalised(text)) + (/[.?]$/.test(text) ? "" : ".");
}

/** @param {number} count @param {string} noun @param {string} [plural] */
export const counted = (count, noun, plural = `${noun}s`) =>
  `${count} ${count === 1 ? noun : plural}`;

/** @param {number} seconds */
export const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** @param {string} text */
export function toast(text, bad = false) {
  const node = el("div", bad ? "toast bad" : "toast", text);
  fill(byId("toasts"), node);
  setTimeout(() => node.remove(), 2500 + 40 * text.length);
}

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => el("label", "field", el("span", {}, label), control);

/** @param {string} title @param {...Child} children */
export const section = (title, ...children) =>
  el("section", {}, title && el("h3", {}, title), ...children);

/** @param {[string | number, string][]} choices values and labels @param {string | number} [chosen] */
export function select(choices, chosen) {
  const options = choices.map(([value, label]) => el("option", { value: String(value) }, label));
  const node = el("select", {}, ...options);
  if (chosen !== undefined) node.value = String(chosen);
  return node;
}

/** A paragraph in which [brackets] mark keys. Phones leave those out. @param {string} text */
export function help(text) {
  const parts = text.split(/[[\]]/).map((part, n) => (n % 2 ? el("kbd", {}, part) : part));
  return el("p", parts.length > 1 ? "faint keys" : "faint", ...parts);
}

/** A spinner and the seconds so far, while the server compiles. @param {string} title @param {string} detail */
export function wait(title, detail) {
  const [seconds, began] = [el("small", { ariaHidden: "true" }), Date.now()];
  const timer = setInterval(() => {
    if (seconds.isConnected) fill(seconds, `${Math.round((Date.now() - began) / 1000)} s`);
    else clearInterval(timer);
  }, 1000);
  const words = el("div", {}, el("b", {}, title), " ", seconds, el("p", "faint", detail));
  return el("div", { className: "wait", role: "status" }, el("div", "spinner"), words);
}

/**
 * A dialog. With `submit` it stays open, and shows why, for as long as that fails. Without a
 * title it stands for a wait.
 * @param {string} title
 * @param {Child[]} contents
 * @param {[string, () => unknown]} [submit]
 */
export function dialog(title, contents, submit) {
  const fault = el("p", { className: "fault", role: "alert" });
  const accept = submit && el("button", "primary", submit[0]);
  const cancel = button(submit || !title ? "Cancel" : "Close", () => node.close(), {
    look: "quiet",
  });
  const footer = el("footer", {}, accept, cancel);
  const form = el("form", {}, title && el("h2", {}, title), ...contents, fault, footer);
  const node = el("dialog", { onclose: () => node.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    try {
      await submit?.[1]();
      node.close();
    } catch (error) {
      fill(fault, sentence(error));
    }
    form.ariaBusy = "false";
  };
  document.body.append(node);
  node.showModal();
  return node;
}

/**
 * Keys that are not meant for a control or the browser. `act` says whether it used the key.
 * @param {AbortSignal} signal
 * @param {(key: string, event: KeyboardEvent) => unknown} act
 */
export function onKey(signal, act) {
  /** @param {KeyboardEvent} event */
  function listen(event) {
    const key = event.key.toLowerCase();
    const controls = key === " " || key === "enter" ? ", button, a" : "";
    const inputs = /^(arrow|home|end)/.test(key) ? "input" : "input:not([type=range])";
    const target = /** @type {Element} */ (event.target);
    if (target.closest(`${inputs}, textarea, select, dialog${controls}`) || event.altKey) return;
    if ((event.ctrlKey || event.metaKey) && key !== "z" && key !== "y") return;
    if (act(key, event)) event.preventDefault();
  }
  addEventListener("keydown", listen, { signal });
}

/** @param {AbortSignal} signal @param {Record<string, () => unknown>} actions by key */
export function shortcuts(signal, actions) {
  onKey(signal, (key) => Object.hasOwn(actions, key) && attempt(actions[key]));
}
