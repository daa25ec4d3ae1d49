// The frame around any game: joining, waiting for friends, and invitations.

import { playerName } from "./api.js";
import { PAGES } from "./catalogue.js";
import { Connection } from "./connection.js";
import {
  button,
  byId,
  counted,
  dialog,
  el,
  field,
  fill,
  onChange,
  sentence,
  toast,
  wait,
} from "./dom.js";
import { scrubber } from "./scrubber.js";
import { Table } from "./table.js";

/** @import { Welcome } from "./connection.js" */

/** @param {string} key @param {AbortSignal} signal */
export function showRoom(key, signal) {
  const page = fill(byId("page"), el("div", "notice", el("div", "spinner")));
  const status = el("small", { role: "status" });
  /** @type {Welcome} */
  let welcome;
  /** @type {((state: any) => void) | undefined} */
  let update;
  let mounted = new AbortController();
  signal.addEventListener("abort", () => mounted.abort());

  /** @type {Connection} */
  const connection = new Connection(
    key,
    {
      welcome(next) {
        if (next.seat !== welcome?.seat) update = undefined;
        welcome = next;
      },
      state(state) {
        if (!update) {
          mounted.abort();
          mounted = new AbortController();
          update = mount(connection, key, welcome, state, mounted.signal);
          byId("tools").prepend(status);
        }
        update(state);
      },
      online: (online) => fill(status, !online && "Reconnecting…"),
      closed(reason) {
        mounted.abort();
        const home = el("a", { className: "button", href: "#/" }, "Back to the games");
        fill(byId("tools"));
        fill(page, el("div", "notice", el("h2", {}, sentence(reason)), home));
      },
    },
    signal,
  );
  byId("tools").append(status);
}

/**
 * @param {Connection} connection @param {string} key @param {Welcome} welcome
 * @param {any} first @param {AbortSignal} signal
 */
function mount(connection, key, welcome, first, signal) {
  const isReplay = welcome.kind === "replay";
  const { title, page } = PAGES[isReplay ? first.replay.game : welcome.kind];
  const table = new Table(connection, isReplay ? null : welcome.seat, isReplay, signal);
  const play = el("div", "play", table.hud, table.stage);
  const [lobby, compiling] = [el("div", "banner"), el("div", "compiling")];
  table.stage.append(lobby);
  const room = el("div", "room", play, table.panel);
  fill(byId("page"), room);
  const heading = isReplay ? `Replay: ${first.replay.title}` : title;
  fill(byId("heading"), heading, welcome.seat === null && " · watching");
  document.title = `${heading} · Tickboard`;

  const audience = el("small");
  const share = () => invite(connection, table, key, welcome);
  fill(byId("tools"), audience, button("Invite", share, { icon: "invite" }));

  const updateGame = page(table);
  const updateScrubber = isReplay ? scrubber(table, play, welcome.seat !== null) : null;
  const showLobby = onChange((/** @type {number} */ open) => {
    fill(lobby, open > 0 && waitingRoom(table, key, open));
    table.stage.classList.toggle("lobby", open > 0);
  });
  const showCompiling = onChange(
    /** @param {string | undefined} what @param {boolean} isIdle so that it may cover the board */
    (what, isIdle) => {
      const meanwhile = isIdle ? "Play starts when it is done." : "You can carry on meanwhile.";
      fill(compiling, what && wait(`Compiling ${what}…`, `Only this once. ${meanwhile}`));
      compiling.classList.toggle("banner", isIdle);
      if (isIdle) table.stage.append(compiling);
      else table.panel.prepend(compiling);
    },
  );
  const showNotice = onChange((/** @type {string | null} */ notice) => {
    if (notice) toast(sentence(notice), true);
  });
  const showAudience = onChange((/** @type {number} */ count) => {
    fill(audience, count > 0 && `${count} watching`);
  });

  return (/** @type {any} */ state) => {
    table.room = isReplay ? { ...state.room, seats: state.replay.names.map(seatOf) } : state.room;
    room.dataset.ready = String(table.room.ready);
    updateGame(state);
    updateScrubber?.(state);
    showLobby(table.room.waiting ? table.room.seats.filter((seat) => seat.open).length : 0);
    const { compiling: parts, ready, waiting } = table.room;
    showCompiling(parts.at(-1), !ready && !waiting && welcome.kind !== "beach-puzzle");
    showNotice(table.room.notice);
    showAudience(table.room.spectators);
  };
}

/** @param {string} name */
const seatOf = (name) => ({ name, bot: false, open: false, here: true });

/** @param {Table} table @param {string} key @param {number} open */
function waitingRoom(table, key, open) {
  const title = el("h2", {}, `Waiting for ${counted(open, "friend")}`);
  if (!table.plays) return el("div", {}, title);
  const bots = open > 1 ? "bots" : "a bot";
  return el(
    "div",
    {},
    title,
    el("p", "faint", "Send this link. The game starts when every seat is taken."),
    link("Link for a player", key),
    reach(),
    button(`Start with ${bots} instead`, () => table.ask("fill_seats"), { look: "quiet" }),
  );
}

/** @param {Connection} connection @param {Table} table @param {string} key @param {Welcome} welcome */
function invite(connection, table, key, welcome) {
  const name = el("input", { value: playerName.get(), placeholder: "Player", maxLength: 24 });
  name.onchange = () => {
    playerName.set(name.value);
    connection.rejoin();
  };
  const hasRoom = table.plays && table.room.has_room;
  dialog("Invite", [
    hasRoom && field("To take a seat", link("Link for a player", key)),
    field("To watch", link("Link for a spectator", welcome.watch_key)),
    reach(),
    table.plays && field("Your name", name),
  ]);
}

/** @param {string} label @param {string} key */
function link(label, key) {
  const value = new URL(`#/room/${key}`, location.href).href;
  const input = el("input", { value, readOnly: true, ariaLabel: label });
  input.onfocus = () => input.select();
  async function copy() {
    input.select();
    // A page that came over plain HTTP from another machine has no clipboard.
    await navigator.clipboard?.writeText(value);
    toast(navigator.clipboard ? "Link copied." : "The link is selected: copy it.");
  }
  return el("div", "link", input, button("Copy", copy, { icon: "copy" }));
}

function reach() {
  if (!["localhost", "127.0.0.1", "[::1]"].includes(location.hostname)) return null;
  return el(
    "small",
    {},
    "This address works on this machine only. For others, run tickboard serve --host 0.0.0.0 " +
      "and open the table by this machine's own address.",
  );
}
