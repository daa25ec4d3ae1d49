// What a game's page is given: places to draw in, its seat, and a line to the server.

import { openRoom } from "./api.js";
import { button, closable, confirmed, el, fill, onChange, styled } from "./dom.js";
import { onSeat, SEAT_COLOURS } from "./paint.js";

/**
 * @import { Connection } from "./connection.js"
 * @import { Child } from "./dom.js"
 * @typedef {{name: string, bot: boolean, open: boolean, here: boolean}} Seat
 * @typedef {object} Room
 * @property {Seat[]} seats
 * @property {number} spectators
 * @property {boolean} waiting
 * @property {boolean} ready false until what play needs is compiled
 * @property {string[]} compiling
 * @property {boolean} has_room for another player
 * @property {boolean} solo
 * @property {string | null} saved_as
 * @property {number} unsaved replays
 * @property {string | null} notice
 * @property {number} notices so far
 * @property {number} host
 * @property {boolean} has_bots
 * @property {{finished: boolean, conceded: number[], votes: Record<string, number[]>} | null} match
 * @typedef {(table: Table) => (state: any) => void} Mount builds a page, and gives its updater
 */

export class Table {
  hud = el("div", "hud");
  stage = el("div", "stage");
  panel = el("aside", "panel");
  /** @type {Room} */
  room = {
    seats: [],
    spectators: 0,
    waiting: false,
    has_room: false,
    ready: true,
    compiling: [],
    solo: true,
    saved_as: null,
    unsaved: 0,
    notice: null,
    notices: 0,
    host: 0,
    has_bots: false,
    match: null,
  };
  /** Where friends can reach the server. @type {string[]} */
  addresses = [];
  /** Messages float in a corner beside the board, where they push nothing aside. */
  dock = el("div", "dock");
  #banner = el("div", "slot");

  /**
   * @param {Connection} connection
   * @param {number | null} seat null for a spectator, and in a replay
   * @param {boolean} isReplay
   * @param {AbortSignal} signal
   */
  constructor(connection, seat, isReplay, signal) {
    this.send = connection.send.bind(connection);
    this.ask = connection.ask.bind(connection);
    this.seat = seat;
    this.isReplay = isReplay;
    this.signal = signal;
    this.dock.append(this.#banner);
  }

  get plays() {
    return this.seat !== null;
  }

  /** Whether this player has no more part in the match. */
  get isOut() {
    const { match } = this.room;
    return Boolean(match?.finished || match?.conceded.includes(this.seat ?? -1));
  }

  /** @param {string} motion @param {number | null} seat */
  hasVoted(motion, seat = this.seat) {
    return Boolean(this.room.match?.votes[motion]?.includes(seat ?? -1));
  }

  /** @param {boolean} hasBegun so that there is something to lose */
  startOver(hasBegun) {
    const again = () => this.ask("again");
    if (!hasBegun || this.isOut) return again();
    return confirmed("Start a new game?", "This one is not finished.", "Yes, start", again);
  }

  /** @param {number} seat */
  nameOf(seat) {
    const place = this.room.seats[seat];
    return seat === this.seat ? "You" : !place || place.open ? "Open seat" : place.name;
  }

  /** "You win", or who does. @param {number} seat */
  wins(seat) {
    return seat === this.seat ? "You win!" : `${this.nameOf(seat)} wins`;
  }

  /**
   * A seat's name and score, for the bar above the board.
   * @param {number} seat
   * @param {Child} score
   * @param {{lit?: boolean, colour?: string, name?: string}} [look]
   */
  chip(seat, score, { lit = false, colour, name } = {}) {
    const place = this.room.seats[seat];
    const away = place && !place.bot && !place.here;
    const tint = { colour: colour ?? SEAT_COLOURS[seat % SEAT_COLOURS.length] };
    const mark = styled(el("span", "mark", !colour && seat + 1), tint);
    const label = (name ?? this.nameOf(seat)) + (away && !place.open ? " (away)" : "");
    const node = el("div", "chip", mark, el("span", "name", label), el("b", {}, score));
    node.classList.toggle("lit", lit);
    node.classList.toggle("away", Boolean(away));
    return styled(node, { "on-colour": onSeat(seat), ...(colour ? {} : tint) });
  }

  /**
   * Announce something beside the board, or with no title take it down.
   * @param {string | false | null} title
   * @param {string} [detail]
   * @param {() => Child[]} [actions] for players only
   */
  announce(title, detail = "", actions = () => []) {
    this.#actions = actions;
    const { waiting, ready, saved_as: saved } = this.room;
    this.#showBanner(title && ready && !waiting ? title : "", detail, saved);
  }

  /**
   * How a finished match ended, and the way to the next. Those who conceded can't have won.
   * @param {number[]} scores the highest wins
   * @param {string} [detail] left out if the game was given up
   * @param {(seat: number) => string} [wins]
   */
  announceEnd(scores, detail = "", wins = (seat) => this.wins(seat)) {
    const { seats, match } = this.room;
    const conceded = match?.conceded ?? [];
    const left = [...scores.keys()].filter((seat) => !conceded.includes(seat));
    const best = Math.max(...left.map((seat) => scores[seat]));
    const winners = left.filter((seat) => scores[seat] === best);
    const isAlone = scores.length === 1;
    const title = isAlone ? "The game is over" : winners.length > 1 ? "A tie" : wins(winners[0]);
    /** @type {(chosen: number[]) => string} */
    const names = (chosen) => chosen.map((seat) => this.nameOf(seat)).join(" and ");
    const people = [...seats.keys()].filter((seat) => !seats[seat].bot);
    const keen = people.filter((seat) => this.hasVoted("again", seat));
    const unsure = people.filter((seat) => !keen.includes(seat));
    const next = this.hasVoted("again")
      ? ` Waiting for ${names(unsure)} to play again.`
      : keen.length > 0 && ` ${names(keen)} would play again.`;
    const again = button("Play again", () => this.ask("again"), { icon: "again", look: "primary" });
    again.disabled = this.hasVoted("again");
    const how = conceded.length ? `${names(conceded)} conceded.` : detail;
    this.announce(title, how + (next || ""), () => [again]);
  }

  /** @type {() => Child[]} */
  #actions = () => [];

  #showBanner = onChange(
    /** @param {string} title @param {string} detail @param {string | null} saved */
    (title, detail, saved) => {
      const watch = button("Replay", () => openRoom("replay", { saved }), { icon: "eye" });
      // It holds its place until the replay is ready, and the buttons stay at the dock's foot.
      watch.classList.toggle("unseen", !saved);
      const offers = this.plays ? this.#actions() : [];
      const actions = el("div", "row", ...offers, (saved || offers.length > 0) && watch);
      const words = [el("h2", {}, title), detail && el("p", "faint", detail), actions];
      fill(this.#banner, title && closable(...words));
    },
  );
}

/** A figure for the bar above the board. @param {string} label @param {Child} value */
export const figure = (label, value, look = "") =>
  el("div", `chip ${look}`, label && el("span", "name", label), el("b", {}, value));
