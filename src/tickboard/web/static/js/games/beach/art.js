// The things on a beach. Each is drawn around the origin, in tiles; creatures face right.

import {
  blend,
  box,
  INK,
  line,
  onSeat,
  oval,
  PAPER,
  placed,
  polygon,
  ring,
  SEAT_COLOURS,
  scatter,
  TURN,
  text,
  times,
} from "../../paint.js";

/** @import { Pen, Point } from "../../paint.js" */

export const SAND = "#f1deae";
const SHADOW = "#4a351430";
const WOOD = "#7a5533";
const ORIGIN = [0, 0];

/** Size and markings tell the kinds apart, as well as colour. */
export const CRABS = {
  common: { colour: "#e2543a", size: 1.05 },
  juvenile: { colour: "#ff9f6b", size: 0.78 },
  giant: { colour: "#8e2430", size: 1.55 },
  molting: { colour: "#9b7be0", size: 1.15 },
  golden: { colour: "#ffc514", size: 1.25 },
  sparkling: { colour: "#22c3d0", size: 1.15 },
};

/** @typedef {keyof typeof CRABS} CrabKind */

/** @param {number} direction up, right, down or left, from 0 */
export const angleOf = (direction) => ((direction - 1) * TURN) / 4;

/** @param {number} size */
const star = (size) => ring(times(8, (n) => (n % 2 ? 0.3 : 1) * size));

/** @param {Pen} pen @param {number} variant */
export function rock(pen, variant) {
  const radii = times(8, (n) => 0.35 + 0.1 * scatter(8 * variant + n));
  oval(pen, [0.04, 0.09], [0.44, 0.39], SHADOW);
  polygon(pen, ring(radii, variant), "#7d8590", "#565d68");
  placed(pen, [-0.06, -0.08], 0, 0.62, () => polygon(pen, ring(radii, variant), "#9ba3ad"));
  placed(pen, [-0.11, -0.14], 0, 0.25, () => polygon(pen, ring(radii, variant), "#b5bcc4"));
}

/** @param {Pen} pen */
export function kelp(pen) {
  box(pen, [-0.45, -0.45, 0.9, 0.9], 0.26, "#c5d39a");
  for (const offset of [-0.24, 0.24, 0]) {
    const frond = times(offset ? 13 : 16, (n) => [
      offset + 0.055 * Math.sin(n * 0.6),
      0.33 - n * 0.045,
    ]);
    line(pen, frond, offset ? "#3c8a4f" : "#256b3c", 0.13);
    line(pen, frond, "#7dbb78", 0.02);
  }
}

/** @param {Pen} pen @param {boolean[]} joined to the right, below, and between those two */
export function pool(pen, [right, below, corner] = [], rim = false) {
  const [colour, more] = rim ? ["#d9c28a", 0.04] : ["#7fcbe0", 0];
  for (const [across, down] of [
    [+right, 0],
    [0, +below],
    right && below && corner ? [1, 1] : ORIGIN,
  ]) {
    const side = 0.88 + 2 * more;
    box(pen, [-side / 2, -side / 2, side + (across || 0), side + (down || 0)], 0.3 + more, colour);
  }
}

/** @param {Pen} pen */
export function ripples(pen) {
  for (const [left, down] of [
    [-0.26, -0.12],
    [-0.06, 0.16],
  ]) {
    line(
      pen,
      times(13, (n) => [left + n * 0.026, down + 0.022 * Math.sin(n)]),
      "#d9f3f8",
      0.03,
    );
  }
}

/** @param {Pen} pen */
export function spawner(pen) {
  oval(pen, ORIGIN, 0.4, "#d6b97e");
  oval(pen, ORIGIN, 0.3, "#4b3823", "#a8874f", 0.04);
  line(
    pen,
    [
      [-0.05, -0.13],
      [0.09, 0],
      [-0.05, 0.13],
    ],
    SAND,
    0.06,
  );
}

/** The arrow goes round the way that the next to arrive is turned. @param {Pen} pen @param {string} hand */
export function turnstile(pen, hand) {
  const sense = hand === "R" ? 1 : -1;
  /** @type {(angle: number, radius: number) => Point} */
  const around = (angle, radius) => [sense * radius * Math.cos(angle), radius * Math.sin(angle)];
  oval(pen, [0.02, 0.05], 0.42, SHADOW);
  oval(pen, ORIGIN, 0.4, "#b98a57", WOOD, 0.04);
  line(
    pen,
    times(20, (n) => around(1.2 + n * 0.2, 0.22)),
    PAPER,
    0.075,
  );
  polygon(pen, [around(5, 0.08), around(5, 0.36), around(5.95, 0.24)], PAPER);
}

