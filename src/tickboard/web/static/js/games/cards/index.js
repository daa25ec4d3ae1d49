// Cards on the front page.

import { chooseFile, openRoom, request } from "../../api.js";
import { capitalised, dialog, el, field, fill, select, sentence } from "../../dom.js";
import { box, oval, placed, text } from "../../paint.js";
import { portrait } from "./art.js";
import { page } from "./page.js";

/** @import { Upload } from "../../api.js" */

const FILE = "";

/**
 * A choice among names, or of a file. If the file is refused the last choice stands.
 * @param {string} prompt
 * @param {HTMLElement} fault
 * @param {(file: Upload | null) => unknown} [check]
 */
function nameOrFile(prompt, fault, check) {
  const node = select([]);
  const choice = { node, offer, value: /** @type {string | Upload} */ ("") };
  /** @type {string[]} */
  let names = [];

  /** @param {string[]} all @param {string | Upload} value */
  function offer(all, value) {
    [names, choice.value] = [all, value];
    const file = typeof value === "object" && new Option(value.name, FILE, true, true);
    const options = names.map((name) => new Option(capitalised(name), name, false, name === value));
    fill(node, ...options, file, new Option(prompt, FILE));
  }

  node.onchange = async () => {
    let { value } = choice;
    try {
      const next = node.value === FILE ? ((await chooseFile()) ?? value) : node.value;
      if (next !== value) await check?.(typeof next === "object" ? next : null);
      value = next;
      fill(fault);
    } catch (error) {
      fill(fault, sentence(error));
    }
    offer(names, value);
  };
  return choice;
}

async function setUp() {
  const rival = select([
    ["human", "A friend"],
    ["planner", "Planning bot"],
    ["greedy", "Greedy bot"],
    ["random", "Random bot"],
  ]);
  const fault = el("p", { className: "fault", role: "alert" });
  const decks = [0, 1].map(() => nameOrFile("A list of your own…", fault));
  const pool = nameOrFile("Add your own (TOML)…", fault, offerDecks);
  pool.offer(["built in"], "built in");

  /** A file of cards may hold decks too. @param {Upload | null} cards */
  async function offerDecks(cards) {
    /** @type {string[]} */
    const names = await request("choices", { kind: "cards", options: { cards } });
    for (const [seat, { value, offer }] of decks.entries()) {
      offer(names, typeof value === "object" || names.includes(value) ? value : names[seat]);
    }
  }

  function start() {
    const cards = typeof pool.value === "object" ? pool.value : null;
    const options = { cards, decks: decks.map(({ value }) => value) };
    return openRoom("cards", options, ["human", rival.value]);
  }
  await offerDecks(null);
  const contents = [
    el("div", "row", field("Against", rival), field("Cards", pool.node)),
    el("div", "row", field("Your deck", decks[0].node), field("Their deck", decks[1].node)),
    fault,
  ];
  dialog("A duel", contents, ["Start", start]);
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
