// A Sokoban collection in play.

import { download, openFile } from "../../api.js";
import {
  attempt,
  button,
  counted,
  dialog,
  el,
  field,
  fill,
  help,
  onChange,
  onKey,
  section,
  select,
  shortcuts,
} from "../../dom.js";
import { TURN } from "../../paint.js";
import { figure } from "../../table.js";
import { Scene } from "./scene.js";

/**
 * @import { Table } from "../../table.js"
 * @typedef {object} Session
 * @property {{title: string, faults: string[]}} collection
 * @property {[number: number, title: string, tiling: string, best: number | null][]} levels
 * @property {number} index
 * @property {Record<string, string>} letters by direction
 * @property {boolean} assisted
 * @property {boolean} walking
 * @property {boolean} can_undo
 * @property {boolean} can_redo
 * @property {number} attempts earlier ones
 * @property {number} speed
 * @property {[seconds: number, limit: number] | null} solving
 * @typedef {import("./scene.js").Position & Session} Sokoban
 */

/** @type {Record<string, string>} */
const KEYS = {
  ...{ ArrowUp: "U", ArrowRight: "R", ArrowDown: "D", ArrowLeft: "L" },
  ...{ KeyW: "U", KeyD: "R", KeyS: "D", KeyA: "L", KeyQ: "NW", KeyE: "NE", KeyZ: "SW", KeyC: "SE" },
};
const COMPASS = ["R", "SE", "D", "SW", "L", "NW", "U", "NE"];
/** @type {Record<string, string>} */
const TILINGS = { hexoban: " (hexagons)", trioban: " (triangles)", octoban: " (octagons)" };
/** @type {Record<string, string>} */
const DEADLOCKS = {
  "dead cell": "a box can reach no goal from there",
  freeze: "boxes block each other for good",
  matching: "the boxes can't each reach a goal of their own",
  corral: "boxes seal off a part of the room",
};

/** @param {Table} table @param {Scene} scene @param {() => Sokoban} current */
function steer(table, scene, current) {
  /** @param {string} way */
  function step(way) {
    const { letters, pushers, active_pusher: active, width } = current();
    // Where the tiling has no up and down, those zigzag along the column.
    const slant = Math.floor(pushers[active - 1] / width) % 2 ? "W" : "E";
    const letter = letters[way] ?? letters[`${{ U: "N", D: "S" }[way]}${slant}`];
    if (letter) table.send("step", { letter });
    return true;
  }

  /** @param {number} to */
  function tap(to) {
    const { boxes, pushers, active_pusher: active } = current();
    const box = scene.picked;
    scene.picked = null;
    if (boxes.some(({ position }) => position === to)) scene.picked = box === to ? null : to;
    else if (pushers.includes(to) && to !== pushers[active - 1])
      table.send("select", { pusher: pushers.indexOf(to) + 1 });
    else table.send("go", { to, box });
    scene.stage.redraw();
  }

  onKey(table.signal, (key, event) => {
    if (!event.ctrlKey && !event.metaKey) return event.code in KEYS && step(KEYS[event.code]);
    table.send(key === "y" || event.shiftKey ? "redo" : "undo");
    return true;
  });
  scene.stage.track({
    up(at, from) {
      const [start, end] = [scene.cellAt(from), scene.cellAt(at)];
      const [dx, dy] = [at[0] - from[0], at[1] - from[1]];
      if (Math.hypot(dx, dy) < 0.5) return end !== null && tap(end);
      if (end !== null && current().boxes.some(({ position }) => position === start)) {
        return table.send("go", { to: end, box: start });
      }
      const eighths = "NE" in current().letters ? 1 : 2;
      return step(COMPASS[(Math.round((Math.atan2(dy, dx) / TURN) * (8 / eighths)) * eighths) & 7]);
    },
  });
}

/** @param {Table} table @param {string} title */
async function exportMoves(table, title) {
  const moves = await table.ask("export");
  const text = el("textarea", { value: moves, readOnly: true, rows: 6, ariaLabel: "LURD" });
  dialog(
    "Your moves, as LURD",
    [text],
    ["Download", () => download(`${title || "moves"}.lurd`, `${moves}\n`)],
  );
}

/** @type {import("../../table.js").Mount} */
export function page(table) {
  const scene = new Scene(table);
  const [title, warning] = [
    el("h2", "line"),
    el("p", { className: "verdict bad", role: "status" }),
  ];
  const about = section("", title);
  table.dock.append(warning);
  table.panel.append(about);
  const showSession = table.plays ? session(table, scene, about) : null;
  return (/** @type {Sokoban} */ state) => {
    scene.show(state);
    fill(title, state.title || "Untitled level");
    fill(warning, state.deadlock && `Deadlock: ${DEADLOCKS[state.deadlock.kind]}.`);
    const figures = [figure("Moves", state.moves), figure("Pushes", state.pushes)];
    fill(table.hud, ...figures, figure("", "Deadlock", state.deadlock ? "alarm" : "unseen"));
    showSession?.(state);
  };
}

