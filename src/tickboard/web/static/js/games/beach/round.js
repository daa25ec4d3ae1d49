// A round on the beach, or the replay of one.

import { button, clock, counted, el, fill, onChange, section, shortcuts } from "../../dom.js";
import { times } from "../../paint.js";
import { figure } from "../../table.js";
import { instructions, signpostControls } from "./controls.js";
import { legend } from "./legend.js";
import { Scene } from "./scene.js";

/** @typedef {import("./scene.js").Beach & {points: Record<string, number>, countdown?: number, paused?: boolean}} Round */

const PLACES = ["first", "second", "third", "fourth", "fifth", "sixth"];

/** @type {import("../../table.js").Mount} */
export function round(table) {
  const scene = new Scene(table);
  let paused = false;
  const toggle = () => table.send("pause", { paused: !paused });
  const again = (label = "Play again", look = "primary") =>
    button(label, () => table.ask("again"), { icon: "again", look });
  const solo = el(
    "div",
    "row even",
    button("Pause", toggle, { icon: "pause" }),
    again("Restart", ""),
  );
  if (table.plays) {
    signpostControls(table, scene);
    shortcuts(table.signal, { p: toggle });
    const aim = el("p", {}, "Steer crabs into your castle, and gulls into the others'.");
    table.panel.append(section("How to play", aim, ...instructions(), solo));
  }
  const showLegend = onChange((/** @type {Round["points"]} */ points) =>
    table.panel.append(legend(points)),
  );

  const showScores = onChange(
    /** @param {number[]} scores @param {string} time @param {boolean} surge @param {unknown} _seats */
    (scores, time, surge, _seats) => {
      const chips = scores.map((score, seat) =>
        table.chip(seat, score, { lit: seat === table.seat }),
      );
      fill(table.hud, ...chips, figure(surge ? "Gull surge" : "", time, surge ? "alarm" : ""));
    },
  );

  /** @param {Round} state @param {number[]} scores */
  function announce(state, scores) {
    if (table.isReplay) return;
    if (state.over) {
      const best = Math.max(...scores);
      const winners = times(scores.length, (seat) => seat).filter((seat) => scores[seat] === best);
      // Bots of one level share a name.
      const [first] = winners;
      const result =
        first === table.seat
          ? table.wins(first)
          : `${table.nameOf(first)} (castle ${first + 1}) wins`;
      const ahead =
        table.seat === null ? 0 : scores.filter((s) => s > scores[table.seat ?? 0]).length;
      const place = ahead ? ` You came ${PLACES[ahead]}.` : "";
      table.announce(
        winners.length > 1 ? "A tie" : result,
        `With ${counted(best, "point")}.${place}`,
        () => [again()],
      );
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
    solo.hidden = !table.room.solo;
    scene.show(state);
    showLegend(state.points);
    showScores(
      scores,
      clock(ticks / state.spans.rate),
      state.surge && !state.over,
      table.room.seats,
    );
    announce(state, scores);
  };
}
