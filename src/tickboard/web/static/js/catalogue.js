// The games, and the page for each kind of table.

import { el } from "./dom.js";
import { beach } from "./games/beach/index.js";
import { cards } from "./games/cards/index.js";
import { othello } from "./games/othello/index.js";
import { page as own } from "./games/own/page.js";
import { sand } from "./games/sand/index.js";
import { sokoban } from "./games/sokoban/index.js";
import { Stage } from "./stage.js";

/**
 * @import { Pen } from "./paint.js"
 * @import { Mount } from "./table.js"
 * @typedef {Record<string, {title: string, page: Mount}>} Pages
 * @typedef {object} Game
 * @property {string} title
 * @property {string} blurb
 * @property {(pen: Pen) => void} poster draws a picture 12 wide and 5 high
 * @property {() => unknown} play starts at once, with no questions
 * @property {Record<string, () => unknown>} more other ways in, by label
 * @property {Pages} pages
 */

/** @type {Record<string, Game>} */
export const GAMES = { beach, othello, sokoban, cards, sand };

/** @type {Pages} */
export const PAGES = Object.assign(
  { anything: { title: "Replay", page: own }, own: { title: "", page: own } },
  ...Object.values(GAMES).map((game) => game.pages),
);

/** @param {Game} game @param {AbortSignal} signal */
export function poster(game, signal) {
  const frame = el("div", { className: "poster", ariaHidden: "true" });
  new Stage(frame, signal, game.poster, "cover").show([0, 0, 12, 5]);
  return frame;
}