/** It gains towers, a keep and a flag as its score rises. @param {Pen} pen @param {number} seat @param {number} tier */
export function castle(pen, seat, tier) {
  const colour = SEAT_COLOURS[seat];
  const [dark, light] = [blend(colour, INK, 0.45), blend(colour, PAPER, 0.35)];
  /** @type {(left: number, top: number, width: number, fill: string, teeth: number) => void} */
  const tower = (left, top, width, fill, teeth) => {
    const tooth = width / (2 * teeth - 1);
    const battlements = times(2 * teeth - 1, (n) =>
      [n, n + 1].map((edge) => [left + edge * tooth, top + 0.08 * (n % 2)]),
    );
    polygon(pen, [[left, 0.38], ...battlements.flat(), [left + width, 0.38]], fill, dark, 0.024);
  };
  box(pen, [-0.47, -0.47, 0.94, 0.94], 0.2, blend(colour, SAND, 0.7));
  oval(pen, [0.02, 0.37], [0.44, 0.08], SHADOW);
  if (tier >= 3) {
    line(
      pen,
      [
        [0, -0.3],
        [0, -0.66],
      ],
      dark,
      0.03,
    );
    polygon(
      pen,
      [
        [0, -0.66],
        [0.25, -0.57],
        [0, -0.48],
      ],
      "#ffd23f",
      dark,
      0.02,
    );
  }
  if (tier >= 2) tower(-0.15, -0.42, 0.3, light, 2);
  if (tier >= 1) for (const left of [-0.44, 0.22]) tower(left, -0.31, 0.22, light, 2);
  tower(-0.33, -0.2, 0.66, colour, 4);
  text(pen, [0, 0.13], seat + 1, 0.4, onSeat(seat));
}

/**
 * Its colour drains as its time runs out, and a gull's visit cracks it.
 * @param {Pen} pen @param {number} direction @param {number} seat
 */
export function signpost(pen, direction, seat, worn = false, life = 1) {
  const [colour, bounds] = [SEAT_COLOURS[seat], [-0.39, -0.39, 0.78, 0.78]];
  const dark = blend(colour, INK, 0.4);
  box(pen, [-0.38, -0.35, 0.8, 0.8], 0.17, SHADOW);
  box(pen, bounds, 0.16, blend(colour, SAND, 0.6));
  pen.save();
  pen.clip();
  box(pen, [-0.39, 0.39 - 0.78 * life, 0.78, 0.78 * life], 0, colour);
  pen.restore();
  if (worn) pen.setLineDash([0.09, 0.09]);
  box(pen, bounds, 0.16, null, dark);
  pen.setLineDash([]);
  if (worn) {
    line(
      pen,
      [
        [0.3, -0.39],
        [0.14, -0.24],
        [0.24, -0.14],
        [0, 0],
      ],
      INK,
      0.045,
    );
    line(
      pen,
      [
        [-0.39, -0.26],
        [-0.22, -0.2],
        [0, 0],
        [0.12, 0.26],
        [0.3, 0.39],
      ],
      INK,
      0.045,
    );
  }
  placed(pen, ORIGIN, angleOf(direction), 1, () => arrow(pen, "#ffffff", dark));
  text(pen, [-0.27, 0.27], seat + 1, 0.19, onSeat(seat));
}

/** @param {Pen} pen @param {string} fill @param {string} edge */
export function arrow(pen, fill, edge) {
  const half = [
    [0.02, 0.23],
    [0.02, 0.095],
    [-0.25, 0.095],
  ];
  const other = half.map(([x, y]) => [x, -y]).reverse();
  polygon(pen, [[0.29, 0], ...half, ...other], fill, edge, 0.025);
}

/** @param {Pen} pen @param {Point[][]} segments */
export function walls(pen, segments) {
  placed(pen, [0.02, 0.05], 0, 1, () => {
    for (const ends of segments) line(pen, ends, "#00000022", 0.14);
  });
  for (const ends of segments) line(pen, ends, WOOD, 0.14);
  for (const ends of segments) line(pen, ends, "#a47a4d", 0.05);
}

