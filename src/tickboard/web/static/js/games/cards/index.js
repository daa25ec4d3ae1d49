// Cards on the front page.

import { openRoom } from "../../api.js";
import { capitalised, dialog, el, field, select } from "../../dom.js";
import { box, oval, placed, text } from "../../paint.js";
import { portrait } from "./art.js";
import { page } from "./page.js";

const DECKS = ["mage", "warrior", "warlock"];

function setUp() {
  const rival = select([
    ["human", "A friend"],
    ["greedy", "Greedy bot"],
    ["random", "Random bot"],
  ]);
  const decks = [0, 1].map((seat) =>
    select(
      DECKS.map((name) => [name, capitalised(name)]),
      DECKS[seat],
    ),
  );
  const start = () =>
    openRoom("cards", { decks: decks.map((deck) => deck.value) }, ["human", rival.value]);
  const choice = el("div", "row", field("Your deck", decks[0]), field("Their deck", decks[1]));
  dialog("A duel", [field("Against", rival), choice], ["Start", start]);
}

/** @param {import("../../paint.js").Pen} pen */
function poster(pen) {
  const glow = pen.createRadialGradient(6, 3, 1, 6, 3, 8);
  glow.addColorStop(0, "#4d3f78");
  glow.addColorStop(1, "#221d3d");
  box(pen, [0, 0, 12, 5], 0, glow);
  for (const [n, type] of ["weapon", "minion", "spell", "minion", "minion"].entries()) {
    placed(pen, [6, 13], (n - 2) * 0.17, 1, () => {
      box(pen, [-1.25, -12.15, 2.5, 3.6], 0.22, "#f3e9d2", "#1d2733", 0.06);
      placed(pen, [0, -10.92], 0, 2.16, () => portrait(pen, `Poster ${n}`, type));
      for (const y of [-9.55, -9.15]) box(pen, [-0.8, y, 1.6, 0.14], 0.07, "#b9ab8c");
      oval(pen, [-1.05, -11.95], 0.38, "#0072b2", "#ffffff", 0.05);
      text(pen, [-1.05, -11.95], n + 2, 0.5, "#ffffff");
    });
  }
}

/** @type {import("../../catalogue.js").Game} */
export const cards = {
  title: "Cards",
  blurb: "A duel in which every trigger is explained.",
  poster,
  play: () => openRoom("cards", {}, ["human", "greedy"]),
  more: { "Decks and friends": setUp },
  pages: { cards: { title: "Cards", page } },
};
