// Cells as pixels. y points up, as in the simulation.

import { el } from "../../dom.js";
import { scatter } from "../../paint.js";

export const MATERIALS = [
  { name: "Erase", colour: [19, 33, 48], grain: 0 },
  { name: "Water", colour: [58, 141, 222], grain: 7 },
  { name: "Sand", colour: [235, 192, 106], grain: 30 },
  { name: "Wall", colour: [138, 148, 165], grain: 14 },
];

export class Grains {
  #image;

  /** @param {number} width @param {number} height */
  constructor(width, height) {
    this.canvas = el("canvas", { width, height });
    this.#image = new ImageData(width, height);
  }

  /** @param {number} x @param {number} y @param {number} material */
  set(x, y, material) {
    const { width, height, data } = this.#image;
    if (x >= width || y >= height) return;
    const { colour, grain } = MATERIALS[material];
    const at = (height - 1 - y) * width + x;
    const shade = grain ? grain * (scatter(at) - 0.5) : (14 * y) / height;
    for (let channel = 0; channel < 3; channel++) data[4 * at + channel] = colour[channel] + shade;
    data[4 * at + 3] = 255;
  }

  /** @param {import("../../paint.js").Pen} pen @param {number} width @param {number} height */
  draw(pen, width, height) {
    this.canvas.getContext("2d")?.putImageData(this.#image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.canvas, 0, 0, width, height);
  }
}
