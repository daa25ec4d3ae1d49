// An Othello game.

import { attempt, button, el, fill, help, onChange, onKey, section, shortcuts } from "../../dom.js";
import { box, oval, SUN } from "../../paint.js";
import { Backdrop, Stage } from "../../stage.js";
import * as art from "./art.js";

/**
 * @import { Table } from "../../table.js"
 * @typedef {object} Othello
 * @property {string} board X, O or - for each square
 * @property {number} ticks
 * @property {number | null} turn
 * @property {number[]} legal
 * @property {number | null} last
 * @property {number[]} discs
 * @property {number[]} scores
 * @property {boolean} over
 * @property {number | null} winner
 * @property {string[]} [line] this and the rest are missing in a replay
 * @property {number[]} [values]
 * @property {boolean} [both_sides]
 * @property {boolean[]} [can_undo]
 */

const PASS = 64;
const FLIP_MS = 380;
const SIDES = ["Black", "White"];
/** @type {Record<string, number[]>} */
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

/** @param {Table} table @param {Othello} state */
const mayMove = (table, state) =>
  table.plays &&
  !state.over &&
  !table.room.waiting &&
  (state.both_sides || state.turn === table.seat);

class Board {
  /** @type {Othello | null} */
  state = null;
  /** @type {{board: string, moves: number[][]} | null} */
  advice = null;
  /** @type {number | null} */
  #cursor = null;
  #before = "";
  #changed = 0;
  #backdrop = new Backdrop();
  #table;

