// Othello on the front page.

import { openRoom } from "../../api.js";
import { dialog, el, field, select } from "../../dom.js";
import { times } from "../../paint.js";
import * as art from "./art.js";
import { page } from "./page.js";

/** @type {Record<number, string>} */
const NOTES = { 1: " (beginner)", 3: " (easy)", 5: " (medium)", 7: " (hard)", 9: " (expert)" };

function setUp() {
  /** @type {[string, string][]} */
  const levels = times(10, (n) => [`level${n + 1}`, `Engine, level ${n + 1}${NOTES[n + 1] ?? ""}`]);
  const rival = select([["human", "A friend"], ...levels]);
  const side = select([
    ["black", "Black, who starts"],
    ["white", "White"],
  ]);
  const sideField = field("You play", side);
  const showSide = () => (sideField.hidden = rival.value === "human");
  rival.onchange = showSide;
  showSide();
  function start() {
    const players = ["human", rival.value];
    return openRoom("othello", {}, side.value === "black" ? players : players.reverse());
  }
  dialog("A game of Othello", [field("Against", rival), sideField], ["Start", start]);
}

function analyse() {
  const text = el("textarea", { rows: 6, placeholder: "f5 d6 c3 d3 c4 …", wrap: "soft" });
  const note = el("small", {}, "A transcript, GGF, PGN or OBF; or nothing, to play both sides.");
  const start = () => openRoom("othello", { transcript: text.value });
  dialog("Analyse a game", [field("Moves", text), note], ["Open", start]);
}

/** @param {import("../../paint.js").Pen} pen */
function poster(pen) {
  art.felt(pen, 12, 5);
  const rows = ["----O-X-----", "--X-OOXXO---", "---XXOOXXO--", "--OOXXOO-X--", "-----XO-----"];
  for (const [y, row] of rows.entries()) {
    for (const { 0: mark, index: x } of row.matchAll(/[XO]/g)) {
      art.disc(pen, [x + 0.5, y + 0.5], "XO".indexOf(mark), x === 8 && y === 2 ? 0.5 : 1);
    }
  }
}

/** @type {import("../../catalogue.js").Game} */
export const othello = {
  title: "Othello",
  blurb: "Ten levels of engine, with hints and an evaluation graph.",
  poster,
  play: () => openRoom("othello", {}, ["human", "easy"]),
  more: { "Choose a rival": setUp, "Paste a game": analyse },
  pages: { othello: { title: "Othello", page } },
};
