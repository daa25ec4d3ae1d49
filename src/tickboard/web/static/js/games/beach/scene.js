// A beach on a canvas.

import {
  blend,
  box,
  INK,
  line,
  oval,
  placed,
  SEAT_COLOURS,
  SUN,
  scatter,
  text,
  times,
} from "../../paint.js";
import { Backdrop, Stage } from "../../stage.js";
import * as art from "./art.js";
import { DIRECTIONS, Motion } from "./motion.js";

/**
 * @import { Pen, Point } from "../../paint.js"
 * @import { Table } from "../../table.js"
 * @typedef {object} Ground
 * @property {number} width
 * @property {number} height
 * @property {string[]} map
 * @property {[tile: number, direction: string, period: number][]} spawners
 * @typedef {object} Happenings
 * @property {string} name
 * @property {"puzzle" | "arena"} kind
 * @property {string} goal of a puzzle, and null in an arena
 * @property {string} outcome of a puzzle
 * @property {number} seats
 * @property {number} tick
 * @property {number | null} round
 * @property {[policy: string, cap: number]} rule
 * @property {boolean} wrap
 * @property {boolean} surge
 * @property {boolean} over
 * @property {number} banked
 * @property {number[]} scores
 * @property {number[]} tiers
 * @property {[seat: number, left: number] | null} lure
 * @property {[name: string, tick: number] | null} last_event
 * @property {[tile: number, seat: number][]} castles
 * @property {[tile: number, hand: string][]} turnstiles
 * @property {[tile: number, direction: string, seat: number, worn: number, placed: number][]} posts
 * @property {[id: number, kind: art.CrabKind, tile: number, direction: string, progress: number, hand: string][]} crabs
 * @property {[id: number, tile: number, direction: string, progress: number, hand: string, flight: number][]} gulls
 * @property {{post: number, effect: number, puzzle: number, rate: number}} spans in ticks
 * @property {[x: number, y: number, direction: number][]} [hints]
 * @typedef {Ground & Happenings} Beach
 */

const MARGIN = 0.42;
const POPUP_MS = 1100;
const LEAST_RIBBON_PIXELS = 40;

export class Scene {
  /** @type {Beach | null} */
  state = null;
  /** Draws on top, for whoever handles the pointer. @type {(pen: Pen) => void} */
  overlay = () => {};
  #motion = new Motion();
  #backdrop = new Backdrop();
  /** @type {Map<number, {at: Point, points: number, born: number}>} by seat */
  #popups = new Map();
  #seat;

  /** @param {Table} table */
  constructor(table) {
    this.#seat = table.seat;
    this.stage = new Stage(table.stage, table.signal, (pen, now) => this.#draw(pen, now));
    this.stage.canvas.ariaLabel = "The beach";
  }

  /** @param {Beach} state */
  show(state) {
    if (this.state && state.tick > this.state.tick) this.#notePoints(this.state, state);
    this.state = state;
    this.#motion.add(state);
    this.stage.show([-MARGIN, -MARGIN, state.width + 2 * MARGIN, state.height + 2 * MARGIN]);
  }

  /** @param {Point} point @returns {Point | null} */
  tileAt([x, y]) {
    const inside = this.state && x >= 0 && y >= 0 && x < this.state.width && y < this.state.height;
    return inside ? [Math.floor(x), Math.floor(y)] : null;
  }

  /** @param {Beach} before @param {Beach} state */
  #notePoints(before, state) {
    for (const [seat, score] of state.scores.entries()) {
      const home = state.castles.find(([, owner]) => owner === seat);
      const points = score - before.scores[seat];
      if (home && points) {
        // Points in quick succession add up, rather than hide each other.
        const earlier = this.#popups.get(seat)?.points ?? 0;
        const total = points + (earlier * points > 0 ? earlier : 0);
        this.#popups.set(seat, {
          at: centreOf(state, home[0]),
          points: total,
          born: performance.now(),
        });
      }
    }
  }

  /** @param {Pen} pen @param {number} now */
  #draw(pen, now) {
    const latest = this.state;
    if (!latest) return false;
    const { state, pose, moving } = this.#motion.at(now);
    // Turnstiles and castles change in the map, but are no part of the ground.
    const key = latest.map.join().replace(/[0-5Tt]/g, ".") + latest.spawners;
    this.#backdrop.paint(pen, key, (own) => drawGround(own, latest));
    drawBuildings(pen, latest, this.#seat);
    for (const [id, kind, , , , hand] of state.crabs) {
      const { x, y, angle } = pose(`crab${id}`);
      placed(pen, [x, y], angle, 1, () => art.crab(pen, kind, hand, 16 * (x + y) + id));
    }
    for (const [id, , , , , flight] of state.gulls.toSorted((a, b) => a[5] - b[5])) {
      const { x, y, angle } = pose(`gull${id}`);
      placed(pen, [x, y], 0, 1, () => art.gullShadow(pen, flight > 0));
      placed(pen, [x, y], angle, flight ? 1.2 : 1.05, () =>
        art.gull(pen, flight > 0, 14 * (x + y)),
      );
    }
    const creatures = [
      ...state.crabs.map(([id]) => `crab${id}`),
      ...state.gulls.map(([id]) => `gull${id}`),
    ];
    drawCoveredArrows(pen, latest, creatures.map(pose));
    this.overlay(pen);
    this.#drawPopups(pen, now);
    drawNews(pen, latest);
    return moving || this.#popups.size > 0;
  }

  /** @param {Pen} pen @param {number} now */
  #drawPopups(pen, now) {
    for (const [seat, { at, points, born }] of this.#popups) {
      const age = Math.min(1, Math.max(0, now - born) / POPUP_MS);
      if (age === 1) this.#popups.delete(seat);
      const words = points > 0 ? `+${points}` : `−${-points}`;
      const width = 0.16 + 0.19 * words.length;
      pen.globalAlpha = Math.min(1, 3 * (1 - age));
      placed(pen, [at[0], at[1] - 0.45 - 0.6 * age], 0, Math.abs(points) >= 10 ? 1.4 : 1, () => {
        box(pen, [-width / 2, -0.19, width, 0.38], 0.19, points > 0 ? "#ffffff" : INK);
        text(pen, [0, 0], words, 0.3, points > 0 ? INK : "#ffb08a");
      });
    }
    pen.globalAlpha = 1;
  }
}

