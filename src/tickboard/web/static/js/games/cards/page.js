// A duel. The server lists the legal moves; each tap narrows them, until one is left.

import {
  attempt,
  button,
  capitalised,
  el,
  fill,
  following,
  onChange,
  section,
  shortcuts,
  styled,
  toast,
} from "../../dom.js";
import { times } from "../../paint.js";
import * as pieces from "./pieces.js";

/**
 * @import { Table } from "../../table.js"
 * @typedef {object} Move
 * @property {number} action
 * @property {string} kind
 * @property {number[]} hand
 * @property {number | null} position
 * @property {{id: number} | null} attacker
 * @property {{id: number} | null} target
 * @property {number | null} option
 * @typedef {object} Choice
 * @property {number} seat
 * @property {string} card
 * @property {pieces.Card[] | null} options
 * @typedef {object} View
 * @property {number | null} seat
 * @property {number} turn
 * @property {number} active
 * @property {string} result
 * @property {pieces.Player[]} players
 * @property {Choice | null} choice
 * @property {Move[]} [moves]
 * @property {number} [ticks]
 * @typedef {[depth: number, kind: string, words: string, cards: Record<string, string>]} Line
 */

/** What must be tapped to make a move, in order. @param {Move} move @param {boolean} hasMinions */
function tapsOf({ kind, hand, position, attacker, target, option }, hasMinions) {
  const first =
    { play: `hand ${hand[0]}`, attack: `entity ${attacker?.id}`, choose: `option ${option}` }[
      kind
    ] ?? kind;
  const place = position !== null && hasMinions ? [`gap ${position}`] : [];
  const rest = [...place, ...(target ? [`entity ${target.id}`] : [])];
  // A second tap confirms, so that a card can be read without playing it.
  return [first, ...(rest.length || kind === "end_turn" ? rest : ["confirm"])];
}

class Duel {
  /** @type {string[]} */
  #taps = [];
  /** The places in the opening hand that are to be replaced. @type {Set<number>} */
  #replaced = new Set();
  /** @type {Map<number, number>} */
  #health = new Map();
  #felt = el("div", "duel");
  /** On a phone the panel is out of sight, so what was last tapped is also described here. */
  #peek = el("div", "peek");
  #news = "";
  #table;
  #detail;
  #view;

