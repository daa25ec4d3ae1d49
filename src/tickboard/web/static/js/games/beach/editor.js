// The beach's level editor. The server makes each edit, and sends back the level.

import { chooseFile, download, openRoom } from "../../api.js";
import {
  button,
  capitalised,
  closable,
  counted,
  dialog,
  el,
  field,
  fill,
  help,
  onChange,
  section,
  select,
  sentence,
  shortcuts,
  toast,
} from "../../dom.js";
import { box, line, placed, SUN, swatch, times } from "../../paint.js";
import * as art from "./art.js";
import { aim } from "./controls.js";
import { portrait } from "./legend.js";
import { Scene } from "./scene.js";

/**
 * @import { Pen, Point } from "../../paint.js"
 * @import { Table } from "../../table.js"
 * @typedef {import("./scene.js").Beach & {text: string, doubts: string[], allowed: number, can_undo: boolean, can_redo: boolean}} Draft
 * @typedef {{label: string, args: {tool: string} & Record<string, unknown>, draw: (pen: Pen) => void}} Tool
 */

const SPREADING = ["erase", "rock", "kelp", "pool"];
const GOALS = ["all", "bank", "survive", "golden"];

/** @type {(label: string, tool: string, draw: Tool["draw"], args?: object) => Tool} */
const tool = (label, name, draw, args = {}) => ({ label, draw, args: { tool: name, ...args } });

const TOOLS = [
  tool("Wall", "wall", (pen) =>
    art.walls(pen, [
      [
        [-0.3, 0.3],
        [-0.3, -0.3],
      ],
      [
        [-0.3, -0.3],
        [0.3, -0.3],
      ],
    ]),
  ),
  tool("Erase", "erase", (pen) => {
    for (const side of [-0.22, 0.22])
      line(
        pen,
        [
          [-0.22, side],
          [0.22, -side],
        ],
        "#7a5533",
        0.08,
      );
  }),
  tool("Rock", "rock", (pen) => art.rock(pen, 1)),
  tool("Kelp", "kelp", art.kelp),
  tool("Pool", "pool", (pen) => art.pool(pen)),
  tool("Turnstile", "turnstile", (pen) => art.turnstile(pen, "R")),
  .../** @type {art.CrabKind[]} */ (Object.keys(art.CRABS)).map((kind, crab) =>
    tool(`${capitalised(kind)} crab`, "crab", portrait(kind), { crab }),
  ),
  ...times(6, (owner) =>
    tool(`Castle ${owner + 1}`, "castle", (pen) => art.castle(pen, owner, 0), { owner }),
  ),
  tool("Gull", "gull", (pen) => art.gull(pen, false)),
  tool("Burrow", "spawner", art.spawner),
];

/** @type {import("../../table.js").Mount} */
export function editor(table) {
  const scene = new Scene(table);
  if (!table.plays) return (state) => scene.show(state);
  /** @type {Draft} */
  let draft;
  const undo = button("Undo", () => table.send("undo"), { icon: "undo" });
  const redo = button("Redo", () => table.send("redo"), { icon: "redo" });
  shortcuts(table.signal, { z: () => undo.click(), y: () => redo.click() });
  const [verdict, doubts] = [el("p", "verdict line"), el("div", "slot")];
  table.stage.after(el("div", { className: "caption", role: "status" }, verdict));
  table.dock.append(doubts);
  const { form, show: showSettings, settled } = settings(table);

  /** @param {string} words @param {string} [look] */
  function say(words, look = "") {
    fill(verdict, words).className = `verdict line ${look}`;
  }

  async function check() {
    await settled();
    say("Solving…");
    const { result, posts, limit } = await table.ask("check").finally(() => fill(verdict));
    /** @type {Record<string, string>} */
    const words = {
      solved: `Solvable with ${counted(posts, "signpost")}.`,
      unsolvable: `Unsolvable with ${counted(draft.allowed, "signpost")}.`,
      unknown: `Unknown: the solver stopped at its limit of ${limit} s.`,
    };
    say(words[result], result === "solved" ? "good" : "bad");
  }

  async function test() {
    await settled();
    const { text, kind, seats } = draft;
    const players = times(seats, (seat) => (seat ? "normal" : "human"));
    return openRoom(kind === "puzzle" ? "beach-puzzle" : "beach", { text }, players);
  }

  async function editText() {
    await settled();
    const text = el("textarea", { value: draft.text, rows: 18, ariaLabel: "Level text" });
    dialog("Level text", [text], ["Use this text", () => table.ask("load", { text: text.value })]);
  }

  async function save() {
    await settled();
    download(`${draft.name}.txt`, draft.text);
  }

  /** This draft stays where it is, and Undo brings it back. @param {object} options */
  async function begin(options) {
    await settled();
    await openRoom("beach-editor", { ...options, earlier: draft.text });
  }

  async function open() {
    const file = await chooseFile();
    if (file) await begin({ file });
  }

  const solve = button("Check", check, { icon: "check" });
  fill(table.hud, undo, redo, solve, button("Play it", test, { icon: "play", look: "primary" }));
  const files = el(
    "div",
    "row even",
    button("New", () => begin({})),
    button("Text", editText),
    button("Export", save),
    button("Open", open),
  );
  table.panel.append(toolbox(table, scene), section("Level", files, form));
  const showDoubts = onChange((/** @type {string[]} */ all) => {
    const lines = all.map((doubt) => el("p", "verdict bad", sentence(doubt)));
    fill(doubts, lines.length > 0 && closable(...lines));
  });

  const noteText = onChange((/** @type {string} */ _text) => {
    fill(verdict);
    showSettings(draft);
  });
  return (/** @type {Draft} */ state) => {
    draft = state;
    scene.show(state);
    undo.disabled = !state.can_undo;
    redo.disabled = !state.can_redo;
    solve.disabled = state.kind !== "puzzle";
    noteText(state.text);
    showDoubts(state.doubts);
  };
}