/** @param {Ground} ground @param {number} tile @returns {Point} */
const centreOf = ({ width }, tile) => [(tile % width) + 0.5, Math.floor(tile / width) + 0.5];

/** @param {Pen} pen @param {Ground} ground */
export function drawGround(pen, ground) {
  const { width, height, map } = ground;
  /** @type {(x: number, y: number) => string | undefined} */
  const glyph = (x, y) => map[2 * y + 1]?.[2 * x + 1];
  const tiles = times(width * height, (tile) => [tile % width, Math.floor(tile / width), tile]);
  /** @type {(wanted: string, draw: (x: number, y: number, tile: number) => void) => void} */
  const each = (wanted, draw) => {
    for (const [x, y, tile] of tiles) {
      if (glyph(x, y) === wanted) placed(pen, [x + 0.5, y + 0.5], 0, 1, () => draw(x, y, tile));
    }
  };
  for (const [reach, colour] of Object.entries({
    0.4: "#1d5873",
    0.28: "#3d8fab",
    0.17: "#c9ecf2",
  })) {
    box(pen, [-reach, -reach, width + 2 * +reach, height + 2 * +reach], 0.12 + +reach, colour);
  }
  box(pen, [0, 0, width, height], 0, art.SAND);
  for (const [x, y, tile] of tiles) {
    if ((x + y) % 2) box(pen, [x, y, 1, 1], 0, blend(art.SAND, "#b8955a", 0.13));
    for (const n of [0, 2, 4]) {
      const speck = [x, y].map((side, axis) => side + 0.1 + 0.8 * scatter(6 * tile + n + axis));
      oval(pen, speck, 0.016, n ? "#b8955a60" : "#ffffff90");
    }
  }
  for (const rim of [true, false]) {
    each("~", (x, y) => {
      const beside = [glyph(x + 1, y), glyph(x, y + 1), glyph(x + 1, y + 1)];
      art.pool(
        pen,
        beside.map((other) => other === "~"),
        rim,
      );
    });
  }
  each("~", () => art.ripples(pen));
  each("K", () => art.kelp(pen));
  each("#", (_x, _y, tile) => art.rock(pen, tile));
  for (const [tile, way] of ground.spawners) {
    placed(pen, centreOf(ground, tile), art.angleOf(DIRECTIONS.indexOf(way)), 1, () =>
      art.spawner(pen),
    );
  }
  art.walls(pen, wallsOf(map));
}

/** @param {string[]} map */
function wallsOf(map) {
  return map.flatMap((row, down) =>
    [...row.matchAll(/[-|]/g)].map(({ 0: mark, index: across }) =>
      [-1, 1].map((end) =>
        mark === "-" ? [(across + end) / 2, down / 2] : [across / 2, (down + end) / 2],
      ),
    ),
  );
}

