// Discs, the board and the evaluation graph. A square is one unit.

import { box, line, oval, polygon, SUN, text, times } from "../../paint.js";

/** @import { Pen, Point } from "../../paint.js" */

export const DISC_COLOURS = ["#14181d", "#f6f3ea"];
export const RIM = 0.5;

/** @param {number} square @returns {Point} */
export const centreOf = (square) => [(square % 8) + 0.5, (square >> 3) + 0.5];

/** @param {Pen} pen @param {number} columns @param {number} rows */
export function felt(pen, columns, rows) {
  const light = pen.createRadialGradient(columns / 2, rows / 3, 1, columns / 2, rows / 2, 7);
  light.addColorStop(0, "#259171");
  light.addColorStop(1, "#166650");
  box(pen, [0, 0, columns, rows], 0.04, light);
  for (let x = 0; x <= columns; x++)
    line(
      pen,
      [
        [x, 0],
        [x, rows],
      ],
      "#0c4435",
      0.03,
    );
  for (let y = 0; y <= rows; y++)
    line(
      pen,
      [
        [0, y],
        [columns, y],
      ],
      "#0c4435",
      0.03,
    );
}

/** @param {Pen} pen */
export function board(pen) {
  box(pen, [0.02 - RIM, 0.02 - RIM, 7.96 + 2 * RIM, 7.96 + 2 * RIM], 0.28, "#4a3423", "#6b4d33");
  felt(pen, 8, 8);
  for (const x of [2, 6]) for (const y of [2, 6]) oval(pen, [x, y], 0.06, "#0c4435");
  for (let n = 0; n < 8; n++) {
    text(pen, [n + 0.5, -RIM / 2], "abcdefgh"[n], 0.24, "#e3cba5");
    text(pen, [-RIM / 2, n + 0.5], n + 1, 0.24, "#e3cba5");
  }
}

/** @param {Pen} pen @param {Point} centre @param {number} side @param {number} [face] less than 1 while it flips */
export function disc(pen, [x, y], side, face = 1) {
  const size = [0.41 * Math.max(face, 0.08), 0.41];
  const shine = pen.createRadialGradient(x - 0.14, y - 0.18, 0.02, x, y, 0.48);
  shine.addColorStop(0, side ? "#ffffff" : "#505a66");
  shine.addColorStop(1, side ? "#d6d2c4" : "#0d1014");
  oval(pen, [x + 0.02, y + 0.06], size, "#00000050");
  oval(pen, [x, y], size, shine, side ? "#a9a597" : "#000000", 0.015);
}

/** @param {Pen} pen @param {number} square @param {number} margin @param {boolean} isBest @param {boolean} isExact */
export function advice(pen, square, margin, isBest, isExact) {
  const signed = margin > 0 ? `+${margin}` : String(margin).replace("-", "−");
  const [x, y] = centreOf(square);
  const [size, colour] = isBest ? [0.27, "#1d2733"] : [0.21, "#ffffff"];
  oval(pen, [x, y], isBest ? 0.38 : 0.3, isBest ? SUN : "#0c4435");
  text(pen, [x, y], signed, size, colour);
  if (!isExact) text(pen, [x, y - 0.85 * size], "≈", size, colour); // there is no room beside it
}

export const GRAPH = [0, 0, 29, 13];

/**
 * The better Black's outlook, the more of the height is black. Estimates are dotted.
 * @param {Pen} pen @param {number[]} values @param {boolean[]} exact @param {number} now
 */
export function graph(pen, values, exact, now) {
  const [, , width, height] = GRAPH;
  const reach = Math.max(8, ...values.map(Math.abs)) * 1.15;
  const x = (/** @type {number} */ move) => (width * move) / Math.max(60, values.length - 1);
  const points = values.map((value, move) => [x(move), (height / 2) * (1 - value / reach)]);
  const end = x(Math.max(0, values.length - 1));
  box(pen, GRAPH, 0, "#20394d");
  polygon(pen, [[0, 0], ...points, [end, 0]], "#e9e6dc");
  polygon(pen, [[0, height], ...points, [end, height]], "#0a0d11");
  for (const move of times(5, (n) => 10 * n + 10))
    line(
      pen,
      [
        [x(move), 0],
        [x(move), height],
      ],
      "#7f93a340",
      0.08,
    );
  line(
    pen,
    [
      [0, height / 2],
      [width, height / 2],
    ],
    "#7f93a3",
    0.1,
  );
  const firstExact = exact.lastIndexOf(false) + 1;
  pen.setLineDash([0.05, 0.4]);
  line(pen, points.slice(0, firstExact + 1), SUN, 0.2);
  pen.setLineDash([]);
  line(pen, points.slice(firstExact), SUN, 0.25);
  if (points[now]) oval(pen, points[now], 0.45, SUN, "#1d2733", 0.12);
}
