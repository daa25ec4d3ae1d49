// Smooth movement at the display's rate, from states that come thirty times a second.

import { TURN } from "../../paint.js";
import { angleOf } from "./art.js";

/**
 * @import { Beach } from "./scene.js"
 * @typedef {{x: number, y: number, angle: number}} Pose
 * @typedef {{state: Beach, poses: Map<string, Pose>}} Moment
 */

export const DIRECTIONS = "URDL";
export const STEPS = [
  [0, -1],
  [1, 0],
  [0, 1],
  [-1, 0],
];

const STATES_A_SECOND = 30;
const STEPS_PER_TILE = 256;
/** How many states the picture stays behind, to ride out uneven delivery. */
const LAG = 1.6;
const MOST_KEPT = 6;
const LONGEST_GLIDE = 1.5;

export class Motion {
  /** @type {Moment[]} */
  #moments = [];
  #playhead = 0;
  #then = 0;

  /** @param {Beach} state */
  add(state) {
    const last = this.#moments.at(-1)?.state;
    const moment = { state, poses: posesOf(state) };
    if (!last || state.tick <= last.tick) {
      // Not time going on, but an edit, a pause or a jump back.
      this.#moments = [moment];
      this.#playhead = 0;
    } else if (this.#moments.push(moment) > MOST_KEPT) {
      this.#moments.shift();
      this.#playhead = Math.max(0, this.#playhead - 1);
    }
  }

  /** The state to draw, and where each creature is by now. @param {number} now in milliseconds */
  at(now) {
    const newest = this.#moments.length - 1;
    const pace = Math.max(0.5, 1 + 0.2 * (newest - this.#playhead - LAG));
    const passed = (Math.min(now - this.#then, 100) / 1000) * STATES_A_SECOND;
    this.#then = now;
    this.#playhead = Math.min(newest, this.#playhead + pace * passed);
    const from = this.#moments[Math.floor(this.#playhead)];
    const to = this.#moments[Math.ceil(this.#playhead)];
    const share = this.#playhead % 1;
    /** @param {string} id */
    const pose = (id) => between(from.poses.get(id), /** @type {Pose} */ (to.poses.get(id)), share);
    return { state: to.state, pose, moving: this.#playhead < newest };
  }
}

/** @param {Pose | undefined} from @param {Pose} to @param {number} share @returns {Pose} */
function between(from, to, share) {
  if (!from || Math.hypot(to.x - from.x, to.y - from.y) > LONGEST_GLIDE) return to;
  const turn = ((to.angle - from.angle + 1.5 * TURN) % TURN) - TURN / 2;
  return {
    x: from.x + (to.x - from.x) * share,
    y: from.y + (to.y - from.y) * share,
    angle: from.angle + turn * share,
  };
}

/** @param {Beach} state */
function posesOf({ crabs, gulls, width, height, wrap }) {
  /** A gull in flight overshoots the edge before it turns. @type {(at: number, size: number) => number} */
  const inside = (at, size) =>
    wrap ? (at + size) % size : Math.min(Math.max(at, 0.2), size - 0.2);
  /** @type {(tile: number, letter: string, progress: number) => Pose} */
  const pose = (tile, letter, progress) => {
    const direction = DIRECTIONS.indexOf(letter);
    const [dx, dy] = STEPS[direction].map((step) => (step * progress) / STEPS_PER_TILE);
    return {
      x: inside((tile % width) + 0.5 + dx, width),
      y: inside(Math.floor(tile / width) + 0.5 + dy, height),
      angle: angleOf(direction),
    };
  };
  /** @type {Map<string, Pose>} */
  const poses = new Map();
  for (const [id, , tile, way, progress] of crabs)
    poses.set(`crab${id}`, pose(tile, way, progress));
  for (const [id, tile, way, progress] of gulls) poses.set(`gull${id}`, pose(tile, way, progress));
  return poses;
}
