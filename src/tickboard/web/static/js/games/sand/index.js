// Sand on the front page.

import { openRoom } from "../../api.js";
import { scatter } from "../../paint.js";
import { Grains } from "./grains.js";
import { page } from "./page.js";

/** @param {number} x @param {number} y */
function posterMaterial(x, y) {
  const luck = scatter(x * 131 + y);
  const dune = Math.max(24 - 0.75 * Math.abs(x - 33), 13 - 0.5 * Math.abs(x - 112), 5);
  if (Math.abs(y - 18 - 0.25 * x) < 1.3 && x > 62 && x < 96) return 3;
  if (y < dune + luck || (Math.abs(x - 33) < 1 + y / 25 && luck < 0.45)) return 2;
  const runs = x > 60 && x < 85 && y - 18 - 0.25 * x > 0 && y - 18 - 0.25 * x < 2.5 + luck;
  const falls = Math.abs(x - (y > 34 ? 83 : 60)) < 2 && (y > 39 || y < 34) && luck < 0.6;
  return (y < 12 && x > 33) || runs || falls ? 1 : 0;
}

/** @param {import("../../paint.js").Pen} pen */
function poster(pen) {
  const grains = new Grains(120, 50);
  for (let y = 0; y < 50; y++) for (let x = 0; x < 120; x++) grains.set(x, y, posterMaterial(x, y));
  grains.draw(pen, 12, 5);
}

/** @type {import("../../catalogue.js").Game} */
export const sand = {
  title: "Sand",
  blurb: "Pour sand and water together, live.",
  poster,
  play: () => openRoom("sand"),
  more: {},
  pages: { sand: { title: "Sand", page } },
};
