// Who is at the table: invitations, names, and the host's say over seats.

import { playerName, request, seats } from "./api.js";
import { attempt, button, closable, counted, dialog, el, field, fill, toast } from "./dom.js";

/**
 * @import { Connection } from "./connection.js"
 * @import { Seat, Table } from "./table.js"
 */

const isLocal = () => /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/.test(location.hostname);

/** Where friends can reach this server. The address in this tab may mean "this machine". @returns {Promise<string[]>} */
export const addresses = async () => (isLocal() ? request("addresses") : [location.href]);

/** @param {Table} table @param {string} label @param {string} key */
function link(table, label, key) {
  const to = (/** @type {string} */ base) => new URL(`#/room/${key}`, base).href;
  const [first = location.href, ...others] = table.addresses;
  const input = el("input", { value: to(first), readOnly: true, ariaLabel: label });
  input.onfocus = () => input.select();
  async function copy() {
    input.select();
    // A page that came over plain HTTP from another machine has no clipboard.
    await navigator.clipboard?.writeText(input.value);
    toast(navigator.clipboard ? "Link copied." : "The link is selected: copy it.");
  }
  const hosts = [first, ...others].map((base) => new Option(new URL(base).hostname, base));
  const network = el("select", { ariaLabel: "This machine's address" }, ...hosts);
  network.onchange = () => (input.value = to(network.value));
  const row = el("div", "link", input, button("Copy", copy, { icon: "copy" }));
  return el("div", "stack wide", row, others.length > 0 && network);
}

/** @param {Table} table */
function reach(table) {
  const advice = "For others, run tickboard serve --host 0.0.0.0.";
  return (
    !table.addresses.length && el("small", {}, `This address works on this machine only. ${advice}`)
  );
}

/** @param {Table} table @param {string} key @param {number} open */
export function waitingRoom(table, key, open) {
  const title = el("h2", {}, `Waiting for ${counted(open, "friend")}`);
  if (!table.plays) return closable(title);
  const bots = open > 1 ? "bots" : "a bot";
  return closable(
    title,
    el("p", "faint", "Send this link. The game starts when every seat is taken."),
    link(table, "Link for a player", key),
    reach(table),
    button(`Start with ${bots} instead`, () => table.ask("fill_seats"), { look: "quiet" }),
  );
}

/** @param {Table} table */
function nameInput(table) {
  const input = el("input", { value: playerName.get(), placeholder: "Player", maxLength: 24 });
  input.onchange = () => {
    playerName.set(input.value);
    table.send("rename", { name: input.value });
  };
  return input;
}

/** @param {Table} table */
export function askName(table) {
  const input = Object.assign(nameInput(table), { ariaLabel: "Your name" });
  const form = el("form", "link", input, el("button", "primary", "Join"));
  const note = closable(el("b", {}, "What should the others call you?"), form);
  form.onsubmit = (event) => {
    event.preventDefault();
    note.remove();
  };
  return note;
}

/** For a second tab of a browser that has a seat here. @param {Table} table @param {Connection} connection @param {string} key */
export function otherTab(table, connection, key) {
  const take = (/** @type {boolean} */ isGuest) => () => {
    seats.choose(key, isGuest);
    connection.rejoin();
  };
  return closable(
    el("b", {}, "You have a seat in another tab"),
    el(
      "p",
      "faint",
      table.room.has_room ? "The link works. Your friend's seat is still open." : "",
    ),
    button("Use my seat here", take(false)),
    table.room.has_room && button("Sit down as a second player", take(true), { look: "quiet" }),
  );
}

/** @param {Table} table @param {string} key @param {string} watchKey */
export function invite(table, key, watchKey) {
  dialog("Invite", [
    table.plays &&
      table.room.has_room &&
      field("To take a seat", link(table, "Link for a player", key)),
    field("To watch", link(table, "Link for a spectator", watchKey)),
    reach(table),
    table.plays && field("Your name", nameInput(table)),
  ]);
}

/** @param {Seat} seat */
const presence = ({ bot, open, here }) => (bot ? "bot" : open ? "open" : here ? "here" : "away");

/** @param {Table} table */
export function manageSeats(table) {
  const { host, has_bots: hasBots } = table.room;
  /** @type {(label: string, other: number, toBot: boolean, isPossible: boolean) => HTMLElement} */
  const give = (label, other, toBot, isPossible) => {
    const act = async () => {
      await table.ask("free_seat", { other, to_bot: toBot });
      node.close();
    };
    return Object.assign(
      button(label, () => attempt(act)),
      { disabled: !isPossible },
    );
  };
  const rows = table.room.seats.map((seat, n) => {
    const mayGive = table.seat === host && n !== host;
    const about = `${presence(seat)}${n === host ? ", host" : ""}`;
    return fill(
      el("div", "row seat"),
      el("span", {}, `${n + 1}. ${table.nameOf(n)} `, el("small", {}, about)),
      mayGive && give("Free the seat", n, false, !seat.open),
      mayGive && hasBots && give("Hand to a bot", n, true, !seat.bot),
    );
  });
  const note = "The host can free a seat, which the players' link then fills, or hand it to a bot.";
  const node = dialog("Players", [...rows, el("small", {}, note)]);
}
