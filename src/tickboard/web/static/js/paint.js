// The palette, and short ways to draw on a canvas.

/**
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {number[]} Point
 * @typedef {string | CanvasGradient | null} Fill
 */

export const INK = "#1d2733";
export const PAPER = "#f7f3ea";
export const SUN = "#ffc35a";
/** After Okabe and Ito's set. Wherever one is used, a number or shape says the same. */
export const SEAT_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e6b800", "#56b4e9"];
export const TURN = 2 * Math.PI;

const FONT = getComputedStyle(document.documentElement).fontFamily;

/** The colour of text on a seat's colour. @param {number} seat */
export const onSeat = (seat) => (seat % SEAT_COLOURS.length < 3 ? "#ffffff" : INK);

/** @param {string} from @param {string} to @param {number} share */
export function blend(from, to, share) {
  const channels = [1, 3, 5].map((at) => {
    const [a, b] = [from, to].map((colour) => Number.parseInt(colour.slice(at, at + 2), 16));
    return Math.round(a + (b - a) * share)
      .toString(16)
      .padStart(2, "0");
  });
  return `#${channels.join("")}`;
}

/** A fixed number from 0 to 1 for each whole number. @param {number} seed */
export function scatter(seed) {
  const mixed = Math.imul(seed ^ (seed >>> 15) ^ 0x9e3779b9, 0x2c1b3c6d);
  return (Math.imul(mixed ^ (mixed >>> 13), 0x297a2d39) >>> 0) / 2 ** 32;
}

/** @param {Pen} pen @param {Fill} fill @param {Fill} [edge] */
function finish(pen, fill, edge, width = 0.03) {
  if (fill) {
    pen.fillStyle = fill;
    pen.fill();
  }
  if (edge) {
    pen.strokeStyle = edge;
    pen.lineWidth = width;
    pen.lineCap = pen.lineJoin = "round";
    pen.stroke();
  }
}

/**
 * @param {Pen} pen @param {Point} centre @param {number | Point} radius
 * @param {Fill} fill @param {Fill} [edge] @param {number} [width]
 */
export function oval(pen, [x, y], radius, fill, edge, width) {
  const [across, down] = typeof radius === "number" ? [radius, radius] : radius;
  pen.beginPath();
  pen.ellipse(x, y, across, down, 0, 0, TURN);
  finish(pen, fill, edge, width);
}

/**
 * @param {Pen} pen @param {number[]} bounds left, top, width, height @param {number} radius
 * @param {Fill} fill @param {Fill} [edge] @param {number} [width]
 */
export function box(pen, [x, y, across, down], radius, fill, edge, width) {
  pen.beginPath();
  pen.roundRect(x, y, across, down, radius);
  finish(pen, fill, edge, width);
}

/** @param {Pen} pen @param {Point[]} points @param {Fill} fill @param {Fill} [edge] @param {number} [width] */
export function polygon(pen, points, fill, edge, width) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.closePath();
  finish(pen, fill, edge, width);
}

/** @param {Pen} pen @param {Point[]} points @param {Fill} colour @param {number} width */
export function line(pen, points, colour, width) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  finish(pen, null, colour, width);
}

/** @param {Pen} pen @param {Point} centre @param {string | number} words @param {number} size @param {string} colour */
export function text(pen, [x, y], words, size, colour) {
  // Browsers round small font sizes, so the text is set large and scaled down.
  placed(pen, [x, y], 0, size / 40, () => {
    pen.font = `700 40px ${FONT}`;
    pen.textAlign = "center";
    pen.fillStyle = colour;
    pen.fillText(String(words), 0, 14);
  });
}

/** @param {Pen} pen @param {Point} origin @param {number} angle @param {number} scale @param {() => void} draw */
export function placed(pen, [x, y], angle, scale, draw) {
  pen.save();
  pen.translate(x, y);
  pen.rotate(angle);
  pen.scale(scale, scale);
  draw();
  pen.restore();
}

/** Corners at even angles around the origin. @param {number[]} radii */
export const ring = (radii, turn = 0) =>
  radii.map((radius, n) => {
    const angle = turn + (TURN * n) / radii.length;
    return [radius * Math.cos(angle), radius * Math.sin(angle)];
  });

/** @template T @param {number} count @param {(n: number) => T} make */
export const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

/** A small picture of one thing, drawn around the origin. @param {(pen: Pen) => void} draw @param {string} ground */
export function swatch(draw, ground) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 96, height: 96 });
  const pen = /** @type {Pen} */ (canvas.getContext("2d"));
  canvas.className = "swatch";
  box(pen, [0, 0, 96, 96], 0, ground);
  placed(pen, [48, 48], 0, 96, () => draw(pen));
  return canvas;
}
