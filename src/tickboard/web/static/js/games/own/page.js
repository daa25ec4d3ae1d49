// A game that has no page of its own, in play or as a replay: its picture, or else its view.

import {
  attempt,
  button,
  capitalised,
  clock,
  closable,
  el,
  fill,
  following,
  help,
  onChange,
  onKey,
  section,
  styled,
  toast,
} from "../../dom.js";
import { figure } from "../../table.js";
import { inputControls, pixelAt } from "./inputs.js";
import { shown } from "./view.js";

/**
 * @import { Table } from "../../table.js"
 * @import { Inputs } from "./inputs.js"
 * @typedef {object} Own
 * @property {string | null} picture
 * @property {unknown} view
 * @property {number} ticks this and the rest are missing in a replay
 * @property {number[]} to_act
 * @property {number[] | null} scores
 * @property {[action: number, name: string][]} actions
 * @property {[seat: number, name: string][]} moves
 * @property {number | null} tick_rate
 * @property {boolean} clicks
 * @property {Inputs | null} inputs
 * @property {{text: string, source: string} | null} fault
 * @property {number} reloads
 * @property {boolean} has_chosen
 * @property {boolean} paused
 * @property {number} countdown
 * @property {[action: number, name: string][] | null} all_actions if there are few
 */

/** One with fewer pixels a side is taken to be of cells, and is enlarged without blur. */
const SMALL_PICTURE = 600;

/** @type {import("../../table.js").Mount} */
export function page(table) {
  const picture = el("img", { alt: "The game's picture", draggable: false });
  const view = el("div", "view");
  picture.onload = () => {
    const { naturalWidth: across, naturalHeight: down } = picture;
    styled(table.stage, { aspect: across / down });
    picture.classList.toggle("cells", Math.max(across, down) < SMALL_PICTURE);
  };
  const showView = onChange((/** @type {unknown} */ value) => fill(view, shown(value)));
  const showPlay = table.isReplay ? null : play(table, picture);
  let drawn = "";
  return (/** @type {Own} */ state) => {
    const [wanted, other] = state.picture ? [picture, view] : [view, picture];
    if (!state.picture) showView(state.view);
    else if (state.picture !== drawn) picture.src = `data:image/png;base64,${state.picture}`;
    drawn = state.picture ?? "";
    other.remove();
    if (!wanted.isConnected) table.stage.prepend(wanted);
    showPlay?.(state);
  };
}

/** @param {Table} table @param {Own} state */
function statusOf(table, { to_act: toAct, has_chosen: hasChosen, tick_rate: rate, ticks }) {
  if (table.room.match?.finished) return "The game is over";
  if (rate) return clock(ticks / rate);
  if (toAct.includes(table.seat ?? -1) && !hasChosen) return "Your move";
  const others = toAct.filter((seat) => seat !== table.seat);
  return others.length ? `${others.map((seat) => table.nameOf(seat)).join(" and ")} to move` : "…";
}

/** Every action keeps its button and its place, where there are few enough. @param {Table} table @param {(action: number) => void} move */
function actionButtons(table, move) {
  const node = el("div", "actions");
  /** @type {Map<number, HTMLButtonElement>} */
  let buttons = new Map();
  const lay = onChange((/** @type {Own["actions"]} */ all) => {
    buttons = new Map(
      all.map(([action, name]) => [action, button(capitalised(name), () => move(action))]),
    );
    fill(node, ...buttons.values());
  });
  onKey(table.signal, (key) => {
    const all = [...buttons.values()];
    const named = all.find(
      ({ textContent }) => textContent.toLowerCase() === key.replace("arrow", ""),
    );
    const isNumbered = all.some(({ textContent }) => /^\d$/.test(textContent));
    const chosen = named ?? (isNumbered ? undefined : all[Number(key) - 1]);
    chosen?.click();
    return chosen;
  });
  /** @param {Own} state @param {boolean} mayAct */
  function show(state, mayAct) {
    lay(state.all_actions ?? state.actions);
    const legal = new Set(state.actions.map(([action]) => action));
    for (const [action, each] of buttons) each.disabled = !(mayAct && legal.has(action));
  }
  return { node, show };
}

