// The front page: every game, one click from playing.

import { inProgress, playerName, request, resume, seats } from "./api.js";
import { GAMES, PAGES, poster } from "./catalogue.js";
import {
  attempt,
  button,
  byId,
  confirmed,
  el,
  field,
  fill,
  icon,
  moment,
  sentence,
} from "./dom.js";
import { ownCard } from "./games/own/card.js";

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
  // The page waits for its lists, so that nothing moves once it can be pressed.
  const home = el("div", "home", welcome);
  fill(byId("page"), home);
  attempt(async () => {
    const lists = Promise.all([request("games"), inProgress()]);
    const [games, rooms] = await lists.finally(() => home.append(shelf));
    const own = games.length > 0 && el("div", "shelf own", ...games.map(ownCard));
    if (own) shelf.before(own);
    if (rooms.length) shelf.before(unfinished(rooms));
  });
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

/** @param {import("./api.js").Kept[]} rooms */
function unfinished(rooms) {
  const rows = rooms.map((room) => {
    if (room.error) return el("li", "fault", sentence(room.error));
    const token = room.token ?? seats.remembered().get(room.key) ?? "";
    async function discard() {
      await request("discard", { key: room.key, token });
      row.remove();
    }
    const ask = () =>
      confirmed("Remove it?", `${room.summary} will be gone for good.`, "Remove", discard);
    const title = [PAGES[room.kind]?.title, room.summary].filter(Boolean).join(": ");
    const who = room.names.length > 1 ? ` · ${room.names.join(", ")}` : "";
    /** @type {HTMLElement} */
    const row = el(
      "li",
      {},
      el("div", "about stack", el("b", {}, title), el("small", {}, moment(room.time) + who)),
      button("Continue", () => resume(room), { icon: "play" }),
      button("Remove", ask, { icon: "close", bare: true, look: "quiet" }),
    );
    return row;
  });
  const list = el("ul", {}, ...rows);
  return el(
    "section",
    { className: "replays unfinished", ariaLabel: "In progress" },
    el("h3", {}, "In progress"),
    list,
  );
}
