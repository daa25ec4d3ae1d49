// The front page: every game, one click from playing.

import { playerName } from "./api.js";
import { GAMES, poster } from "./catalogue.js";
import { button, byId, el, field, fill, icon } from "./dom.js";

/** @import { Game } from "./catalogue.js" */

/** @param {AbortSignal} signal */
export function showHome(signal) {
  const name = el("input", { value: playerName.get(), placeholder: "Player", maxLength: 24 });
  name.oninput = () => playerName.set(name.value);
  const words = el(
    "div",
    {},
    el("h1", {}, "Pull up a chair."),
    el("p", {}, "Five games on one engine. Play a bot, send a friend a link, replay any match."),
  );
  const welcome = el("div", "welcome", words, field("Your name", name));
  const shelf = el("div", "shelf", ...Object.values(GAMES).map((game) => card(game, signal)));
  fill(byId("page"), el("div", "home", welcome, shelf));
  const replays = el("a", { className: "button quiet", href: "#/replays" }, icon("eye"), "Replays");
  fill(byId("tools"), replays);
}

/** @param {Game} game @param {AbortSignal} signal */
function card(game, signal) {
  const play = button("Play", game.play, { icon: "play", look: "primary" });
  const others = Object.entries(game.more).map(([label, act]) =>
    button(label, act, { look: "quiet" }),
  );
  const picture = poster(game, signal);
  picture.onclick = () => play.click();
  const words = [el("h2", {}, game.title), el("p", "faint", game.blurb)];
  const about = el("div", "about stack", ...words, el("div", "row", play, ...others));
  return el("article", { className: "game", ariaLabel: game.title }, picture, about);
}