/** @param {Pen} pen @param {Beach} state @param {number | null} own */
function drawBuildings(pen, state, own) {
  /** @type {(tile: number, draw: () => void) => void} */
  const on = (tile, draw) => placed(pen, centreOf(state, tile), 0, 1, draw);
  for (const [tile, hand] of state.turnstiles) on(tile, () => art.turnstile(pen, hand));
  for (const [tile, way, seat, worn, since] of state.posts) {
    const life = state.rule[0] === "evict" ? 1 - (state.tick - since) / state.spans.post : 1;
    on(tile, () => art.signpost(pen, DIRECTIONS.indexOf(way), seat, worn > 0, Math.max(0, life)));
  }
  for (const [x, y, direction] of state.hints ?? []) {
    placed(pen, [x + 0.5, y + 0.5], art.angleOf(direction), 1, () => {
      pen.setLineDash([0.1, 0.1]);
      box(pen, [-0.45, -0.45, 0.9, 0.9], 0.2, null, INK, 0.04);
      pen.setLineDash([]);
      art.arrow(pen, SUN, INK);
    });
  }
  for (const [tile, seat] of state.castles) {
    on(tile, () => {
      if (state.lure?.[0] === seat) drawLure(pen, seat, state.tick);
      art.castle(pen, seat, state.tiers[seat]);
      if (seat === own && state.kind === "arena") {
        box(pen, [-0.29, 0.36, 0.58, 0.25], 0.12, INK);
        text(pen, [0, 0.485], "YOU", 0.18, SUN);
      }
    });
  }
}

/**
 * A signpost or hint that a creature stands on shows its arrow again, in a corner above it.
 * @param {Pen} pen @param {Beach} state @param {{x: number, y: number}[]} creatures
 */
function drawCoveredArrows(pen, state, creatures) {
  /** @type {(at: Point, corner: number, way: number, ground: string, colour: string) => void} */
  const badge = ([x, y], corner, way, ground, colour) => {
    if (!creatures.some((each) => Math.hypot(each.x - x, each.y - y) < 0.4)) return;
    placed(pen, [x + 0.29 * corner, y - 0.29], art.angleOf(way), 0.55, () => {
      oval(pen, [0, 0], 0.44, ground, "#ffffff", 0.06);
      art.arrow(pen, colour, colour);
    });
  };
  for (const [x, y, way] of state.hints ?? []) badge([x + 0.5, y + 0.5], -1, way, INK, SUN);
  for (const [tile, way, seat] of state.posts) {
    badge(centreOf(state, tile), 1, DIRECTIONS.indexOf(way), SEAT_COLOURS[seat], "#ffffff");
  }
}

/** Rings close in on the castle that draws every crab. @param {Pen} pen @param {number} seat @param {number} tick */
function drawLure(pen, seat, tick) {
  for (const n of [0, 1, 2]) {
    const out = 1 - ((tick / 40 + n / 3) % 1);
    pen.globalAlpha = 0.85 * (1 - out);
    oval(pen, [0, 0], 0.55 + 1.7 * out, null, SEAT_COLOURS[seat], 0.09);
  }
  pen.globalAlpha = 1;
}

/** @type {Record<string, string>} */
const EVENTS = {
  crab_mania: "Crab mania: crabs pour in",
  gull_mania: "Gull mania: gulls pour in",
  monopoly: "Monopoly: half the crabs are banked",
  gull_attack: "Gull attack on the rival castles",
  speed_up: "Speed up",
  slow_down: "Slow down",
  fresh_sand: "Fresh sand: all signposts are gone",
  castle_swap: "Castle swap: find yours",
};

/** The tide event along the top edge, and the lure along the bottom. @param {Pen} pen @param {Beach} state */
function drawNews(pen, { last_event: event, lure, tick, spans, width, height }) {
  /** @type {(y: number, words: string, left: number, colour: string) => void} */
  const ribbon = (y, words, left, colour) => {
    const half = 0.3 + 0.085 * words.length;
    const legible = (LEAST_RIBBON_PIXELS * devicePixelRatio) / pen.getTransform().a;
    const scale = Math.min(Math.max(0.85, legible), width / 2 / half);
    // It grows inwards from the edge of the picture.
    placed(pen, [width / 2, y + Math.sign(height / 2 - y) * 0.34 * scale], 0, scale, () => {
      box(pen, [-half, -0.33, 2 * half, 0.66], 0.2, "#0e1c28ee", colour, 0.035);
      text(pen, [0, -0.05], words, 0.31, "#ffffff");
      line(
        pen,
        [
          [0.2 - half, 0.21],
          [0.2 - half + (2 * half - 0.4) * left, 0.21],
        ],
        colour,
        0.06,
      );
    });
  };
  if (event && tick - event[1] < spans.effect) {
    ribbon(-MARGIN, EVENTS[event[0]], 1 - (tick - event[1]) / spans.effect, "#5fd6e0");
  }
  if (lure) {
    const words = `Lure: crabs run to castle ${lure[0] + 1}`;
    ribbon(
      height + MARGIN,
      words,
      lure[1] / spans.effect,
      blend(SEAT_COLOURS[lure[0]], "#ffffff", 0.3),
    );
  }
}