/** @param {Table} table @param {Scene} scene */
function toolbox(table, scene) {
  let chosen = TOOLS[0];
  /** @type {{tile: Point, way: number} | null} */
  let hover = null;
  /** The tile that this press painted last. @type {Point | null} */
  let painted = null;
  let isErasing = false;
  const args = () => (isErasing ? { tool: "erase" } : chosen.args);
  const hand = select([
    [1, "Right"],
    [0, "Left"],
  ]);
  const heading = el("h3");
  const buttons = TOOLS.map((each) => {
    const node = button(each.label, () => pick(each), { bare: true });
    return fill(node, swatch(each.draw, art.SAND));
  });

  /** @param {Tool} next */
  function pick(next) {
    chosen = next;
    fill(heading, `Tool: ${next.label}`);
    for (const [n, node] of buttons.entries()) node.ariaPressed = String(TOOLS[n] === next);
  }
  pick(chosen);

  /** @param {Tool["args"]} given */
  function paint(given) {
    if (!hover || String(painted) === String(hover.tile)) return;
    const [x, y] = hover.tile;
    const since = SPREADING.includes(given.tool) ? painted : null;
    painted = hover.tile;
    table.send("paint", { x, y, since, dir: hover.way, hand: Number(hand.value), ...given });
  }

  /** @type {(at: Point | null, from: Point | null) => void} */
  function move(at, from) {
    const spreads = SPREADING.includes(args().tool);
    const start = spreads ? at : (from ?? at);
    const tile = start && scene.tileAt(start);
    hover = at && start && tile && { tile, way: aim(at, start) };
    if (from && spreads) paint(args());
    if (spreads && !hover) painted = null;
    scene.stage.redraw();
  }

  scene.stage.track({
    move,
    down(at, event) {
      painted = null;
      isErasing = event.button === 2;
      move(at, null);
      move(at, at);
    },
    up() {
      paint(args());
      isErasing = false;
    },
  });

  scene.overlay = (pen) => {
    if (!hover) return;
    const { tool: name } = chosen.args;
    placed(
      pen,
      hover.tile.map((side) => side + 0.5),
      art.angleOf(hover.way),
      1,
      () => {
        if (name === "wall")
          line(
            pen,
            [
              [0.5, -0.5],
              [0.5, 0.5],
            ],
            "#0072b2c0",
            0.16,
          );
        else box(pen, [-0.47, -0.47, 0.94, 0.94], 0.18, null, "#0072b2", 0.06);
        if (["crab", "gull", "spawner"].includes(name)) art.arrow(pen, `${SUN}c0`, "#1d2733");
      },
    );
  };

  return section(
    "",
    heading,
    el("div", "choices", ...buttons),
    field("Crabs and turnstiles turn", hand),
    help("Tap near an edge for a wall. Drag to point a creature."),
  );
}

/** @param {Table} table */
function settings(table) {
  const number = (min = 0) => el("input", { type: "number", min: String(min), required: true });
  const name = el("input", { maxLength: 200 });
  const kind = select([
    ["puzzle", "Puzzle"],
    ["arena", "Arena"],
  ]);
  const goal = select([
    [0, "All home"],
    [1, "Some home"],
    [2, "Survive"],
    [3, "Golden home"],
  ]);
  const wrap = select([
    ["false", "Walled"],
    ["true", "Wrap round"],
  ]);
  const [posts, count, width, height] = [number(), number(), number(2), number(2)];
  const [goalField, countField] = [field("Goal", goal), field("Crabs", count)];
  const form = el(
    "form",
    "stack",
    field("Name", name),
    el("div", "row", field("Width", width), field("Height", height), field("Signposts", posts)),
    el("div", "row", field("Kind", kind), field("Edges", wrap)),
    el("div", "row", goalField, countField),
  );
  form.onsubmit = (event) => event.preventDefault();
  const inputs = Object.entries({ name, kind, wrap, posts, goal, count, width, height });
  /** @type {Promise<unknown>} */
  let applying = Promise.resolve();

  /** Each value is sent by itself, and one that is refused goes back to what it was. */
  async function apply() {
    for (const [key, input] of inputs) {
      const { value: text, dataset } = input;
      if (text === dataset.shown) continue;
      const value =
        input === name || input === kind ? text : input === wrap ? text === "true" : Number(text);
      await table.ask("configure", { [key]: value }).catch((error) => toast(sentence(error), true));
      if (input.value === text) input.value = dataset.shown ?? "";
    }
  }

  /** Once this is done, the draft holds all that has been typed. */
  const settled = () => (applying = applying.then(apply));
  form.onchange = settled;

  /** @param {Draft} draft */
  function show(draft) {
    const [aimName, wanted = 1] = (draft.goal ?? "all").split(" ");
    /** @type {[HTMLInputElement | HTMLSelectElement, unknown][]} */
    const values = [
      [name, draft.name],
      [kind, draft.kind],
      [goal, GOALS.indexOf(aimName)],
      [count, wanted],
      [wrap, draft.wrap],
      [posts, draft.allowed],
      [width, draft.width],
      [height, draft.height],
    ];
    for (const [input, value] of values) {
      // What is being typed elsewhere in the form stays, unless its own value has changed.
      if (input.dataset.shown !== String(value)) input.dataset.shown = input.value = String(value);
    }
    goal.disabled = draft.kind !== "puzzle";
    count.disabled = goal.disabled || aimName !== "bank";
  }
  return { form, show, settled };
}
