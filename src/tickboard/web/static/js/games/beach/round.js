// A round on the beach, or the replay of one.

import { button, clock, counted, el, fill, onChange, section, shortcuts } from "../../dom.js";
import { figure } from "../../table.js";
import { instructions, signpostControls, signpostLimit } from "./controls.js";
import { unpacked } from "./creatures.js";
import { legend } from "./legend.js";
import { Scene } from "./scene.js";

/** @typedef {import("./scene.js").Beach & {points: Record<string, number>, countdown?: number, paused?: boolean, creatures?: [number, string], layout: import("./creatures.js").Layout}} Round */

const PLACES = ["first", "second", "third", "fourth", "fifth", "sixth"];

/** @type {import("../../table.js").Mount} */
export function round(table) {
  const scene = new Scene(table);
  let paused = false;
  const toggle = () => table.send("pause", { paused: !paused });
  const restart = button("Restart", () => table.ask("again"), { icon: "again" });
  const solo = el("div", "row even", button("Pause", toggle, { icon: "pause" }), restart);
  const limit = el("p");
  if (table.plays) {
    signpostControls(table, scene);
    shortcuts(table.signal, { p: toggle });
    const aim = el("p", {}, "Steer crabs into your castle, and gulls into the others'.");
    table.panel.append(section("How to play", aim, limit, ...instructions(), solo));
  }
  const showLegend = onChange((/** @type {Round["points"]} */ points) =>
    table.panel.append(legend(points)),
  );

  const showScores = onChange(
    /** @param {number[]} scores @param {string} time @param {boolean} surge @param {number} count @param {unknown} _seats */
    (scores, time, surge, count, _seats) => {
      const chips = scores.map((score, seat) =>
        table.chip(seat, score, { lit: seat === table.seat }),
      );
      const label = count ? "Starts in" : surge ? "Gull surge" : "";
      fill(table.hud, ...chips, figure(label, count || time, label && "alarm"));
    },
  );

  /** @param {Round} state @param {number[]} scores */
  function announce(state, scores) {
    if (table.isReplay) return;
    if (state.over) {
      // Bots of one level share a name.
      const wins = (/** @type {number} */ seat) =>
        seat === table.seat ? table.wins(seat) : `${table.nameOf(seat)} (castle ${seat + 1}) wins`;
      const own = table.seat === null ? Infinity : scores[table.seat];
      const ahead = scores.filter((score) => score > own).length;
      const place = ahead ? ` You came ${PLACES[ahead]}.` : "";
      table.announceEnd(scores, `With ${counted(Math.max(...scores), "point")}.${place}`, wins);
    } else if (state.paused) {
      table.announce("Paused", "", () => [
        button("Go on", toggle, { icon: "play", look: "primary" }),
      ]);
    } else {
      const yours = table.seat === null ? "" : `Your castle is number ${table.seat + 1}.`;
      table.announce(state.countdown ? `Ready… ${state.countdown}` : null, yours);
    }
  }

  return (/** @type {Round} */ state) => {
    const scores = state.scores.slice(0, state.seats);
    const ticks =
      state.round === null ? state.tick : state.round - state.tick + state.spans.rate - 1;
    paused = Boolean(state.paused);
    fill(limit, signpostLimit(state));
    solo.hidden = !table.room.solo;
    scene.show(state.creatures ? { ...state, ...unpacked(state.creatures, state.layout) } : state);
    showLegend(state.points);
    showScores(
      scores,
      clock(ticks / state.spans.rate),
      state.surge && !state.over,
      table.room.waiting || paused || state.over ? 0 : (state.countdown ?? 0),
      table.room.seats,
    );
    announce(state, scores);
  };
}