/** @param {Table} table @param {Scene} scene @param {HTMLElement} about */
function session(table, scene, about) {
  /** @type {Sokoban} */
  let state;
  steer(table, scene, () => state);
  const undo = button("Undo", () => table.send("undo"), { icon: "undo" });
  const redo = button("Redo", () => table.send("redo"), { icon: "redo" });
  const again = () => button("Restart", () => table.send("again"), { icon: "again" });
  const answer = button("Solver", () => table.ask("watch_answer"), { icon: "hint" });
  const stop = button("Stop", () => table.send("stop"), { icon: "stop" });
  const earlier = button("Earlier try", () => table.ask("earlier_attempt"), { icon: "first" });
  const speed = select([0.25, 0.5, 1, 2, 4, 16].map((factor) => [factor, `${factor}×`]));
  speed.onchange = () => {
    table.send("set_speed", { speed: Number(speed.value) });
    speed.blur();
  };
  const [bar, elapsed] = [el("progress", { ariaLabel: "The solver's time" }), el("span")];
  const searching = el("div", "note", elapsed, bar);
  const overlay = button("Analysis", () => analyse(overlay.ariaPressed !== "true"), {
    icon: "eye",
  });
  const key = help("Numbers: pushes to a goal. Shaded: a box there is lost. ×: a corner.");

  /** @param {boolean} wanted */
  async function analyse(wanted) {
    overlay.ariaPressed = String(wanted);
    key.classList.toggle("unseen", !wanted);
    scene.analysis = null;
    const found = wanted && (await table.ask("analyse"));
    if (found && found.index === state.index && overlay.ariaPressed === "true")
      scene.analysis = found;
    scene.stage.redraw();
  }

  const choose = (/** @type {number} */ index, onward = 0) =>
    table.ask("choose", { index, onward });
  const levels = Object.assign(select([]), { ariaLabel: "Level" });
  levels.onchange = () => {
    levels.blur();
    attempt(() => choose(Number(levels.value)).finally(() => (levels.value = String(state.index))));
  };
  const previous = button("Previous level", () => choose(state.index - 1, -1), {
    icon: "back",
    bare: true,
  });
  const next = button("Next level", () => choose(state.index + 1, 1), { icon: "next", bare: true });
  const progress = el("div", "stack");
  const controls = el("div", "pairs", undo, redo, again(), earlier, answer, stop, overlay);
  controls.append(Object.assign(field("Speed", speed), { className: "beside" }));
  about.append(controls, key);
  const open = button("Open a file", () => openFile("sokoban"), { icon: "open" });
  const save = button("Export", () => exportMoves(table, state.title), { icon: "save" });
  table.panel.append(
    section(
      "Collection",
      progress,
      el("div", "link", previous, levels, next),
      el("div", "row even", open, save),
    ),
    section(
      "How to play",
      help(
        "Push every box onto a goal. Swipe to step, tap a cell to walk there, or tap a box and then where it should go.",
      ),
      help(
        "Or use the arrows, and [Q] [E] [Z] [C] for slants. [U] undoes, [Y] redoes, [R] restarts. Undo also takes back a restart, the solver or a change of level.",
      ),
    ),
  );
  const undoMove = () => undo.click();
  shortcuts(table.signal, { u: undoMove, backspace: undoMove, r: () => table.send("again") });
  onKey(
    table.signal,
    (name, event) => name === "y" && !event.ctrlKey && !event.metaKey && redo.click(),
  );

  const showLevel = onChange((/** @type {number} */ _index) =>
    attempt(() => analyse(overlay.ariaPressed === "true")),
  );
  function showLevels() {
    const options = state.levels.map(([number, name, tiling, best], index) =>
      el(
        "option",
        { value: String(index) },
        `${best === null ? "" : "✓ "}${number}. ${name}${TILINGS[tiling] ?? ""}`,
      ),
    );
    levels.replaceChildren();
    for (const option of options) levels.append(option);
    const solved = state.levels.filter(([, , , best]) => best !== null).length;
    const faults = state.collection.faults.map((fault) => el("small", "fault", fault));
    fill(
      progress,
      el("p", {}, `${state.collection.title}: ${solved} of ${options.length} solved`),
      ...faults,
    );
  }

  return (/** @type {Sokoban} */ update) => {
    const listed = state?.levels;
    state = update;
    if (state.levels !== listed) showLevels();
    showLevel(state.index);
    if (document.activeElement !== levels) levels.value = String(state.index);
    undo.disabled = !state.can_undo;
    earlier.disabled = !state.attempts;
    if (document.activeElement !== speed) speed.value = String(state.speed);
    redo.disabled = !state.can_redo;
    previous.disabled = state.index === 0;
    next.disabled = state.index + 1 === state.levels.length;
    stop.disabled = !(state.solving || state.walking);
    answer.disabled = Boolean(state.solving) || (state.walking && state.assisted);
    if (state.solving) {
      [bar.value, bar.max] = state.solving;
      fill(elapsed, `Solving: ${Math.floor(bar.value)} s of ${bar.max} s`);
      table.dock.append(searching);
    } else searching.remove();
    const onward = () =>
      !next.disabled && button("Next level", () => next.click(), { icon: "next", look: "primary" });
    const cost = `${counted(state.moves, "move")}, ${counted(state.pushes, "push", "pushes")}`;
    table.announce(
      state.solved && (state.assisted ? "The solver's answer" : "Solved!"),
      cost,
      () => [onward(), again()],
    );
  };
}
