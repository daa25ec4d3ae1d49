// Painting sand together.

import { bytesOf } from "../../api.js";
import {
  button,
  el,
  field,
  fill,
  help,
  onChange,
  paced,
  section,
  shortcuts,
  toast,
} from "../../dom.js";
import { onSeat, oval, SEAT_COLOURS, swatch, text } from "../../paint.js";
import { Stage } from "../../stage.js";
import { Grains, MATERIALS } from "./grains.js";

/**
 * @import { Table } from "../../table.js"
 * @typedef {{size: number[], chunk_side: number, brushes?: number[][]} & Record<string, any>} Sand
 */

const ORDER = [2, 1, 3, 0];

/** @type {import("../../table.js").Mount} */
export function page(table) {
  /** @type {Sand | undefined} */
  let state;
  /** @type {Grains | undefined} */
  let grains;
  const stage = new Stage(table.stage, table.signal, (pen) => {
    if (!state) return;
    const [width, height] = state.size;
    grains?.draw(pen, width, height);
    for (const [seat, x, y, radius] of state.brushes ?? []) {
      const [at, reach] = [[x + 0.5, height - y - 0.5], radius + 1];
      oval(pen, at, reach, null, "#ffffffc0", 0.5);
      if (seat === table.seat) continue;
      const badge = [at[0] + reach + 2, at[1] - reach - 2];
      oval(pen, badge, 3.5, SEAT_COLOURS[seat]);
      text(pen, badge, seat + 1, 4.5, onSeat(seat));
    }
  });
  stage.canvas.ariaLabel = "The sandbox";
  if (table.plays) tools(table, stage, () => state?.size ?? [1, 1]);
  const showPainters = onChange(
    (/** @type {boolean[]} */ present, /** @type {unknown} */ _seats) => {
      fill(
        table.hud,
        ...present.map(
          (here, seat) => here && table.chip(seat, null, { lit: seat === table.seat }),
        ),
      );
    },
  );

  return (/** @type {Sand} */ next) => {
    const [width, height] = next.size;
    const side = next.chunk_side;
    grains ??= new Grains(width, height);
    for (const [key, packed] of Object.entries(next)) {
      if (!key.startsWith("chunk ") || packed === state?.[key]) continue;
      const [left, bottom] = key
        .split(" ")
        .slice(1)
        .map((n) => side * Number(n));
      const bytes = bytesOf(packed);
      for (let n = 0; n < side * side; n++) {
        grains.set(
          left + (n % side),
          bottom + Math.floor(n / side),
          (bytes[n >> 2] >> (2 * (n & 3))) & 3,
        );
      }
    }
    state = next;
    stage.show([0, 0, width, height]);
    showPainters(
      table.room.seats.map(({ here }) => here && !table.isReplay),
      table.room.seats,
    );
  };
}

/** @param {Table} table @param {Stage} stage @param {() => number[]} size */
function tools(table, stage, size) {
  let material = ORDER[0];
  let brush = { x: 0, y: 0, down: false };
  const radius = el("input", { type: "range", min: "0", max: "16", value: "5" });
  const buttons = ORDER.map((number) => {
    const { name, colour } = MATERIALS[number];
    const node = button(name, () => pick(number));
    node.prepend(swatch(() => {}, `rgb(${colour})`));
    return node;
  });
  /** @param {number} number */
  function pick(number) {
    material = number;
    for (const [n, node] of buttons.entries()) node.ariaPressed = String(ORDER[n] === number);
  }
  pick(material);
  shortcuts(
    table.signal,
    Object.fromEntries(ORDER.map((number, n) => [n + 1, () => pick(number)])),
  );

  const send = paced(() =>
    table.send("brush", { ...brush, material, radius: radius.valueAsNumber }),
  );
  /** Presses go at once, and movement at the rate of the ticks. @param {number[] | null} at @param {boolean} down */
  function hold(at, down) {
    const [width, height] = size();
    const within = (/** @type {number} */ n, /** @type {number} */ most) =>
      Math.min(Math.max(Math.floor(n), 0), most - 1);
    const wasDown = brush.down;
    if (down !== wasDown) send.flush();
    brush = at
      ? { x: within(at[0], width), y: within(height - at[1], height), down }
      : { ...brush, down };
    send.soon();
    if (down !== wasDown) send.flush();
  }
  stage.track({
    down: (at) => hold(at, true),
    move: (at, from) => hold(at, from !== null),
    up: (at) => hold(at, false),
  });

  async function save() {
    await table.ask("save");
    if (table.room.saved_as && !table.room.unsaved) toast("Saved among the replays.");
  }
  const actions = [
    button("Start over", () => table.ask("again"), { icon: "again" }),
    button("Save replay", save, { icon: "save" }),
  ];
  table.panel.append(
    section(
      "Brush",
      el("div", "materials", ...buttons),
      field("Size", radius),
      help("Hold to pour."),
      help("[1] to [4] choose the material."),
    ),
    section(
      "Sandbox",
      help("Up to six can paint at once: press Invite."),
      el("div", "row even", ...actions),
    ),
  );
}
