// A picture for any card, made up from its name: designers' own cards get one too.

import { el } from "../../dom.js";
import { box, line, oval, placed, polygon, ring, scatter, TURN, times } from "../../paint.js";

/**
 * @import { Pen } from "../../paint.js"
 * @typedef {(n: number) => number} Luck
 * @typedef {(lightness: number, turn?: number) => string} Tint
 * @typedef {(pen: Pen, luck: Luck, tint: Tint) => void} Motif
 */

/** @type {Motif} */
function creature(pen, luck, tint) {
  const [wide, horns, skin] = [0.22 + 0.08 * luck(1), luck(2), tint(66, 150)];
  oval(pen, [0, 0.52], [0.4, 0.3], tint(38, 150));
  for (const side of [-1, 1]) {
    const horn = [
      [0.07, -0.17],
      [0.14 + 0.26 * luck(3), -0.32 - 0.14 * luck(4)],
      [wide, -0.02],
    ];
    if (horns < 0.65)
      polygon(
        pen,
        horn.map(([x, y]) => [x * side, y]),
        horns < 0.3 ? "#f4ead2" : skin,
        tint(18),
        0.02,
      );
    else oval(pen, [side * wide, -0.17], 0.1, skin, tint(18), 0.02);
  }
  box(pen, [-wide, -0.24, 2 * wide, 0.52], 0.12 + 0.13 * luck(5), skin, tint(18), 0.025);
  for (const x of luck(6) < 0.18 ? [0] : [-0.11, 0.11]) {
    oval(pen, [x, -0.03], x ? 0.065 : 0.1, "#ffffff", tint(18), 0.015);
    oval(pen, [x, -0.02], 0.033, "#1d2733");
    if (x && luck(7) < 0.6)
      line(
        pen,
        [
          [x * 0.35, -0.08],
          [x * 1.7, -0.14],
        ],
        tint(18),
        0.035,
      );
  }
  line(
    pen,
    times(5, (n) => [0.05 * n - 0.1, 0.14 + 0.04 * Math.sin(n * (luck(8) < 0.5 ? 0.785 : 1.9))]),
    tint(18),
    0.028,
  );
}

/** @type {Motif} */
function burst(pen, luck, tint) {
  const rays = 2 * (4 + Math.floor(5 * luck(1)));
  oval(pen, [0, 0], 0.34, null, tint(70), 0.02);
  polygon(
    pen,
    ring(
      times(rays, (n) => (n % 2 ? 0.17 : 0.43)),
      luck(2),
    ),
    tint(72, 30),
  );
  polygon(
    pen,
    ring(
      times(rays, (n) => (n % 2 ? 0.22 : 0.1)),
      luck(2),
    ),
    "#fffbe8",
  );
}

/** @type {Motif} */
function swirl(pen, luck, tint) {
  const arms = 2 + Math.floor(3 * luck(1));
  for (let arm = 0; arm < arms; arm++) {
    for (let n = 0; n < 16; n++) {
      const [angle, reach] = [(TURN * arm) / arms + 0.2 * n, 0.06 + 0.024 * n];
      oval(
        pen,
        [reach * Math.cos(angle), reach * Math.sin(angle)],
        0.062 - 0.003 * n,
        tint(92 - 2 * n, 3 * n),
      );
    }
  }
}

/** @type {Motif} */
function comet(pen, luck, tint) {
  placed(pen, [0, 0], TURN * luck(1), 1, () => {
    for (const y of [-0.12, 0.12, 0])
      polygon(
        pen,
        [
          [0.14, y - 0.07],
          [y ? -0.3 : -0.5, y],
          [0.14, y + 0.07],
        ],
        tint(70, 30),
      );
    oval(pen, [0.14, 0], 0.19, tint(74, 30));
    oval(pen, [0.16, 0], 0.12, "#fffbe8");
  });
}

/** @type {Motif} */
function blade(pen, luck, tint) {
  const wide = 0.05 + 0.06 * luck(1);
  placed(pen, [0, 0], 0.75, 1, () => {
    polygon(
      pen,
      [
        [0, -0.5],
        [wide, -0.36],
        [0.05, 0.2],
        [-0.05, 0.2],
        [-wide, -0.36],
      ],
      "#e4ebf2",
      tint(18),
      0.02,
    );
    line(
      pen,
      [
        [0, 0.2],
        [0, 0.4],
      ],
      "#7a5533",
      0.07,
    );
    line(
      pen,
      [
        [-0.15, 0.2],
        [0.15, 0.2],
      ],
      "#ffc35a",
      0.07,
    );
  });
}

/** Around the origin, one unit across. @param {Pen} pen @param {string} name @param {string} type */
export function portrait(pen, name, type) {
  const seed = [...name].reduce((sum, letter) => Math.imul(sum, 31) + letter.charCodeAt(0), 7);
  /** @type {Luck} */
  const luck = (n) => scatter(seed + 977 * n);
  /** @type {Tint} */
  const tint = (lightness, turn = 0) => `hsl(${360 * luck(0) + turn} 48% ${lightness}%)`;
  const glow = pen.createRadialGradient(0, -0.1, 0.05, 0, 0, 0.75);
  glow.addColorStop(0, tint(52));
  glow.addColorStop(1, tint(20));
  box(pen, [-0.5, -0.5, 1, 1], 0, glow);
  const magic = [burst, swirl, comet][Math.floor(3 * luck(9))];
  const motif = { weapon: blade, minion: creature, hero: creature }[type] ?? magic;
  motif(pen, luck, tint);
}

/** @param {string} name @param {string} type */
export function picture(name, type) {
  const canvas = el("canvas", { width: 160, height: 160, className: "picture" });
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  placed(pen, [80, 80], 0, 160, () => portrait(pen, name, type));
  return canvas;
}
