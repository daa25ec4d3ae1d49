// Who is who on the beach.

import { capitalised, el, section } from "../../dom.js";
import { placed, swatch } from "../../paint.js";
import * as art from "./art.js";

/** @import { Pen } from "../../paint.js" */

/** @type {Record<string, string>} */
const NOTES = { juvenile: "fast", giant: "slow", molting: "lures", sparkling: "tide event" };

/** @param {art.CrabKind} kind @returns {(pen: Pen) => void} */
export const portrait =
  (kind, hand = "R") =>
  (pen) =>
    placed(pen, [0, 0.05], art.angleOf(0), kind === "giant" ? 0.92 : 1.1, () =>
      art.crab(pen, kind, hand),
    );

/** @param {Record<string, number>} points by kind of crab */
export function legend(points) {
  /** @type {(name: string, note: string, draw: (pen: Pen) => void) => HTMLElement} */
  const entry = (name, note, draw) =>
    el("div", {}, swatch(draw, art.SAND), el("span", {}, name, el("small", {}, note)));
  const crabs = Object.entries(points).map(([kind, worth]) => {
    const note = [`+${worth}`, NOTES[kind]].filter(Boolean).join(", ");
    return entry(capitalised(kind), note, portrait(/** @type {art.CrabKind} */ (kind)));
  });
  return section(
    "On the beach",
    el(
      "div",
      "legend",
      ...crabs,
      entry("Left claw", "turns left", portrait("common", "L")),
      entry("Right claw", "turns right", portrait("common", "R")),
      entry("Gull", "eats, raids", (pen) => art.gull(pen, false)),
      entry("Turnstile", "left, then right", (pen) => art.turnstile(pen, "L")),
      entry("Draining", "soon gone", (pen) => art.signpost(pen, 1, 0, false, 0.4)),
      entry("Cracked", "a gull wore it", (pen) => art.signpost(pen, 1, 0, true)),
      entry("Burrow", "crabs come out", art.spawner),
      entry("Kelp", "stops gulls", art.kelp),
      entry("Pool", "slows all", (pen) => {
        art.pool(pen);
        art.ripples(pen);
      }),
    ),
  );
}
