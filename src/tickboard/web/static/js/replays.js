// The list of saved replays.

import { openFile, openRoom, request } from "./api.js";
import { GAMES, poster } from "./catalogue.js";
import { attempt, button, byId, counted, el, fill, icon, moment, sentence } from "./dom.js";

/**
 * @typedef {object} Saved
 * @property {string} file
 * @property {number} time
 * @property {string} [error] if it can't be read, and then the rest is missing
 * @property {string} game
 * @property {string | null} level
 * @property {string[]} names
 * @property {number[]} scores
 * @property {number} steps
 */

/** @param {AbortSignal} signal */
export function showReplays(signal) {
  const words = el(
    "div",
    {},
    el("h1", {}, "Replays"),
    el("p", {}, "Every finished match is kept."),
  );
  const open = button("Open a replay file", () => openFile("replay"), { icon: "open" });
  const list = el("ul");
  fill(byId("page"), el("div", "replays", el("div", "welcome", words, open), list));
  attempt(async () => {
    /** @type {Saved[]} */
    const saved = await request("replays");
    const none =
      !saved.length && el("li", "faint", "None yet. Finish a game, and it will be here.");
    fill(list, none, ...saved.map((replay) => row(replay, signal)));
  });
}

/** @param {Saved} replay @param {AbortSignal} signal */
function row(replay, signal) {
  const about = el("div", "about stack");
  if (replay.error) {
    return el("li", {}, fill(about, replay.file, el("small", "fault", sentence(replay.error))));
  }
  const game = Object.hasOwn(GAMES, replay.game) ? GAMES[replay.game] : null;
  const isContest = replay.names.length > 1 && replay.scores.some(Boolean);
  const players = replay.names.map(
    (name, seat) => name && el("span", {}, name, isContest && el("b", {}, replay.scores[seat])),
  );
  fill(
    about,
    el("b", {}, game?.title ?? replay.game, replay.level && `: ${replay.level}`),
    el("div", "players", ...players),
    el("small", {}, `${moment(replay.time)} · ${counted(replay.steps, "tick")} · ${replay.file}`),
  );
  const href = `api/replays/${encodeURIComponent(replay.file)}`;
  return el(
    "li",
    {},
    game ? poster(game, signal) : el("div", "poster"),
    about,
    button("Watch", () => openRoom("replay", { saved: replay.file }), { icon: "play" }),
    el("a", { className: "button quiet", href, ariaLabel: "Download" }, icon("save")),
  );
}
