// What a game's page is given: places to draw in, its seat, and a line to the server.

import { openRoom } from "./api.js";
import { button, el, fill, onChange, styled } from "./dom.js";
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
 * @property {string | null} notice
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
    notice: null,
  };
  #banner = el("div", "banner");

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
    this.stage.append(this.#banner);
  }

  get plays() {
    return this.seat !== null;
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
   * Announce something over the board, or with no title take it down.
   * @param {string | false | null} title
   * @param {string} [detail]
   * @param {() => Child[]} [actions] for players only
   * @param {boolean} [low] to keep the board in sight
   */
  announce(title, detail = "", actions = () => [], low = false) {
    this.#actions = actions;
    const { waiting, ready, saved_as: saved } = this.room;
    this.#showBanner(title && ready && !waiting ? title : "", detail, low, saved);
  }

  /** @type {() => Child[]} */
  #actions = () => [];

  #showBanner = onChange(
    /** @param {string} title @param {string} detail @param {boolean} low @param {string | null} saved */
    (title, detail, low, saved) => {
      const watch = saved && button("Replay", () => openRoom("replay", { saved }), { icon: "eye" });
      const actions = el("div", "row", ...(this.plays ? this.#actions() : []), watch);
      const words = [el("h2", {}, title), detail && el("p", "faint", detail), actions];
      // Filling the old box keeps it from sliding in again when the replay is ready.
      const box = this.#banner.firstElementChild ?? el("div", { role: "status" });
      fill(box, ...words);
      if (!title || !box.isConnected) fill(this.#banner, title && box);
      this.#banner.classList.toggle("low", low);
    },
  );
}

/** A figure for the bar above the board. @param {string} label @param {Child} value */
export const figure = (label, value, look = "") =>
  el("div", `chip ${look}`, label && el("span", "name", label), el("b", {}, value));