/**
 * Its big, pale claw is on the side to which it turns.
 * @param {Pen} pen @param {CrabKind} kind @param {string} hand @param {number} stride
 */
export function crab(pen, kind, hand, stride = 0) {
  const { colour, size } = CRABS[kind];
  const dark = blend(colour, INK, 0.55);
  pen.save();
  pen.scale(size, hand === "R" ? size : -size);
  oval(pen, ORIGIN, [0.21, 0.26], kind === "golden" ? "#fff3b0b0" : SHADOW);
  for (const side of [-1, 1]) {
    for (const leg of [0, 1, 2]) {
      const [hip, swing] = [0.03 - 0.08 * leg, 0.035 * side * Math.sin(stride + 2.1 * leg)];
      const joints = [
        [hip, 0.12],
        [hip + swing, 0.25],
        [hip - 0.07 + swing, 0.3],
      ];
      line(
        pen,
        joints.map(([x, y]) => [x, y * side]),
        dark,
        0.028,
      );
    }
    const [claw, at] = side > 0 ? [0.12, [0.22, 0.21]] : [0.05, [0.19, -0.16]];
    line(pen, [[0.04, 0.12 * side], at], dark, 0.04);
    oval(pen, at, claw, side > 0 ? blend(colour, "#ffffff", 0.72) : colour, dark, 0.024);
    line(pen, [at, [at[0] + claw, at[1] - 0.03 * side]], dark, 0.028);
  }
  oval(pen, ORIGIN, [0.15, 0.2], colour, dark, 0.024);
  for (const side of [-1, 1]) {
    oval(pen, [0.125, 0.058 * side], 0.044, "#ffffff", dark, 0.01);
    oval(pen, [0.137, 0.058 * side], 0.023, INK);
  }
  markings(pen, kind, stride);
  pen.restore();
}

/** @param {Pen} pen @param {CrabKind} kind @param {number} stride */
function markings(pen, kind, stride) {
  const back = [-0.03, 0];
  if (kind === "sparkling") {
    placed(pen, back, stride / 6, 1, () => polygon(pen, star(0.14), "#ffffff"));
  } else if (kind === "molting") {
    line(
      pen,
      times(5, (n) => [-0.06 + 0.06 * (n % 2), 0.075 * n - 0.15]),
      "#ffffff",
      0.035,
    );
  } else if (kind === "golden") {
    oval(pen, back, 0.07, "#fff6cf", "#8a6400", 0.025);
  } else if (kind === "giant") {
    for (const y of [-0.1, 0, 0.1]) oval(pen, [y ? -0.02 : -0.06, y], 0.028, "#e8a79c");
  }
}

/** @param {Pen} pen @param {boolean} flying */
export function gull(pen, flying, stride = 0) {
  const edge = "#4d5866";
  const reach = 0.62 + 0.1 * Math.sin(stride / 2);
  const wing = flying
    ? [
        [0.13, 0.08],
        [0.2, 0.33],
        [-0.1, reach],
        [-0.04, 0.32],
        [-0.11, 0.08],
      ]
    : [
        [0.12, 0.07],
        [0.08, 0.19],
        [-0.34, 0.13],
        [-0.2, 0.08],
        [-0.06, 0.04],
      ];
  polygon(
    pen,
    [
      [-0.15, 0],
      [-0.42, -0.09],
      [-0.42, 0.09],
    ],
    "#ffffff",
    edge,
    0.022,
  );
  oval(pen, ORIGIN, [0.27, 0.16], "#ffffff", edge, 0.024);
  polygon(
    pen,
    [
      [0.28, -0.055],
      [0.48, 0],
      [0.28, 0.055],
    ],
    "#f2a20c",
    "#9a6400",
    0.015,
  );
  for (const side of [-1, 1]) {
    polygon(
      pen,
      wing.map(([x, y]) => [x, y * side]),
      "#a3aebc",
      edge,
      0.022,
    );
  }
  oval(pen, [0.23, 0], 0.105, "#ffffff", edge, 0.022);
  for (const side of [-1, 1]) oval(pen, [0.26, 0.05 * side], 0.02, INK);
}

/** @param {Pen} pen @param {boolean} flying */
export function gullShadow(pen, flying) {
  oval(pen, flying ? [0.14, 0.26] : [0.02, 0.06], flying ? 0.22 : 0.27, SHADOW);
}
