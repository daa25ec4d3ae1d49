// A game's view, for one that has no picture.

import { capitalised, el } from "../../dom.js";

const MOST_ITEMS = 300;

/** @param {unknown} value */
const isPlain = (value) => value === null || typeof value !== "object";

/** @param {unknown} value */
const words = (value) =>
  value === null ? "–" : value === true ? "yes" : value === false ? "no" : String(value);

/** Records become tables, lists rows, and lists of lists grids. @param {any} value @returns {HTMLElement} */
export function shown(value) {
  if (isPlain(value)) return el("span", "value", words(value));
  const entries = Object.entries(value);
  if (!entries.length) return shown(null);
  const kept = entries.slice(0, MOST_ITEMS);
  const rest =
    entries.length > kept.length && el("small", {}, `and ${entries.length - kept.length} more`);
  if (Array.isArray(value)) {
    const look = value.every(isPlain) ? "items" : "rows";
    return el("div", look, ...kept.map(([, item]) => shown(item)), rest);
  }
  const rows = kept.flatMap(([key, item]) => [
    el("dt", {}, capitalised(key.replaceAll("_", " "))),
    el("dd", {}, shown(item)),
  ]);
  return el("dl", {}, ...rows, rest);
}