  /** @param {Table} table @param {HTMLElement} detail @param {View} view */
  constructor(table, detail, view) {
    this.#table = table;
    this.#detail = detail;
    this.#view = view;
    table.stage.prepend(this.#felt);
    table.stage.classList.add("tall");
    this.#felt.onclick = (event) =>
      /** @type {Element} */ (event.target).closest("button") || this.#tap("");
    shortcuts(table.signal, { escape: () => this.#tap("") });
  }

  /** @param {string} words the log's account of the last action */
  tell(words) {
    this.#news = words;
    const node = this.#felt.querySelector(".news");
    if (node) fill(node, words);
  }

  /** @param {View} view */
  show(view) {
    this.#view = view;
    fill(this.#peek);
    this.#taps = [];
    this.#replaced.clear();
    this.#render();
    const entities = view.players.flatMap(({ hero, board }) => [hero, ...board]);
    this.#health = new Map(entities.map(({ id, health }) => [id, health ?? 0]));
  }

  get #isMulligan() {
    return this.#view.moves?.[0]?.kind === "mulligan";
  }

  /** The moves that begin with these taps, by the tap that comes next. @param {string[]} taps */
  #choices(taps) {
    const { moves = [], players, seat } = this.#view;
    const routes = moves.map((move) => ({
      move,
      all: tapsOf(move, players[seat ?? 0].board.length > 0),
    }));
    const open = routes.filter(({ all }) => taps.every((tap, n) => all[n] === tap));
    return new Map(
      open.map(({ move, all }) => [all[taps.length], all.length === taps.length + 1 ? move : null]),
    );
  }

  /** @param {Move | undefined} move */
  #play(move) {
    this.#table.send("move", { action: move?.action, ticks: this.#view.ticks });
  }

  /** @param {string} key */
  #tap(key) {
    const wasIdle = !this.#taps.length;
    const again = key === this.#taps[0];
    const tap = again && this.#choices(this.#taps).has("confirm") ? "confirm" : key;
    const before = this.#choices(this.#taps).has(tap) ? this.#taps : again ? null : [];
    const move = before ? this.#choices(before).get(tap) : undefined;
    this.#taps = before && move === null ? [...before, tap] : [];
    if (move) this.#play(move);
    else if (wasIdle && !this.#taps.length) attempt(() => this.#explain(key));
    if (!key || before?.length !== 0) fill(this.#peek);
    this.#render();
  }

  /** Say why one of the player's own things can't be used. @param {string} key */
  async #explain(key) {
    const { seat, players } = this.#view;
    if (seat === null || !this.#table.plays || this.#table.isOut || this.#table.room.waiting)
      return;
    const [kind, number] = key.split(" ");
    const own = [players[seat].hero, ...players[seat].board].findIndex(({ id }) => id === +number);
    const question = {
      hand: { kind: "play", place: +number },
      power: { kind: "power" },
      entity: own >= 0 && { kind: "attack", place: own - 1 },
    }[kind];
    if (question) toast(`Not now: ${await this.#table.ask("why_not", question)}.`);
  }

  #render() {
    const { players, seat, active, result, choice } = this.#view;
    const [near, far] = [seat ?? 0, 1 - (seat ?? 0)];
    const focused = /** @type {HTMLElement | null} */ (this.#felt.querySelector(":focus-visible"))
      ?.dataset.key;
    const next = this.#choices(this.#taps);
    const { hand, hand_size: held } = players[near];
    const faces =
      hand?.map((face, place) => this.#handCard(face, place, next)) ?? pieces.backs(held);
    const options = (choice?.seat === seat ? choice?.options : null)?.map((face, n) =>
      this.#offer(pieces.card(face), `option ${n + 1}`, next, pieces.about(face)),
    );
    const rows = [
      el("div", "backs far", ...pieces.backs(players[far].hand_size)),
      this.#camp(far, next, result === "ongoing" && active === far),
      this.#rank(far, next, false),
      this.#middle(next),
      this.#rank(near, next, true),
      this.#camp(near, next, result === "ongoing" && active === near),
      options
        ? styled(el("div", "hand options", ...options), { held: options.length })
        : styled(el("div", hand ? "hand" : "backs", ...faces), { held }),
    ];
    fill(this.#felt, ...rows, this.#peek);
    if (focused)
      /** @type {HTMLElement | null} */ (
        this.#felt.querySelector(`[data-key="${focused}"]`)
      )?.focus();
  }

  /** @param {HTMLElement} node @param {string} key @param {Map<string, unknown>} next @param {string[]} [about] */
  #offer(node, key, next, about) {
    node.dataset.key = key;
    node.classList.toggle(this.#taps.length ? "target" : "ready", next.has(key));
    node.classList.toggle("chosen", this.#taps.includes(key));
    /** @param {HTMLElement} place */
    const describe = (place) =>
      about &&
      fill(
        place,
        el("b", {}, about[0]),
        ...about.slice(1).map((words) => words && el("p", {}, words)),
      );
    node.onpointerenter = node.onfocus = () => describe(this.#detail);
    node.onclick = () => {
      describe(this.#peek);
      if (key) this.#tap(key);
    };
    return node;
  }

  /** @param {pieces.Card} face @param {number} place @param {Map<string, unknown>} next */
  #handCard(face, place, next) {
    const node = this.#offer(pieces.card(face), `hand ${place}`, next, pieces.about(face));
    if (this.#isMulligan) {
      node.classList.add(this.#replaced.has(place) ? "replaced" : "ready");
      node.onclick = () => {
        if (!this.#replaced.delete(place)) this.#replaced.add(place);
        this.#render();
      };
    }
    return node;
  }

  /** @param {HTMLElement} node @param {pieces.Entity} entity @param {Map<string, unknown>} next */
  #character(node, entity, next) {
    const states = capitalised(pieces.conditions(entity).join(", ").replaceAll("_", " "));
    const about = [
      node.ariaLabel ?? "",
      capitalised(entity.tribe ?? ""),
      entity.text,
      ...entity.granted,
      states && `Now: ${states}.`,
    ];
    const change = (entity.health ?? 0) - (this.#health.get(entity.id) ?? entity.health ?? 0);
    if (change) node.append(el("span", "splash", change > 0 ? `+${change}` : `−${-change}`));
    return this.#offer(node, `entity ${entity.id}`, next, about);
  }

  /** @param {number} seat @param {Map<string, unknown>} next @param {boolean} isActive */
  #camp(seat, next, isActive) {
    const player = this.#view.players[seat];
    const { weapon, power, secrets } = player;
    const hidden = times(player.secret_count, (n) => {
      const about = secrets ? [secrets[n].name, secrets[n].text] : ["A Secret"];
      return this.#offer(
        el("button", { className: "secret-mark", ariaLabel: about[0] }, "?"),
        "",
        next,
        about,
      );
    });
    const powerKey = seat === this.#view.seat ? "power" : "";
    return el(
      "div",
      isActive ? "camp active" : "camp",
      pieces.supplies(player, this.#table.nameOf(seat)),
      this.#character(pieces.hero(player), player.hero, next),
      el(
        "div",
        "kit",
        this.#offer(pieces.power(player), powerKey, next, [power.name, power.text]),
        weapon && this.#character(pieces.token(weapon), weapon, next),
        ...hidden,
      ),
    );
  }

  /** @param {number} seat @param {Map<string, unknown>} next @param {boolean} isOwn */
  #rank(seat, next, isOwn) {
    const { board } = this.#view.players[seat];
    const gap = (/** @type {number} */ place) => {
      const key = `gap ${place}`;
      const shown = isOwn && (next.has(key) || this.#taps.includes(key));
      return (
        shown &&
        this.#offer(el("button", { className: "gap", ariaLabel: "Place it here" }, "+"), key, next)
      );
    };
    const minions = board.flatMap((minion, place) => [
      gap(place),
      this.#character(pieces.token(minion), minion, next),
    ]);
    return el("div", "rank", ...minions, gap(board.length));
  }

  /** @param {Map<string, unknown>} next */
  #middle(next) {
    const { moves = [], active, turn, result, choice } = this.#view;
    /** @type {(words: string, action?: HTMLElement) => HTMLElement} */
    const bar = (words, action) => {
      // Ending the turn has a place of its own, which no other button ever takes.
      const ends = moves.some(({ kind }) => kind === "end_turn") && !this.#taps.length;
      const end = tapping("End turn", "end_turn", ends && moves.length === 1 ? "primary" : "");
      Object.assign(end, { disabled: !ends }).classList.add("end");
      const status = el("span", { role: "status" }, words);
      return el("div", "middle", el("div", "says", status, action), this.#table.plays && end);
    };
    /** @type {(label: string, key: string, look: string) => HTMLElement} */
    const tapping = (label, key, look) => button(label, () => this.#tap(key), { look });
    if (result !== "ongoing" || this.#table.isOut) return bar("The game is over");
    if (!this.#table.room.ready || this.#table.room.waiting) return bar("About to start");
    if (!moves.length) {
      const whose = `${turn ? `Turn ${turn}` : "Opening hands"}: ${this.#table.nameOf(active)}`;
      return bar(whose, el("span", "news", this.#news));
    }
    if (this.#isMulligan) {
      const places = String([...this.#replaced].sort());
      const keep = () => this.#play(moves.find(({ hand }) => String(hand) === places));
      const label = places ? `Replace ${this.#replaced.size}` : "Keep all";
      return bar(
        "Tap the cards that you want to replace",
        button(label, keep, { look: "primary" }),
      );
    }
    if (next.has("confirm") && choice)
      return bar("Tap it again to choose it", tapping("Choose", "confirm", "primary"));
    if (next.has("confirm"))
      return bar("Tap it again to play it", tapping("Play", "confirm", "primary"));
    if (choice && !this.#taps.length) return bar(`${choice.card}: choose one`);
    if (!this.#taps.length) return bar(`Turn ${turn}: your move`);
    const places = [...next.keys()].some((key) => key.startsWith("gap"));
    return bar(places ? "Choose its place" : "Choose a target", tapping("Cancel", "", "quiet"));
  }
}

/** @type {Record<string, string>} */
const SECOND_PERSON = { is: "are", has: "have" };

/** The log says "p1 draws" and "p2's hero". @param {Table} table @param {string} words */
function named(table, words) {
  const told = words.replace(/\bp([12])\b('s\b| \w*s\b)?/g, (_, number, after = "") => {
    if (number - 1 !== table.seat) return `${table.nameOf(number - 1)}${after}`;
    if (after === "'s") return "your";
    return after ? `you ${SECOND_PERSON[after.trim()] ?? after.slice(1, -1)}` : "you";
  });
  return capitalised(told);
}

/** Each action's lines, the earliest first. @param {Record<string, any>} state @returns {Line[][]} */
const actionsOf = (state) =>
  Object.entries(state)
    .filter(([key, lines]) => key.startsWith("log ") && lines?.length)
    .sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
    .map(([, lines]) => lines);

/** A line that names cards can be pointed at or tapped, to read them. @param {Table} table @param {Line} line @param {HTMLElement} detail */
function logLine(table, [depth, kind, words, cards], detail) {
  const node = styled(el("li", kind, named(table, words)), { depth: Math.min(depth, 6) });
  const texts = Object.entries(cards).filter(([, text]) => text);
  if (!texts.length) return node;
  if (kind === "SpellCast" || kind === "SecretRevealed")
    node.append(el("small", "rules", texts[0][1]));
  node.classList.add("readable");
  node.onpointerenter = node.onclick = () =>
    fill(detail, ...texts.flatMap(([name, text]) => [el("b", {}, name), el("p", {}, text)]));
  return node;
}

/** What has just happened, with the text of any spell in it. @param {Table} table @param {Line[]} lines */
function newsOf(table, lines) {
  const spell = lines.find(([, kind]) => kind === "SpellCast");
  const text = Object.values(spell?.[3] ?? {})[0];
  return named(table, (spell ?? lines[0])?.[2] ?? "") + (text ? `: ${text}` : "");
}

/** @type {import("../../table.js").Mount} */
export function page(table) {
  const detail = el(
    "div",
    "detail",
    el("p", "faint", "Point at a card to read it. Whatever glows can be played."),
  );
  const log = el("div", { className: "log", role: "log", tabIndex: 0 });
  table.panel.append(
    section("", detail),
    Object.assign(section("What happened", log), { className: "grows" }),
  );
  /** @type {Duel | undefined} */
  let duel;
  const write = following(log, table.signal);
  const showActions = onChange((/** @type {Line[][]} */ actions, /** @type {unknown} */ _seats) => {
    write(
      ...actions.map((lines) => el("ul", {}, ...lines.map((line) => logLine(table, line, detail)))),
    );
    duel?.tell(newsOf(table, actions.at(-1) ?? []));
  });
  let shown = "";
  return (/** @type {View} */ view) => {
    duel ??= new Duel(table, detail, view);
    const { seats, ready } = table.room;
    const key = JSON.stringify([
      view.players,
      view.ticks,
      view.active,
      view.moves?.length,
      seats,
      ready,
      table.isOut,
    ]);
    if (key !== shown) duel.show(view);
    shown = key;
    showActions(actionsOf(view), seats);
    if (table.room.match?.finished)
      table.announceEnd(["p1", "p2"].map((side) => +(side === view.result)));
    else table.announce(null);
  };
}
