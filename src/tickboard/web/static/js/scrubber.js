// A replay's controls.

import { bytesOf, download } from "./api.js";
import {
  button,
  clock,
  closable,
  el,
  field,
  fill,
  help,
  icon,
  onChange,
  paced,
  section,
  select,
  shortcuts,
} from "./dom.js";

/**
 * @import { Table } from "./table.js"
 * @typedef {object} Playback
 * @property {{title: string, names: string[], steps: number, tick_rate: number | null, hidden: boolean, doubt: string | null}} replay
 * @property {{step: number, viewer: number | null, playing: boolean, speed: number}} cursor
 */

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];

/** @param {Table} table @param {HTMLElement} parent @param {boolean} inCharge */
export function scrubber(table, parent, inCharge) {
  /** @type {Playback} */
  let state;
  let dragging = false;
  const toggle = () => table.send("play", { playing: !state.cursor.playing });
  const skip = (/** @type {number} */ steps) => () => table.send("skip", { steps });
  const seek = (/** @type {number} */ step) => table.send("seek", { step });
  const [toStart, toEnd] = [() => seek(0), () => seek(state.replay.steps)];

  const play = button("Play", toggle, { icon: "play", bare: true, look: "primary" });
  play.dataset.key = "play";
  const slider = el("input", { type: "range", min: "0", ariaLabel: "Position" });
  let slid = 0;
  const follow = paced(() => seek(slid));
  slider.oninput = () => {
    slid = slider.valueAsNumber;
    follow.soon();
  };
  slider.onpointerdown = () => (dragging = true);
  slider.onpointerup = slider.onpointercancel = () => (dragging = false);
  const place = el("output");
  const speed = select(SPEEDS.map((factor) => [factor, `${factor}×`]));
  speed.ariaLabel = "Speed";
  speed.onchange = () => {
    table.send("set_speed", { speed: Number(speed.value) });
    speed.blur();
  };
  const controls = [
    button("To the start", toStart, { icon: "first", bare: true }),
    button("Step back", skip(-1), { icon: "back", bare: true }),
    play,
    button("Step on", skip(1), { icon: "next", bare: true }),
    button("To the end", toEnd, { icon: "last", bare: true }),
    speed,
    slider,
  ];
  for (const control of controls) control.disabled = !inCharge;
  parent.append(el("div", "scrubber", ...controls, place));

  const viewer = select([]);
  viewer.onchange = () => table.send("look_as", { viewer: JSON.parse(viewer.value) });
  const through = field("Through the eyes of", viewer);
  async function save() {
    const name = state.replay.title.replace(/(\.\w+)?$/, ".replay");
    download(name, bytesOf(await table.ask("download")));
  }
  if (inCharge) {
    const keys = help("[Space] plays and pauses; [←] and [→] step.");
    table.panel.prepend(
      section("Replay", through, button("Download", save, { icon: "save" }), keys),
    );
    shortcuts(table.signal, {
      " ": toggle,
      arrowleft: skip(-1),
      arrowright: skip(1),
      home: toStart,
      end: toEnd,
    });
  }

  const showSettings = onChange(
    /** @param {Playback["replay"]} replay @param {boolean} playing @param {number} factor @param {number | null} seat */
    (replay, playing, factor, seat) => {
      slider.max = String(replay.steps);
      play.title = play.ariaLabel = playing ? "Pause" : "Play";
      fill(play, icon(playing ? "pause" : "play"));
      speed.value = String(factor);
      through.hidden = !replay.hidden;
      const seats = replay.names.map((name, number) => new Option(name, String(number)));
      fill(viewer, ...seats, new Option("A spectator", "null")).value = String(seat);
    },
  );

  const showDoubt = onChange((/** @type {string | null} */ doubt) => {
    const more = el("p", "faint", "From there on, what you see may not be what was played.");
    if (doubt) table.dock.append(closable(el("p", "fault", `${doubt}.`), more));
  });

  return (/** @type {Playback} */ next) => {
    state = next;
    const { replay, cursor } = state;
    showSettings(replay, cursor.playing, cursor.speed, cursor.viewer);
    showDoubt(replay.doubt);
    if (!dragging) slider.value = String(cursor.step);
    const rate = replay.tick_rate;
    const time = rate ? `${clock(cursor.step / rate)} · ` : "";
    fill(place, `${time}${cursor.step} / ${replay.steps}`);
  };
}
