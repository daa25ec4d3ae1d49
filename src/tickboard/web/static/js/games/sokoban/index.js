// Sokoban on the front page.

import { openFile, openRoom } from "../../api.js";
import { ring, TURN, times } from "../../paint.js";
import * as art from "./art.js";
import { page } from "./page.js";

/** @param {import("../../paint.js").Pen} pen */
function poster(pen) {
  const rows = ["##########", "##  #  .##", "# @$  $ .#", "##  *#  ##", "##########"];
  const corners = ring(
    times(6, () => 0.78),
    TURN / 12,
  );
  const cells = rows.flatMap((row, y) =>
    [...row].map((mark, x) => {
      const [left, top] = [1.351 * (x + (y % 2) / 2) - 0.3, 0.16 + 1.17 * y];
      return { mark, ...art.cellOf(corners.map(([dx, dy]) => [left + dx, top + dy])) };
    }),
  );
  const marked = (/** @type {string} */ marks) => cells.filter(({ mark }) => marks.includes(mark));
  art.room(pen, marked(" .$*@"), marked("#"));
  for (const cell of marked(".")) art.goal(pen, cell, 0);
  for (const cell of marked("$*")) art.crate(pen, cell, 0, cell.mark === "*" ? "placed" : "loose");
  art.pusher(pen, marked("@")[0], true, [1, 0]);
}

/** @type {import("../../catalogue.js").Game} */
export const sokoban = {
  title: "Sokoban",
  blurb: "Push boxes on four tilings, with a solver at hand.",
  poster,
  play: () => openRoom("sokoban"),
  more: { "Open your collection": () => openFile("sokoban") },
  pages: { sokoban: { title: "Sokoban", page } },
};
