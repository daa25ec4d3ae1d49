// An Othello game.

import { button, counted, el, fill, help, onKey, section, shortcuts } from "../../dom.js";
import { box, oval, SUN } from "../../paint.js";
import { Backdrop, Stage } from "../../stage.js";
import * as art from "./art.js";
import { review, SIDES } from "./review.js";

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
 * @property {number} [line] this and the rest are missing in a replay
 * @property {import("./review.js").Move[][]} [lines]
 * @property {string[]} [boards] along the line
 * @property {number[]} [values]
 * @property {boolean[]} [exact]
 * @property {boolean} [refining]
 * @property {boolean} [advises]
 * @property {boolean} [both_sides]
 * @property {string[]} [names]
 * @property {boolean[]} [can_undo]
 */

const PASS = 64;
const FLIP_MS = 380;
/** @type {Record<string, number>} */
const SKIPS = { arrowleft: -1, arrowright: 1, arrowup: -200, arrowdown: 200, home: -200, end: 200 };
/** @type {Record<string, number[]>} */
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };

/** @param {Table} table @param {Othello} state */
const mayMove = (table, state) =>
  table.plays &&
  !state.over &&
  !table.isOut &&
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

  /** @param {Table} table @param {() => boolean} isReviewing so that bare arrows step through the moves */
  constructor(table, isReviewing) {
    this.#table = table;
    this.stage = new Stage(table.stage, table.signal, (pen, now) => this.#draw(pen, now));
    this.stage.canvas.ariaLabel = "The Othello board";
    if (!table.plays) return;
    this.stage.track({
      move: (at) => this.#point(at?.map(Math.floor)),
      up: (at) => this.#point(at.map(Math.floor)) && this.#play(),
    });
    onKey(table.signal, (key, event) => {
      if (event.defaultPrevented || (key in ARROWS && isReviewing() && !event.shiftKey))
        return false;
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
    for (const [rank, [square, margin, exact]] of (advice?.board === state.board
      ? advice.moves
      : []
    ).entries()) {
      if (square !== null && square !== PASS)
        art.advice(pen, square, margin, rank === 0, Boolean(exact));
    }
    if (this.#cursor !== null) {
      const [x, y] = art.centreOf(this.#cursor);
      box(pen, [x - 0.48, y - 0.48, 0.96, 0.96], 0.08, null, `${SUN}90`);
    }
    return flipped < 1;
  }
}

/** Each side's discs, the reader's first, and why the score may differ from them. @param {Table} table @param {Othello} state */
function result(table, { discs, scores, winner, both_sides: alone }) {
  const first = (alone ? null : table.seat) ?? winner ?? 0;
  const score = `${scores[first]} to ${scores[1 - first]}`;
  const empty = 64 - discs[0] - discs[1];
  if (!empty) return `${score}.`;
  const rule = winner === null ? "shared" : "counted for the winner";
  return `${score}: ${discs[first]} discs to ${discs[1 - first]}, and ${counted(empty, "empty square")} ${rule}.`;
}

/** @type {import("../../table.js").Mount} */
export function page(table) {
  /** @type {Othello} */
  let state;
  /** In a match, the earlier position that this page alone is looking at. @type {number | null} */
  let looking = null;

  /** @param {number} moves @param {number} [line] */
  function goTo(moves, line) {
    if (state.both_sides) return table.plays && table.send("go_to", { moves, line });
    looking = moves < state.ticks ? Math.max(0, moves) : null;
    return show();
  }

  /** @param {number} moves */
  const skip = (moves) =>
    state.both_sides
      ? table.plays && table.send("skip", { moves })
      : goTo((looking ?? state.ticks) + moves);

  const isReviewing = () =>
    Boolean(state.both_sides || looking !== null || table.isOut || !table.plays);
  if (!table.isReplay) {
    onKey(table.signal, (key, event) => {
      if (!Object.hasOwn(SKIPS, key) || event.shiftKey || (key in ARROWS && !isReviewing()))
        return false;
      skip(SKIPS[key]);
      return true;
    });
  }
  const board = new Board(table, isReviewing);
  const undo = button("Undo", () => table.send("undo"), { icon: "undo" });
  const redo = button("Redo", () => skip(1), { icon: "redo" });
  async function advise() {
    board.advice = await table.ask("hint");
    board.stage.redraw();
  }
  const hint = button("Hint", advise, { icon: "hint" });
  const allow = button("Allow hints", () =>
    table.ask("allow_hints", { allowed: !table.hasVoted("hints") }),
  );
  const restart = button("New game", () => table.startOver(state.ticks > 0), { icon: "again" });
  const status = el("h2", { className: "line", role: "status" });
  const how = [
    help("Tap a dot to move. A hint shows the final margin that each move should give."),
    help(
      "[←] and [→] step through the moves; in play the arrows and [Enter] move, and on the analysis board [Shift] with them. [Z] undoes, [H] gives a hint.",
    ),
  ];
  const controls = el("div", "row even", undo, redo, hint, restart, allow);
  table.panel.append(section("", status, table.plays && controls));
  const showReview = table.isReplay ? null : review(table, goTo);
  if (table.plays) {
    table.panel.append(section("How to play", ...how));
    shortcuts(table.signal, {
      z: () => undo.click(),
      y: () => redo.click(),
      h: () => hint.click(),
    });
  }

  function announce() {
    const { winner, both_sides: alone } = state;
    const isMine = mayMove(table, state);
    const turn = isMine && !alone ? "Your move" : `${SIDES[state.turn ?? 0]} to move`;
    const end = winner === null ? "A tie" : `${SIDES[winner]} wins`;
    const now = state.over ? end : table.room.match?.finished ? "Conceded" : turn;
    fill(status, looking === null ? now : "An earlier position");
    const pass = () =>
      button("Pass", () => table.ask("move", { action: PASS }), { look: "primary" });
    if (table.room.match?.finished) table.announceEnd(state.scores, result(table, state));
    else if (isMine && state.legal[0] === PASS)
      table.announce("No move is possible", "", () => [pass()]);
    else table.announce(state.over && end, result(table, state));
  }

  function show() {
    const earlier = looking !== null && state.boards?.[looking];
    const discs = earlier ? ["X", "O"].map((mark) => earlier.split(mark).length - 1) : state.discs;
    board.show(earlier ? { ...state, board: earlier, legal: [], last: null } : state);
    showReview?.(state, looking ?? state.ticks);
    undo.disabled = !state.can_undo?.[table.seat ?? 0];
    redo.hidden = !state.both_sides;
    redo.disabled = state.ticks + 1 >= (state.boards?.length ?? 0);
    hint.disabled = !(mayMove(table, state) && state.advises);
    restart.hidden = !table.room.solo || Boolean(state.both_sides);
    allow.hidden = table.room.solo;
    allow.ariaPressed = String(table.hasVoted("hints"));
    const chips = discs.map((count, side) => {
      const name = state.both_sides ? state.names?.[side] : undefined;
      return table.chip(side, count, {
        lit: state.turn === side,
        colour: art.DISC_COLOURS[side],
        name,
      });
    });
    fill(table.hud, ...chips);
    announce();
  }

  return (/** @type {Othello} */ next) => {
    if (next.ticks !== state?.ticks) looking = null;
    state = next;
    show();
  };
}
