// The evaluation graph, and the moves with their variations.

import { button, el, fill, onChange, section } from "../../dom.js";
import { Stage } from "../../stage.js";
import * as art from "./art.js";

/**
 * @import { Table } from "../../table.js"
 * @import { Othello } from "./page.js"
 * @typedef {{name: string, moves: number, number: number, side: number, loss?: number, exact?: boolean}} Move
 */

export const SIDES = ["Black", "White"];
const SLIP = 4;

/** @param {Table} table @param {Othello} state @param {number} now */
function outlook(table, { advises, values, exact }, now) {
  if (!advises) {
    const asks = [0, 1].some((seat) => seat !== table.seat && table.hasVoted("hints", seat));
    return `Hints and the graph are off until both allow them.${asks ? " Your rival has." : ""}`;
  }
  const value = values?.[now];
  if (value === undefined) return "Thinking…";
  const lead = `${SIDES[+(value < 0)]} ${exact?.[now] ? "wins" : "leads"} by`;
  if (exact?.[now])
    return `${value ? `${lead} ${Math.abs(value)}` : "It is a tie"} with perfect play.`;
  return `Estimate: ${Math.round(value) ? `${lead} about ${Math.round(Math.abs(value))}` : "it is even"}.`;
}

/** @param {Table} table @param {(moves: number, line?: number) => unknown} goTo */
export function review(table, goTo) {
  /** @type {Othello | undefined} */
  let state;
  let now = 0;
  const [frame, verdict, list] = [el("div", "graph"), el("p", "faint goal"), el("div", "moves")];
  const [heads, key] = [el("div", "heads"), el("small")];
  const stage = new Stage(frame, table.signal, (pen) =>
    art.graph(pen, state?.values ?? [], state?.exact ?? [], now),
  );
  stage.canvas.ariaLabel = "The evaluation after each move";
  stage.track({
    up: ([x]) =>
      goTo(Math.round((Math.max(60, (state?.values?.length ?? 0) - 1) * x) / art.GRAPH[2])),
  });
  table.panel.append(section("", frame, verdict, heads, list, key));
  /** By line and move. They last while the engine refines, so that no press is lost. @type {Map<string, HTMLElement>} */
  let buttons = new Map();

  /** @param {Move} move @param {number} line */
  function entry({ name, moves, number, side }, line) {
    const node = button(name === "pass" ? name : `${number}. ${name}`, () => goTo(moves, line), {
      look: `side${side}`,
    });
    node.dataset.key = `${line} ${moves}`;
    buttons.set(node.dataset.key, node);
    node.append(el("small"));
    return node;
  }

  const layOut = onChange((/** @type {Move[][]} */ lines) => {
    buttons = new Map();
    const [main, ...others] = lines.map((line, n) => line.map((move) => entry(move, n)));
    const variations = others.map((nodes, n) => ({
      after: lines[n + 1][0]?.moves ?? 0,
      node: el("div", "variation", ...nodes),
    }));
    const rows = main.flatMap((node, n) => [
      node,
      ...variations
        .filter(({ after }) => Math.min(after, main.length) === n + 1)
        .map((each) => each.node),
    ]);
    fill(list, ...rows, !rows.length && "No moves yet.");
  });
  const mark = onChange((/** @type {string} */ current, /** @type {number} */ _count) => {
    for (const [name, node] of buttons) node.ariaPressed = String(name === current);
    const node = buttons.get(current);
    const isInSight =
      node &&
      node.offsetTop >= list.scrollTop &&
      node.offsetTop + node.offsetHeight <= list.scrollTop + list.clientHeight;
    if (!isInSight) list.scrollTop = (node?.offsetTop ?? 0) - list.clientHeight / 2;
  });

  /** @param {Othello} next @param {number} moves */
  return (next, moves) => {
    [state, now] = [next, moves];
    const { lines = [], line = 0, both_sides: alone, names = SIDES } = next;
    stage.show(art.GRAPH);
    fill(verdict, outlook(table, next, now));
    fill(
      heads,
      ...SIDES.map((_, side) =>
        el("b", "line", `${"●○"[1 - side]} ${alone ? names[side] : table.nameOf(side)}`),
      ),
    );
    fill(
      key,
      `Beside a move: the discs that it lost. ≈ and dots mark estimates.${next.refining ? " Refining…" : ""}`,
    );
    layOut(lines.map((each) => each.map(({ loss: _loss, exact: _exact, ...move }) => move)));
    for (const [n, each] of lines.entries()) {
      for (const { moves: count, loss = 0, exact } of each) {
        const note = /** @type {Element} */ (buttons.get(`${n} ${count}`)?.lastChild);
        const words = loss ? `${exact ? "" : "≈ "}−${loss}` : "";
        if (note.textContent !== words) fill(note, words);
        note.className = loss >= SLIP || (exact && loss) ? "fault" : "";
      }
    }
    mark(`${line} ${now}`, buttons.size);
  };
}
