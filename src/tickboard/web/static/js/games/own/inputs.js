// Keys, the pointer and the panel, as the values of an input record.

import { button, capitalised, el, field, fill, help, onKey, paced, select } from "../../dom.js";

/**
 * @import { Table } from "../../table.js"
 * @typedef {{name: string, default: any, low: number | null, high: number | null, is_whole: boolean, choices: [any, string][], role: string}} Control
 * @typedef {{controls: Control[], area: number[] | null}} Inputs
 */

/** @type {Record<string, string>} */
const WAYS = {
  ...{ ArrowUp: "up", ArrowLeft: "left", ArrowDown: "down", ArrowRight: "right" },
  ...{ KeyW: "up", KeyA: "left", KeyS: "down", KeyD: "right" },
};
/** @type {Record<string, string>} */
const ARROWS = { left: "←", up: "↑", down: "↓", right: "→" };
const BUTTON_KEYS = ["Space", "KeyE", "KeyQ", "KeyF", "KeyR", "KeyC", "KeyX", "KeyZ"];

/** @param {Control} control */
const labelOf = ({ name }) => capitalised(name.replace(/[._]/g, " "));

/** The pixel under the pointer, and the picture's size. @param {HTMLImageElement} picture @param {MouseEvent} event */
export function pixelAt(picture, event) {
  const { left, top, width, height } = picture.getBoundingClientRect();
  const { naturalWidth: across, naturalHeight: down } = picture;
  const scale = Math.min(width / across, height / down);
  const x = (event.clientX - left - width / 2) / scale + across / 2;
  const y = (event.clientY - top - height / 2) / scale + down / 2;
  return { x, y, across, down, isInside: x >= 0 && y >= 0 && x < across && y < down };
}

/** @param {Control} control @returns {[HTMLElement, () => unknown]} */
function setting(control) {
  const { choices, low, high, default: usual } = control;
  if (choices.length) {
    const node = select(
      choices.map(([, name], n) => [n, name]),
      choices.findIndex(([value]) => value === usual),
    );
    return [node, () => choices[Number(node.value)][0]];
  }
  if (typeof usual === "boolean") {
    const node = el("input", { type: "checkbox", checked: usual });
    return [node, () => node.checked];
  }
  if (typeof usual === "string") {
    const node = el("input", { value: usual });
    return [node, () => node.value];
  }
  const node = el("input", { type: low !== null && high !== null ? "range" : "number" });
  Object.assign(node, {
    min: low ?? "",
    max: high ?? "",
    step: control.is_whole ? 1 : "any",
    value: usual,
  });
  return [
    node,
    () => (control.is_whole ? Math.round(node.valueAsNumber) : node.valueAsNumber) || 0,
  ];
}

/**
 * In real time the values are sent whenever they change. In turns, a button sends them.
 * @param {Table} table @param {Inputs} inputs @param {HTMLImageElement} picture
 * @param {boolean} isLive @param {AbortSignal} signal
 */
export function inputControls(table, { controls, area }, picture, isLive, signal) {
  /** What is held down, by the key or finger that holds it. @type {Map<string, string>} */
  const held = new Map();
  /** @type {Record<string, number>} */
  const pointer = {};
  const withRole = (/** @type {string[]} */ ...roles) =>
    controls.filter((c) => isLive && roles.includes(c.role));
  const [buttons, aims] = [withRole("button"), withRole("x", "y")];
  const steers = withRole("across", "along", ...Object.keys(ARROWS)).length > 0;
  const settings = new Map(
    controls.filter((c) => !isLive || c.role === "setting").map((c) => [c, setting(c)]),
  );
  const isHeld = (/** @type {string} */ what) => [...held.values()].includes(what);

  /** @param {Control} control */
  function valueFor(control) {
    const { role, low, high } = control;
    /** @type {(less: string, more: string) => number} */
    const axis = (less, more) =>
      (isHeld(more) ? (high ?? 1) : 0) + (isHeld(less) ? (low ?? -1) : 0);
    if (settings.has(control)) return settings.get(control)?.[1]();
    if (role === "across") return axis("left", "right");
    if (role === "along") return area ? axis("down", "up") : axis("up", "down");
    if (role !== "x" && role !== "y") return isHeld(role === "button" ? `[${control.name}]` : role);
    const place = Math.min(
      Math.max(pointer[role] ?? control.default, low ?? -Infinity),
      high ?? Infinity,
    );
    return control.is_whole ? Math.floor(place) : place;
  }

  const values = () => Object.fromEntries(controls.map((each) => [each.name, valueFor(each)]));
  const send = paced(() => signal.aborted || table.send("give", { values: values() }));

  /** Presses go at once. @param {string} by @param {string} [what] none to let go */
  function hold(by, what) {
    if (held.get(by) === what) return true;
    if (what) held.set(by, what);
    else held.delete(by);
    send.soon();
    send.flush();
    return true;
  }

  /** A button that counts for as long as it is held, for fingers. @param {string} label @param {string} what */
  function pad(label, what) {
    const node = el("button", { type: "button", className: "pad" }, label);
    node.onpointerdown = () => hold(label, what);
    node.onpointerup =
      node.onpointerleave =
      node.onpointercancel =
        () => {
          node.blur();
          hold(label);
        };
    node.oncontextmenu = (event) => event.preventDefault();
    return node;
  }

  /** @param {PointerEvent} event */
  function point(event) {
    const { x, y, across, down } = pixelAt(picture, event);
    const [left, top, right, bottom] = area ?? [0, 0, across, down];
    if (!across) return;
    pointer.x = left + ((right - left) * x) / across;
    pointer.y = top + ((bottom - top) * y) / down;
    send.soon();
    if (buttons.length) hold("pointer", event.buttons & 1 ? `[${buttons[0].name}]` : undefined);
  }

  onKey(signal, (_key, { code }) => {
    const pressed = buttons[BUTTON_KEYS.indexOf(code)];
    const what = pressed ? `[${pressed.name}]` : steers && WAYS[code];
    return what && hold(code, what);
  });
  addEventListener("keyup", ({ code }) => hold(code), { signal });
  addEventListener("blur", () => [...held.keys()].map((by) => hold(by)), { signal });
  for (const type of aims.length
    ? ["pointerdown", "pointermove", "pointerup", "pointerleave"]
    : []) {
    picture.addEventListener(type, (event) => point(/** @type {PointerEvent} */ (event)), {
      signal,
    });
  }

  const keys = buttons
    .slice(0, BUTTON_KEYS.length)
    .map((c, n) => `[${BUTTON_KEYS[n].replace("Key", "")}] ${labelOf(c)}.`);
  const form = el("div", "stack", ...[...settings].map(([c, [node]]) => field(labelOf(c), node)));
  form.onchange = (event) => {
    if (isLive) send.soon();
    if (event.target instanceof HTMLElement) event.target.blur();
  };
  const arrows = steers ? Object.entries(ARROWS).map(([way, arrow]) => pad(arrow, way)) : [];
  return fill(
    el("div", "stack"),
    el("div", "row even", ...arrows),
    el("div", "row even", ...buttons.map((each) => pad(labelOf(each), `[${each.name}]`))),
    form,
    !isLive && button("Send", () => table.ask("give", { values: values() }), { look: "primary" }),
    steers && help("Move with the arrows, or [W] [A] [S] [D]."),
    keys.length > 0 && help(keys.join(" ")),
    aims.length > 0 &&
      help(
        `Point at the picture.${buttons.length ? ` A press on it is ${labelOf(buttons[0])}.` : ""}`,
      ),
  );
}
