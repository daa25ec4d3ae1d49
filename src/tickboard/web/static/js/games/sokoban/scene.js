// A Sokoban position on a canvas, with pieces that glide.

import { polygon, SUN } from "../../paint.js";
import { Backdrop, Stage } from "../../stage.js";
import * as art from "./art.js";

/**
 * @import { Pen, Point } from "../../paint.js"
 * @typedef {{id: number, position: number, tag: number}} Piece
 * @typedef {object} Position
 * @property {string} title
 * @property {number} width
 * @property {Point[][]} outlines
 * @property {number[]} walls
 * @property {number[]} floor
 * @property {Piece[]} goals
 * @property {Piece[]} boxes
 * @property {number[]} pushers
 * @property {number} active_pusher
 * @property {number} moves
 * @property {number} pushes
 * @property {boolean} solved
 * @property {{kind: string, boxes: number[]} | null} [deadlock]
 */

const GLIDE_MS = 90;
const SMALLEST_VIEW = 8;

export class Scene {
  /** @type {Position | null} */
  state = null;
  /** @type {Parameters<typeof art.analysis>[2] | null} */
  analysis = null;
  /** The box that the player has picked. @type {number | null} */
  picked = null;
  /** @type {art.Cell[]} */
  #cells = [];
  /** @type {Position | null} */
  #before = null;
  #movedAt = 0;
  #layouts = 0;
  #backdrop = new Backdrop();

  /** @param {import("../../table.js").Table} table */
  constructor(table) {
    this.stage = new Stage(table.stage, table.signal, (pen, now) => this.#draw(pen, now));
    this.stage.canvas.ariaLabel = "The warehouse";
  }

  /** @param {Position} state */
  show(state) {
    const old = this.state;
    this.state = state;
    // An entry that has not changed is the same object.
    if (
      state.outlines !== old?.outlines ||
      state.walls !== old.walls ||
      state.goals !== old.goals ||
      state.floor !== old.floor
    ) {
      this.#layOut(state);
    } else if (state.pushers !== old.pushers) {
      this.#before = Math.abs(state.moves - old.moves) === 1 ? old : null;
      this.#movedAt = performance.now();
      this.picked = null;
    }
    this.stage.redraw();
  }

  /** The floor cell under a point. @param {Point} point */
  cellAt([x, y]) {
    const away = (/** @type {number} */ at) => {
      const { centre, apothem } = this.#cells[at];
      return Math.hypot(centre[0] - x, centre[1] - y) - apothem;
    };
    if (!this.state) return null;
    const { floor, walls } = this.state;
    const nearest = [...floor, ...walls].reduce((best, at) => (away(at) < away(best) ? at : best));
    return floor.includes(nearest) && away(nearest) < 0.5 ? nearest : null;
  }

  /** @param {Position} state */
  #layOut(state) {
    this.#cells = state.outlines.map(art.cellOf);
    this.#before = this.picked = null;
    this.#layouts++;
    const corners = [...state.walls, ...state.floor].flatMap((at) => state.outlines[at]);
    const [[left, width], [top, height]] = [0, 1].map((axis) => {
      const sides = corners.map((corner) => corner[axis]).sort((a, b) => a - b);
      const [low, high] = [sides[0], sides[sides.length - 1]];
      const size = Math.max(high - low + 0.5, SMALLEST_VIEW - axis);
      return [(low + high - size) / 2, size];
    });
    this.stage.show([left, top, width, height]);
  }

  /** @param {Pen} pen @param {number} now */
  #draw(pen, now) {
    const [state, cells, before] = [this.state, this.#cells, this.#before ?? this.state];
    if (!state || !before) return false;
    this.#backdrop.paint(pen, `${this.#layouts} ${Boolean(this.analysis)}`, (own) => {
      art.room(
        own,
        state.floor.map((at) => cells[at]),
        state.walls.map((at) => cells[at]),
      );
      if (this.analysis) art.analysis(own, cells, this.analysis);
      for (const { position, tag } of state.goals) art.goal(own, cells[position], tag);
    });
    const left = 1 - Math.min(1, Math.max(0, now - this.#movedAt) / GLIDE_MS);
    /** @type {(from: number, to: number) => Point} */
    const way = (from, to) => cells[to].centre.map((side, axis) => side - cells[from].centre[axis]);
    /** @type {(from: number, to: number) => art.Cell} */
    const gliding = (from, to) => ({
      ...cells[to],
      centre: way(from, to).map((step, axis) => cells[to].centre[axis] - step * left),
    });
    const goals = new Map(state.goals.map(({ position, tag }) => [position, tag]));
    for (const [n, { position, tag }] of state.boxes.entries()) {
      const mood = goals.get(position) === tag ? "placed" : "loose";
      const cell = gliding(before.boxes[n].position, position);
      art.crate(pen, cell, tag, state.deadlock?.boxes.includes(position) ? "stuck" : mood);
      if (position === this.picked)
        polygon(pen, art.shape(cell, 0.96), `${SUN}50`, "#0072b2", 0.08);
    }
    for (const [n, at] of state.pushers.entries()) {
      const from = before.pushers[n];
      art.pusher(pen, gliding(from, at), n + 1 === state.active_pusher, way(from, at));
    }
    return left > 0;
  }
}
