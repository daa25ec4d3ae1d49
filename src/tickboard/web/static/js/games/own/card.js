// A user's own game on the front page.

import { openRoom } from "../../api.js";
import { button, capitalised, dialog, el, field, fill, select } from "../../dom.js";
import { times } from "../../paint.js";

/**
 * @typedef {object} OwnGame
 * @property {string} id
 * @property {string} title
 * @property {{text: string} | null} fault if it has never loaded, the rest is missing
 * @property {string} summary
 * @property {number} seats
 * @property {number[]} seat_range
 * @property {string[]} bots
 * @property {string} rival
 * @property {string | null} picture
 */

/** @param {OwnGame} game */
function setUp(game) {
  const [least, most] = game.seat_range;
  const count = select(
    times(most - least + 1, (n) => [least + n, String(least + n)]),
    game.seats,
  );
  /** @type {[string, string][]} */
  const bots = game.bots.map((name) => [name, `${capitalised(name)} bot`]);
  const choices = times(most, (n) =>
    select([["human", "A person"], ...bots], n < 2 ? "human" : game.rival),
  );
  const chosen = () => choices.slice(0, Number(count.value));
  const seats = el("div", "stack");
  const showSeats = () => fill(seats, ...chosen().map((each, n) => field(`Seat ${n + 1}`, each)));
  count.onchange = showSeats;
  showSeats();
  const start = () =>
    openRoom(
      "own",
      { game: game.id },
      chosen().map((each) => each.value),
    );
  const note = el("small", {}, "You take the first person's seat, and friends the others by link.");
  dialog(game.title, [most > least && field("Seats", count), seats, note], ["Start", start]);
}

/** @param {OwnGame} game */
export function ownCard(game) {
  const players = times(game.seats ?? 1, (seat) => (seat ? game.rival : "human"));
  const start = () => openRoom("own", { game: game.id }, players);
  const play = button("Play", start, { icon: "play", look: "primary" });
  const hasChoice = game.seat_range?.[1] > 1;
  const more = hasChoice && button("Bots and friends", () => setUp(game), { look: "quiet" });
  const src = `data:image/png;base64,${game.picture}`;
  const about = el(
    "div",
    "about stack",
    el("h2", {}, game.title),
    el("p", "faint", game.summary || game.id),
    el("p", "fault", game.fault?.text),
    el("div", "row", play, more),
  );
  const poster =
    game.picture && el("img", { className: "poster", src, alt: "", onclick: () => play.click() });
  return el("article", { className: "game", ariaLabel: game.title }, poster, about);
}
