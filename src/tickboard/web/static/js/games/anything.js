// The replay of a game that has no page of its own: its picture, or else its view.

import { el, fill } from "../dom.js";

/** @type {import("../table.js").Mount} */
export function anything(table) {
  const picture = el("img", { alt: "The game's picture" });
  const view = el("pre");
  return (state) => {
    const shown = state.picture ? picture : view;
    if (state.picture) picture.src = `data:image/png;base64,${state.picture}`;
    else fill(view, JSON.stringify(state.view, null, 2));
    if (!shown.isConnected) table.stage.prepend(shown);
  };
}
