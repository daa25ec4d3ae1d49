// Cards, minions and heroes as elements.

import { capitalised, el } from "../../dom.js";
import { times } from "../../paint.js";
import { picture } from "./art.js";

/**
 * @typedef {object} Card
 * @property {string} name
 * @property {string} type
 * @property {number} cost
 * @property {number | null} attack
 * @property {number | null} health
 * @property {string} text
 * @property {boolean} [legendary]
 * @property {string | null} [tribe]
 * @typedef {object} Traits
 * @property {number} id
 * @property {number} max_health
 * @property {string[]} keywords
 * @property {string[]} granted
 * @property {boolean} asleep
 * @property {boolean} frozen
 * @property {boolean} silenced
 * @typedef {Card & Traits} Entity
 * @typedef {object} Player
 * @property {string} class
 * @property {Entity} hero
 * @property {{name: string, cost: number, text: string, used: boolean}} power
 * @property {Entity | null} weapon
 * @property {Entity[]} board
 * @property {Card[] | null} hand
 * @property {Card[] | null} secrets
 * @property {number} hand_size
 * @property {number} deck_size
 * @property {number} secret_count
 * @property {number} armor
 * @property {number} mana
 * @property {number} crystals
 * @property {number} locked
 * @property {number} overload
 */

/** Each kind has a shape of its own. @param {string} kind @param {number | null} value */
const badge = (kind, value) =>
  value !== null &&
  el("b", { className: `badge ${kind}`, title: capitalised(kind.split(" ")[0]) }, value);

/** @param {Entity} entity */
const health = (entity) =>
  badge((entity.health ?? 0) < entity.max_health ? "health hurt" : "health", entity.health);

/** @param {Entity} entity */
export const conditions = (entity) => [
  ...entity.keywords,
  .../** @type {const} */ (["asleep", "frozen", "silenced"]).filter((state) => entity[state]),
];

/** @param {Card} face */
export const about = (face) => [face.name, capitalised(face.tribe ?? ""), face.text];

/** @param {Card} face */
export function card(face) {
  const node = el(
    "button",
    { className: `card ${face.type}`, ariaLabel: face.name },
    picture(face.name, face.type),
    el("span", "title", face.name),
    el("span", "rules", face.text),
    badge("cost", face.cost),
    badge("attack", face.attack),
    badge("health", face.health),
  );
  node.classList.toggle("legendary", Boolean(face.legendary));
  return node;
}

/** A minion or a weapon. @param {Entity} entity */
export function token(entity) {
  const states = conditions(entity);
  const tags = states.map((state) =>
    el("i", {}, state.replace("divine_", "").replaceAll("_", " ")),
  );
  return el(
    "button",
    { className: ["token", entity.type, ...states].join(" "), ariaLabel: entity.name },
    picture(entity.name, entity.type),
    el("span", "tags", ...tags),
    el("span", "title", entity.name),
    badge("attack", entity.attack),
    health(entity),
  );
}

/** @param {Player} player */
export function hero(player) {
  const { hero: entity } = player;
  return el(
    "button",
    {
      className: ["token hero", ...conditions(entity)].join(" "),
      ariaLabel: `${player.class} hero`,
    },
    picture(player.class, "hero"),
    el("span", "title", entity.name ?? capitalised(player.class)),
    badge("attack", entity.attack || null),
    badge("armor", player.armor || null),
    health(entity),
  );
}

/** @param {Player} player */
export const power = ({ power: { name, cost, used } }) =>
  el(
    "button",
    { className: used ? "token power used" : "token power", ariaLabel: name },
    picture(name, "power"),
    el("span", "title", name),
    badge("cost", cost),
  );

/** @param {Player} player @param {string} name */
export function supplies(player, name) {
  const crystals = times(Math.max(player.crystals, player.mana), (n) =>
    el("i", n < player.mana ? "full" : n >= player.crystals - player.locked ? "locked" : ""),
  );
  const locks = [
    player.locked && `${player.locked} locked`,
    player.overload && `${player.overload} locked next turn`,
  ];
  return el(
    "div",
    "supplies",
    el("b", {}, name),
    el("span", "mana", `${player.mana}/${player.crystals} mana`, ...crystals),
    el("small", {}, `Hand ${player.hand_size} · Deck ${player.deck_size}`),
    el("small", "fault", locks.filter(Boolean).join(" · ")),
  );
}

/** @param {number} count */
export const backs = (count) => times(count, () => el("span", "back"));
