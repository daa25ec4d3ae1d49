// Placing signposts with a mouse, a finger or keys.

import { counted, help, onKey } from "../../dom.js";
import { box, INK, placed, SEAT_COLOURS } from "../../paint.js";
import * as art from "./art.js";
import { STEPS } from "./motion.js";

/**
 * @import { Point } from "../../paint.js"
 * @import { Table } from "../../table.js"
 * @import { Scene } from "./scene.js"
 */

const REMOVE = 4;
const SHORTEST_SWIPE = 0.3;
const ARROWS = ["arrowup", "arrowright", "arrowdown", "arrowleft"];
const PLACING = ["KeyW", "KeyD", "KeyS", "KeyA"];

/** @param {Point} at @param {Point} from */
export const isSwipe = (at, from) => Math.hypot(at[0] - from[0], at[1] - from[1]) > SHORTEST_SWIPE;

/** The way of a swipe; or for a tap, the side of the tile that it is on. @param {Point} at @param {Point} from */
export function aim(at, from) {
  const origin = isSwipe(at, from) ? from : from.map((side) => Math.floor(side) + 0.5);
  const [dx, dy] = [at[0] - origin[0], at[1] - origin[1]];
  if (Math.abs(dx) >= Math.abs(dy)) return dx >= 0 ? 1 : 3;
  return dy > 0 ? 2 : 0;
}

/** @param {import("./scene.js").Beach} state */
export function signpostLimit({ rule: [policy, most], spans }) {
  const limit = `You can have ${counted(most, "signpost")} at a time.`;
  if (policy === "reject") return `${limit} To move one, pick it up first.`;
  return `${limit} One more replaces your oldest, and each lasts ${Math.round(spans.post / spans.rate)} s.`;
}

export const instructions = () => [
  help("Drag from a tile to point a signpost that way. Tap one of yours to pick it up."),
  help("Or move with the mouse or arrows, place with [W] [A] [S] [D] and pick up with [X]."),
];

/** @param {Table} table @param {Scene} scene */
export function signpostControls(table, scene) {
  /** @type {Point | null} */
  let cursor = null;
  /** @type {number | null} */
  let aimed = null;

  /** @param {Point} tile */
  const isOwn = ([x, y]) => {
    const { state } = scene;
    return state?.posts.some(
      ([tile, , seat]) => tile === y * state.width + x && seat === table.seat,
    );
  };

  /** @param {Point} tile @param {number} op */
  function act([x, y], op) {
    if (op !== REMOVE && isOwn([x, y])) table.send("act", { x, y, op: REMOVE });
    table.send("act", { x, y, op });
  }

  /** @type {(at: Point | null, from: Point | null) => void} */
  function point(at, from) {
    cursor = at && scene.tileAt(from ?? at);
    const picksUp = at && cursor && isOwn(cursor) && !(from && isSwipe(at, from));
    aimed = at && !picksUp ? aim(at, from ?? at) : null;
    scene.stage.redraw();
  }

  scene.stage.track({
    down: (at) => point(at, at),
    move: point,
    up(at, from, event) {
      point(at, from);
      if (cursor) act(cursor, event.button === 2 ? REMOVE : (aimed ?? REMOVE));
      aimed = null;
    },
  });

  onKey(table.signal, (key, event) => {
    const { state } = scene;
    const [step, way] = [STEPS[ARROWS.indexOf(key)], PLACING.indexOf(event.code)];
    const picksUp = ["x", "backspace", "delete"].includes(key);
    if (!state || !(step || way >= 0 || picksUp)) return false;
    const here = (cursor && scene.tileAt(cursor)) ?? [state.width >> 1, state.height >> 1];
    cursor = (step && scene.tileAt([here[0] + step[0], here[1] + step[1]])) || here;
    if (!step && !event.repeat) act(cursor, picksUp ? REMOVE : way);
    aimed = null;
    scene.stage.redraw();
    return true;
  });

  scene.overlay = (pen) => {
    if (!cursor) return;
    placed(pen, [cursor[0] + 0.5, cursor[1] + 0.5], art.angleOf(aimed ?? 0), 1, () => {
      box(pen, [-0.47, -0.47, 0.94, 0.94], 0.18, null, "#ffffff", 0.1);
      box(pen, [-0.47, -0.47, 0.94, 0.94], 0.18, null, SEAT_COLOURS[table.seat ?? 0], 0.055);
      if (aimed !== null) art.arrow(pen, "#ffffff90", `${INK}90`);
    });
  };
}
