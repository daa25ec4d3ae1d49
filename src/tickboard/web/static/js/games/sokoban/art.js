// Cells and pieces, in the shape of whichever tiling the level has.

import { blend, INK, line, oval, PAPER, placed, polygon, text, times } from "../../paint.js";

/**
 * @import { Pen, Point } from "../../paint.js"
 * @typedef {{corners: Point[], centre: Point, apothem: number}} Cell corners are from its centre
 */

const [WALL, FLOOR, GROUT] = ["#4c6079", "#efe6d2", "#d9ccb0"];
const [BOX, PLACED, PUSHER, DANGER] = ["#e69f00", "#009e73", "#0072b2", "#d55e00"];
const TAGS = ["#cc79a7", "#56b4e9", "#e6b800", "#8d6fd1"];
const ORIGIN = [0, 0];

/** @param {Point[]} outline @returns {Cell} */
export function cellOf(outline) {
  const [x, y] = [0, 1].map(
    (axis) => outline.reduce((sum, at) => sum + at[axis], 0) / outline.length,
  );
  const corners = outline.map((at) => [at[0] - x, at[1] - y]);
  const apothem = Math.hypot(corners[0][0] + corners[1][0], corners[0][1] + corners[1][1]) / 2;
  return { corners, centre: [x, y], apothem };
}

/** @param {Cell} cell @param {number} share @returns {Point[]} */
export const shape = ({ corners, centre }, share = 1, down = 0) =>
  corners.map(([x, y]) => [centre[0] + x * share, centre[1] + y * share + down]);

/** @param {number} tag @param {string} plain */
const colourOf = (tag, plain) => (tag ? TAGS[(tag - 1) % TAGS.length] : plain);

/** @param {Pen} pen @param {Cell[]} floor @param {Cell[]} walls */
export function room(pen, floor, walls) {
  for (const cell of floor) polygon(pen, shape(cell), FLOOR, GROUT, 0.025);
  for (const cell of walls) polygon(pen, shape(cell, 1, 0.09), "#00000038");
  for (const cell of walls) {
    polygon(pen, shape(cell), blend(WALL, INK, 0.25), blend(WALL, INK, 0.6));
    polygon(pen, shape(cell, 0.8, -0.025), WALL, blend(WALL, PAPER, 0.1), 0.04);
  }
}

/** @param {Pen} pen @param {Cell} cell @param {number} tag */
export function goal(pen, { centre, apothem }, tag) {
  const colour = colourOf(tag, PLACED);
  oval(pen, centre, apothem * 0.56, blend(colour, FLOOR, 0.8), colour, 0.05);
  if (tag) text(pen, centre, tag, apothem * 0.7, INK);
  else oval(pen, centre, apothem * 0.2, colour);
}

/** A tick or a cross says the same as its colour. @param {Pen} pen @param {Cell} cell @param {number} tag @param {"loose" | "placed" | "stuck"} mood */
export function crate(pen, cell, tag, mood) {
  const colour = { loose: colourOf(tag, BOX), placed: PLACED, stuck: DANGER }[mood];
  polygon(pen, shape(cell, 0.84, 0.06), "#00000038");
  polygon(pen, shape(cell, 0.8), colour, blend(colour, INK, 0.45), 0.05);
  if (mood === "loose" && !tag) {
    for (const corner of shape(cell, 0.56))
      line(pen, [cell.centre, corner], blend(colour, INK, 0.2), 0.05);
  }
  polygon(pen, shape(cell, 0.57), null, blend(colour, PAPER, 0.45), 0.04);
  placed(pen, cell.centre, 0, cell.apothem, () => {
    if (mood === "stuck") text(pen, ORIGIN, "!", 0.95, "#ffffff");
    else if (tag) text(pen, ORIGIN, tag, 0.8, mood === "placed" ? "#ffffff" : INK);
    else if (mood === "placed")
      line(
        pen,
        [
          [-0.28, 0.02],
          [-0.08, 0.22],
          [0.28, -0.2],
        ],
        "#ffffff",
        0.15,
      );
  });
}

/** @param {Pen} pen @param {Cell} cell @param {boolean} isActive @param {Point} gaze */
export function pusher(pen, cell, isActive, [dx, dy]) {
  const colour = isActive ? PUSHER : blend(PUSHER, PAPER, 0.5);
  placed(pen, cell.centre, 0, cell.apothem, () => {
    oval(pen, [0, 0.14], 0.76, "#00000038");
    oval(pen, ORIGIN, 0.74, colour, blend(colour, INK, 0.5), 0.08);
    for (const side of [-0.27, 0.27]) {
      oval(pen, [side + 0.1 * dx, -0.14 + 0.08 * dy], [0.19, 0.23], "#ffffff");
      oval(pen, [side + 0.18 * dx, -0.12 + 0.18 * dy], 0.1, INK);
    }
    const smile = times(9, (n) => [
      0.28 * Math.cos(0.5 + n * 0.27) + 0.1 * dx,
      0.2 + 0.24 * Math.sin(0.5 + n * 0.27),
    ]);
    line(pen, smile, "#ffffff", 0.08);
  });
}

/** @param {Pen} pen @param {Cell[]} cells @param {{dead: number[], corners: number[], distances: number[][]}} found */
export function analysis(pen, cells, found) {
  for (const at of found.dead) polygon(pen, shape(cells[at], 0.9), `${DANGER}45`);
  for (const at of found.dead)
    text(pen, cells[at].centre, found.corners.includes(at) ? "×" : "–", 0.5, "#a84400");
  for (const [at, pushes] of found.distances)
    if (pushes) text(pen, cells[at].centre, pushes, 0.34, "#5d6878");
}
