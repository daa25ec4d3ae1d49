// The frame around any game: joining it, and all that the room has to say.

import { playerName } from "./api.js";
import { PAGES } from "./catalogue.js";
import { Connection } from "./connection.js";
import {
  button,
  byId,
  closable,
  confirmed,
  counted,
  el,
  fill,
  onChange,
  sentence,
  toast,
  wait,
} from "./dom.js";
import { addresses, askName, invite, manageSeats, otherTab, waitingRoom } from "./players.js";
import { scrubber } from "./scrubber.js";
import { Table } from "./table.js";

/** @import { Welcome } from "./connection.js" */

/** @param {string} key @param {AbortSignal} signal */
export async function showRoom(key, signal) {
  const page = fill(byId("page"), el("div", "notice", el("div", "spinner")));
  const reachable = await addresses().catch(() => []);
  if (signal.aborted) return;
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
          update = mount(connection, key, welcome, state, reachable, mounted.signal);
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
 * @param {any} first @param {string[]} reachable @param {AbortSignal} signal
 */
function mount(connection, key, welcome, first, reachable, signal) {
  const isReplay = welcome.kind === "replay";
  const { title, page } = PAGES[isReplay ? first.replay.game : welcome.kind];
  const table = new Table(connection, isReplay ? null : welcome.seat, isReplay, signal);
  const play = el("div", "play", table.hud, table.stage);
  const [lobby, compiling] = [el("div", "banner"), slot(table)];
  table.room = first.room;
  table.addresses = reachable;
  table.stage.append(lobby);
  const room = el("div", "room", play, table.panel, table.dock);
  room.classList.toggle("replay", isReplay);
  fill(byId("page"), room);
  const heading = isReplay ? `Replay: ${first.replay.title}` : title || first.title;
  fill(byId("heading"), heading, welcome.seat === null && " · watching");
  document.title = `${heading} · Tickboard`;

  const showTools = tools(table, () => invite(table, key, welcome.watch_key));
  const [showAway, showUnsaved] = [awayNote(table), unsavedNote(table)];
  const isNewcomer = table.plays && table.seat !== table.room.host && !playerName.get();
  if (isNewcomer) table.dock.append(askName(table));
  if (welcome.seated_elsewhere) table.dock.append(otherTab(table, connection, key));

  const updateGame = page(table);
  const updateScrubber = isReplay ? scrubber(table, play, welcome.seat !== null) : null;
  const showLobby = onChange((/** @type {number} */ open) => {
    fill(lobby, open > 0 && waitingRoom(table, key, open));
    table.stage.classList.toggle("lobby", open > 0);
  });
  const showCompiling = onChange(
    /** @param {string | undefined} what @param {boolean} isIdle if play waits for it */
    (what, isIdle) => {
      const meanwhile = isIdle ? "Play starts when it is done." : "You can carry on meanwhile.";
      fill(compiling, what && closable(wait(`Compiling ${what}…`, `Only this once. ${meanwhile}`)));
    },
  );
  const showNotice = onChange(
    (/** @type {string | null} */ notice, /** @type {number} */ _count) => {
      if (notice) toast(sentence(notice), true);
    },
  );

  return (/** @type {any} */ state) => {
    table.room = isReplay ? { ...state.room, seats: state.replay.names.map(seatOf) } : state.room;
    room.dataset.ready = String(table.room.ready);
    updateGame(state);
    updateScrubber?.(state);
    showLobby(table.room.waiting ? table.room.seats.filter((seat) => seat.open).length : 0);
    const { compiling: parts, ready, waiting } = table.room;
    showCompiling(parts.at(-1), !ready && !waiting && welcome.kind !== "beach-puzzle");
    const { notice, notices, unsaved, spectators, match, seats } = table.room;
    showNotice(notice, notices);
    showUnsaved(table.plays ? unsaved : 0, notices);
    showTools(spectators, ready && !waiting && !table.isOut);
    const away = seats.filter((seat) => match && !(seat.bot || seat.open || seat.here));
    showAway(away.map((seat) => seat.name));
  };
}

/** @param {string} name */
const seatOf = (name) => ({ name, bot: false, open: false, here: true });

/** The buttons in the top bar. @param {Table} table @param {() => void} share */
function tools(table, share) {
  const audience = el("small");
  const giveUp = () =>
    confirmed("Concede this game?", "It counts as lost.", "Yes, concede", () =>
      table.ask("concede"),
    );
  const concede = button("Concede", giveUp, { icon: "flag", look: "quiet short" });
  const players = button("Players", () => manageSeats(table), { icon: "eye", look: "quiet short" });
  const isContest = table.plays && table.room.match !== null;
  const isShared = !table.isReplay && table.room.seats.length > 1;
  const offer = button("Invite", share, { icon: "invite", look: "short" });
  fill(byId("tools"), audience, isContest && concede, isShared && players, offer);
  return onChange((/** @type {number} */ watching, /** @type {boolean} */ mayConcede) => {
    fill(audience, watching > 0 && `${watching} watching`);
    concede.disabled = !mayConcede;
  });
}

/** A place in the dock for one kind of message. @param {Table} table */
const slot = (table) => table.dock.insertBefore(el("div", "slot"), table.dock.firstChild);

/** @param {Table} table */
function awayNote(table) {
  const place = slot(table);
  return onChange((/** @type {string[]} */ names) => {
    const manage = table.seat === table.room.host && button("Seats…", () => manageSeats(table));
    const words = `${names.join(" and ")} ${names.length > 1 ? "are" : "is"} away.`;
    fill(place, names.length > 0 && closable(el("p", {}, words), manage));
  });
}

/** @param {Table} table */
function unsavedNote(table) {
  const place = slot(table);
  return onChange((/** @type {number} */ count, /** @type {number} */ _tries) => {
    const words = el("p", "fault", `${counted(count, "replay")} not saved yet.`);
    fill(
      place,
      count > 0 &&
        closable(
          words,
          button("Save again", () => table.ask("save_again")),
        ),
    );
  });
}