  /** @param {Table} table */
  constructor(table) {
    this.#table = table;
    this.stage = new Stage(table.stage, table.signal, (pen, now) => this.#draw(pen, now));
    this.stage.canvas.ariaLabel = "The Othello board";
    if (!table.plays) return;
    this.stage.track({
      move: (at) => this.#point(at?.map(Math.floor)),
      up: (at) => this.#point(at.map(Math.floor)) && this.#play(),
    });
    onKey(table.signal, (key) => {
      if (key === "enter" || key === " ") return this.#play();
      const [step, at] = [ARROWS[key], this.#cursor ?? 27];
      return step && this.#point([((at % 8) + step[0]) & 7, ((at >> 3) + step[1]) & 7]);
    });
  }

  /** @param {Othello} state */
  show(state) {
    if (state.board !== this.state?.board) {
      this.#before = this.state?.board ?? state.board;
      this.#changed = performance.now();
    }
    this.state = state;
    this.stage.show([-art.RIM, -art.RIM, 8 + 2 * art.RIM, 8 + 2 * art.RIM]);
  }

  /** @param {number[] | undefined} at */
  #point(at) {
    this.#cursor = at?.every((side) => side >= 0 && side < 8) ? at[0] + 8 * at[1] : null;
    this.stage.redraw();
    return true;
  }

  #legal() {
    return this.state && mayMove(this.#table, this.state) ? this.state.legal : [];
  }

  #play() {
    const action = this.#cursor;
    if (action !== null && this.#legal().includes(action)) this.#table.send("move", { action });
    return true;
  }

  /** @param {import("../../paint.js").Pen} pen @param {number} now */
  #draw(pen, now) {
    const { state, advice } = this;
    if (!state) return false;
    const flipped = Math.min(1, Math.max(0, now - this.#changed) / FLIP_MS);
    this.#backdrop.paint(pen, "", art.board);
    for (const [square, mark] of [...state.board].entries()) {
      const [side, was] = [mark, this.#before[square]].map((each) => "XO".indexOf(each));
      if (side < 0) continue;
      const flips = was >= 0 && was !== side;
      const face = flips ? Math.abs(Math.cos(Math.PI * flipped)) : 1;
      art.disc(pen, art.centreOf(square), flips && flipped < 0.5 ? was : side, face);
    }
    if (state.last !== null && state.last !== PASS)
      oval(pen, art.centreOf(state.last), 0.08, "#f28a2e");
    for (const square of this.#legal().filter((action) => action !== PASS)) {
      const colour = `${art.DISC_COLOURS[state.turn ?? 0]}90`;
      oval(
        pen,
        art.centreOf(square),
        square === this.#cursor ? 0.4 : 0.13,
        colour,
        "#ffffff50",
        0.02,
      );
    }
    for (const [rank, [square, margin]] of (advice?.board === state.board
      ? advice.moves
      : []
    ).entries()) {
      if (square !== null && square !== PASS) art.advice(pen, square, margin, rank === 0);
    }
    if (this.#cursor !== null) {
      const [x, y] = art.centreOf(this.#cursor);
      box(pen, [x - 0.48, y - 0.48, 0.96, 0.96], 0.08, null, `${SUN}90`);
    }
    return flipped < 1;
  }
}

/** @param {Table} table */
function evaluation(table) {
  /** @type {Othello} */
  let state;
  const [frame, verdict, moves] = [el("div", "graph"), el("p", "faint"), el("div", "moves")];
  const draw = (/** @type {CanvasRenderingContext2D} */ pen) =>
    art.graph(pen, state?.values ?? [], state?.ticks ?? 0);
  const stage = new Stage(frame, table.signal, draw);
  stage.canvas.ariaLabel = "The evaluation after each move";
  stage.track({
    up([x]) {
      const span = Math.max(60, state.line?.length ?? 0);
      if (state.both_sides) table.send("go_to", { moves: Math.round((span * x) / art.GRAPH[2]) });
    },
  });
  table.panel.append(section("Evaluation", frame, verdict), section("Transcript", moves));
  const showMoves = onChange((/** @type {string} */ words) =>
    fill(moves, words || "No moves yet."),
  );
  return (/** @type {Othello} */ next) => {
    state = next;
    stage.show(art.GRAPH);
    const value = state.values?.[state.ticks];
    const lead = value && `${SIDES[+(value < 0)]} is expected to win by ${Math.abs(value)}.`;
    fill(verdict, value === undefined ? "Thinking…" : lead || "It is even.");
    showMoves(state.line?.slice(0, state.ticks).join(" ") ?? "");
  };
}

/** @type {import("../../table.js").Mount} */
export function page(table) {
  const board = new Board(table);
  const undo = button("Undo", () => table.send("undo"), { icon: "undo" });
  const forward = () => table.send("go_to", { moves: (board.state?.ticks ?? 0) + 1 });
  const redo = button("Redo", forward, { icon: "redo" });
  async function advise() {
    board.advice = await table.ask("hint");
    board.stage.redraw();
  }
  const hint = button("Hint", advise, { icon: "hint" });
  const again = (look = "") =>
    button("New game", () => table.ask("again"), { icon: "again", look });
  const [status, restart] = [el("h2", { role: "status" }), again()];
  const how = [
    help("Tap a dot to move. A hint shows the final margin that each move should give."),
    help("Or use the arrows and [Enter]. [Z] undoes, [H] gives a hint."),
  ];
  table.panel.append(
    section(
      "",
      status,
      ...(table.plays ? [el("div", "row even", undo, redo, hint, restart), ...how] : []),
    ),
  );
  if (table.plays)
    shortcuts(table.signal, {
      z: () => undo.click(),
      y: () => redo.click(),
      h: () => hint.click(),
    });
  const showEvaluation = table.isReplay ? null : evaluation(table);

  /** @param {Othello} state */
  function announce(state) {
    const { winner, scores, both_sides: alone } = state;
    const result = winner === null ? "A tie" : alone ? `${SIDES[winner]} wins` : table.wins(winner);
    const turn =
      mayMove(table, state) && !alone ? "Your move" : `${SIDES[state.turn ?? 0]} to move`;
    fill(status, state.over ? result : turn);
    if (mayMove(table, state) && state.legal[0] === PASS) {
      const pass = () => attempt(() => table.ask("move", { action: PASS }));
      table.announce(
        "No move is possible",
        "",
        () => [button("Pass", pass, { look: "primary" })],
        true,
      );
    } else {
      const isNews = state.over && !table.isReplay && !alone;
      table.announce(isNews && result, scores.join(" to "), () => [again("primary")], true);
    }
  }

  return (/** @type {Othello} */ state) => {
    board.show(state);
    showEvaluation?.(state);
    undo.disabled = !state.can_undo?.[table.seat ?? 0];
    redo.hidden = !state.both_sides;
    redo.disabled = !state.both_sides || state.ticks >= (state.line?.length ?? 0);
    hint.disabled = !mayMove(table, state);
    restart.hidden = !table.room.solo;
    const chips = state.discs.map((count, side) => {
      const name = state.both_sides ? SIDES[side] : undefined;
      return table.chip(side, count, {
        lit: state.turn === side,
        colour: art.DISC_COLOURS[side],
        name,
      });
    });
    fill(table.hud, ...chips);
    announce(state);
  };
}