/** @param {Table} table @param {HTMLImageElement} picture */
function play(table, picture) {
  /** @type {Own} */
  let state;
  const mayAct = () => table.plays && !(table.isOut || table.room.waiting || state.has_chosen);
  const actions = actionButtons(table, (action) =>
    table.send("move", { action, ticks: state.ticks }),
  );
  let isClicking = false;
  picture.onclick = async (event) => {
    const { x, y, isInside } = pixelAt(picture, event);
    if (!(state.clicks && isInside && mayAct()) || isClicking) return;
    isClicking = true;
    await attempt(() =>
      table.ask("click", { x: Math.floor(x), y: Math.floor(y), ticks: state.ticks }),
    );
    isClicking = false;
  };
  const toggle = () => table.send("pause", { paused: !state.paused });
  const [pause, restart] = [
    button("Pause", toggle, { icon: "pause" }),
    button("Restart", () => table.startOver(state.ticks > 0), { icon: "again" }),
  ];
  const [status, inputs, fault] = [
    el("h2", { className: "line", role: "status" }),
    el("div"),
    el("div", "slot"),
  ];
  const how = help("Click on the picture, or use the buttons.");
  const log = el("div", { className: "log", role: "log", tabIndex: 0 });
  const moves = Object.assign(section("Moves", log), { className: "grows" });
  table.panel.append(
    section(
      "",
      status,
      ...(table.plays ? [actions.node, inputs, how, el("div", "row even", pause, restart)] : []),
    ),
    moves,
  );
  table.dock.append(fault);

  let listening = new AbortController();
  const showInputs = onChange(
    (/** @type {Inputs | null} */ given, /** @type {boolean} */ isLive) => {
      listening.abort();
      listening = new AbortController();
      const signal = AbortSignal.any([listening.signal, table.signal]);
      fill(inputs, given && table.plays && inputControls(table, given, picture, isLive, signal));
    },
  );
  const showFault = onChange((/** @type {Own["fault"]} */ found) => {
    const advice = el("small", {}, "Mend it and save the file, and the game goes on.");
    const source = found?.source && el("pre", {}, found.source);
    fill(
      fault,
      found && closable(el("p", { className: "fault", role: "alert" }, found.text), source, advice),
    );
  });
  const write = following(log, table.signal);
  const showMoves = onChange((/** @type {Own["moves"]} */ all, /** @type {unknown} */ _seats) =>
    write(...all.map(([seat, name]) => el("div", {}, `${table.nameOf(seat)}: ${name}`))),
  );
  const showChips = onChange(
    (
      /** @type {Own["scores"]} */ scores,
      /** @type {number[]} */ lit,
      /** @type {unknown[]} */ seats,
      /** @type {number} */ count,
    ) => {
      const chips = seats.map((_, seat) =>
        table.chip(seat, scores?.[seat], { lit: lit.includes(seat) }),
      );
      fill(table.hud, ...chips, count > 0 && figure("Starts in", count, "alarm"));
    },
  );

  return (/** @type {Own} */ next) => {
    if (state && next.reloads > state.reloads) toast("The game was reloaded.");
    state = next;
    const { match, seats, solo, waiting } = table.room;
    fill(status, statusOf(table, state));
    actions.show(state, mayAct());
    showInputs(state.inputs, state.tick_rate !== null);
    showFault(state.fault);
    showMoves(state.moves, seats);
    const isCounting = !(waiting || state.paused || state.fault || match?.finished);
    showChips(state.scores, state.to_act, seats, isCounting ? state.countdown : 0);
    picture.classList.toggle("clicks", state.clicks);
    how.hidden = !state.clicks;
    moves.hidden = !state.moves.length;
    pause.hidden = !(solo && state.tick_rate);
    pause.ariaPressed = String(state.paused);
    restart.hidden = !solo;
    const scores = state.scores ?? seats.map(() => 0);
    const totals = scores.map((score, seat) => `${table.nameOf(seat)} ${score}`).join(", ");
    if (match?.finished) table.announceEnd(scores, `${totals}.`);
    else table.announce(null);
  };
}
