// A beach puzzle: plan the signposts, then let the crabs go.

import {
  button,
  clock,
  counted,
  el,
  fill,
  onChange,
  section,
  shortcuts,
  toast,
} from "../../dom.js";
import { figure } from "../../table.js";
import { instructions, signpostControls, signpostLimit } from "./controls.js";
import { legend } from "./legend.js";
import { Scene } from "./scene.js";

/**
 * @typedef {object} Plan
 * @property {number | null} number in the campaign
 * @property {number} allowed
 * @property {boolean} running
 * @property {number} speed
 * @property {Record<string, number>} points
 * @property {[name: string, solved: boolean][]} campaign
 * @typedef {import("./scene.js").Beach & Plan} Puzzle
 */

const FAST = 4;

/** @type {Record<string, string>} */
const GOALS = {
  all: "Bring every crab home.",
  survive: "Keep every crab alive until the time is up.",
  golden: "Bring a golden crab home.",
};

/** A puzzle is lost early only to a gull. @param {Puzzle} state */
function whyLost({ tick, round, spans, goal, banked, crabs }) {
  if (tick < (round ?? spans.puzzle)) return `A gull ate a crab after ${clock(tick / spans.rate)}.`;
  if (goal === "golden") return "Time ran out before a golden crab came home.";
  return `Time ran out with ${counted(banked, "crab")} home and ${crabs.length} still walking.`;
}

/** @type {import("../../table.js").Mount} */
export function puzzle(table) {
  const scene = new Scene(table);
  /** @type {Puzzle} */
  let state;
  const toggle = () => table.send(state.running ? "stop" : "start");
  const hint = async () => toast(await table.ask("hint"));
  const choose = (/** @type {number} */ level) => () => table.ask("choose", { level });
  const go = button("Go", toggle, { icon: "play", look: "primary" });
  const stop = button("Reset", toggle, { icon: "again" });
  const hurry = () => table.send("set_speed", { speed: state.speed > 1 ? 1 : FAST });
  const fast = button("Fast", hurry, { icon: "fast" });
  const edit = button("Back to the editor", () => history.back(), { icon: "back" });
  const [title, goal, levels] = [el("h2", "line"), el("p", "goal"), el("div", "choices")];
  const limit = el("p", "faint");
  const campaign = section("Campaign", levels);
  const about = section("", title, goal);
  table.panel.append(about);
  if (table.plays) {
    signpostControls(table, scene);
    shortcuts(table.signal, { " ": toggle, h: hint });
    const buttons = el("div", "pairs", go, stop, button("Hint", hint, { icon: "hint" }), fast);
    about.append(buttons, edit, limit, ...instructions());
    table.panel.append(campaign);
  }
  const showLegend = onChange((/** @type {Plan["points"]} */ points) =>
    table.panel.append(legend(points)),
  );

  const showLevel = onChange(
    /** @param {string} name @param {string} aim @param {number | null} number @param {Plan["campaign"]} all */
    (name, aim, number, all) => {
      fill(title, number ? `${number}. ${name}` : name);
      fill(goal, GOALS[aim] ?? `Bring ${aim.split(" ")[1]} crabs home.`);
      const buttons = all.map(([label, solved], index) => {
        const node = button(String(index + 1), choose(index + 1), { look: solved ? "done" : "" });
        node.title = solved ? `${label} (solved)` : label;
        node.ariaPressed = String(index + 1 === number);
        return node;
      });
      fill(levels, ...buttons);
    },
  );

  const showFigures = onChange(
    /** @param {number} left @param {number} home @param {string} time */
    (left, home, time) =>
      fill(table.hud, figure("Signposts left", left), figure("Home", home), figure("", time)),
  );

  function announce() {
    const { number, over, outcome } = state;
    const retry = () => button("Try again", toggle, { icon: "again", look: "primary" });
    if (over && outcome === "won") {
      const next = number && number < state.campaign.length ? number + 1 : 0;
      const onward = () => button("Next puzzle", choose(next), { icon: "next", look: "primary" });
      table.announce("Solved!", "", () => [next ? onward() : retry()]);
    } else {
      const advice = over ? `${whyLost(state)} Move a signpost, or ask for a hint.` : "";
      table.announce(over && "Not this time", advice, () => [retry()]);
    }
  }

  return (/** @type {Puzzle} */ next) => {
    state = next;
    scene.show(state);
    edit.hidden = state.number !== null;
    go.disabled = state.running;
    stop.disabled = !state.running;
    fill(limit, signpostLimit({ ...state, rule: ["reject", state.allowed] }));
    fast.ariaPressed = String(state.speed > 1);
    showLevel(state.name, state.goal, state.number, state.campaign);
    showLegend(state.points);
    const left = (state.round ?? state.spans.puzzle) - state.tick;
    showFigures(
      state.allowed - state.posts.length,
      state.banked,
      clock(Math.ceil(left / state.spans.rate)),
    );
    announce();
  };
}
