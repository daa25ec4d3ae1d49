// The beach on the front page.

import { inProgress, openRoom, resume } from "../../api.js";
import { dialog, el, field, fill, select } from "../../dom.js";
import { placed, times } from "../../paint.js";
import * as art from "./art.js";
import { editor } from "./editor.js";
import { puzzle } from "./puzzle.js";
import { round } from "./round.js";
import { drawGround } from "./scene.js";

/** @type {[string, string][]} */
const PLAYERS = [
  ["human", "A friend"],
  ["easy", "Easy bot"],
  ["normal", "Normal bot"],
  ["hard", "Hard bot"],
];

/** The latest draft. Before drafts were kept in the data folder, the browser held one. */
async function edit() {
  const latest = (await inProgress()).find(({ kind }) => kind === "beach-editor");
  if (latest) resume(latest);
  else await openRoom("beach-editor", { text: localStorage.getItem("beach draft") });
}

function setUp() {
  const count = select(
    times(5, (n) => [n + 2, String(n + 2)]),
    4,
  );
  const arena = select([
    ["usual", "Usual"],
    ["new", "Generated"],
  ]);
  const others = times(5, (n) => select(PLAYERS, n ? "normal" : "human"));
  const seats = el("div", "stack");
  const chosen = () => others.slice(0, Number(count.value) - 1);
  const showSeats = () => fill(seats, ...chosen().map((each, n) => field(`Castle ${n + 2}`, each)));
  count.onchange = showSeats;
  showSeats();
  function start() {
    const options = arena.value === "new" ? { arena: Math.floor(Math.random() * 2 ** 32) } : {};
    return openRoom("beach", options, ["human", ...chosen().map((each) => each.value)]);
  }
  const first = el("div", "row", field("Seats", count), field("Arena", arena));
  dialog("A round on the beach", [first, seats], ["Start", start]);
}

/** @param {import("../../paint.js").Pen} pen */
function poster(pen) {
  const rows = [
    "K . . . . . . ~ ~ . . #",
    ". . . . . .|. ~ ~ . . .",
    ". . . . . .|. . . . . .",
    ". # . . . . . . . . . .",
    ". . . . K . . . . . . K",
  ];
  const map = rows.flatMap((row) => ["", ` ${row}`]);
  drawGround(pen, { width: 12, height: 5, map, spawners: [[12, "R", 1]] });
  /** @type {(x: number, y: number, direction: number, draw: () => void) => void} */
  const put = (x, y, direction, draw) => placed(pen, [x, y], art.angleOf(direction), 1.08, draw);
  put(4.5, 1.5, 1, () => art.signpost(pen, 2, 0));
  put(4.5, 3.5, 1, () => art.signpost(pen, 1, 0, false, 0.6));
  put(10.5, 1.5, 1, () => art.signpost(pen, 3, 1, true));
  put(9.5, 3.5, 1, () => art.castle(pen, 0, 3));
  put(2.5, 2.5, 1, () => art.castle(pen, 1, 1));
  put(1.7, 1.5, 1, () => art.crab(pen, "common", "L"));
  put(2.6, 1.5, 1, () => art.crab(pen, "juvenile", "R", 1));
  put(3.4, 1.5, 1, () => art.crab(pen, "sparkling", "R", 2));
  put(4.5, 2.5, 2, () => art.crab(pen, "molting", "L", 3));
  put(5.8, 3.5, 1, () => art.crab(pen, "giant", "R", 4));
  put(7.1, 3.5, 1, () => art.crab(pen, "common", "R", 5));
  put(8.2, 3.5, 1, () => art.crab(pen, "golden", "L", 6));
  put(8.3, 1.6, 1, () => art.gullShadow(pen, true));
  placed(pen, [8.3, 1.5], 2.6, 1.35, () => art.gull(pen, true));
}

/** @type {import("../../catalogue.js").Game} */
export const beach = {
  title: "Beach",
  blurb: "Steer crabs into your castle and gulls into theirs, in real time.",
  poster,
  play: () => openRoom("beach", {}, ["human", "easy", "easy", "normal"]),
  more: {
    "With friends": setUp,
    Campaign: () => openRoom("beach-puzzle"),
    Editor: edit,
  },
  pages: {
    beach: { title: "Beach", page: round },
    "beach-puzzle": { title: "Beach puzzles", page: puzzle },
    "beach-editor": { title: "Beach editor", page: editor },
  },
};
