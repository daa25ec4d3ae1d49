// A sharp canvas that fills its parent, and is drawn in a game's own units.

import { el, styled } from "./dom.js";

/** @import { Pen, Point } from "./paint.js" */

export class Stage {
  canvas = el("canvas", { role: "img" });
  pen = /** @type {Pen} */ (this.canvas.getContext("2d"));
  #bounds = [0, 0, 1, 1];
  #requested = false;
  #parent;
  #signal;
  #draw;
  #fit;

  /**
   * @param {HTMLElement} parent
   * @param {AbortSignal} signal
   * @param {(pen: Pen, now: number) => unknown} draw gives true while something still moves
   * @param {"contain" | "cover"} fit
   */
  constructor(parent, signal, draw, fit = "contain") {
    this.#parent = parent;
    this.#signal = signal;
    this.#draw = draw;
    this.#fit = fit === "contain" ? Math.min : Math.max;
    parent.prepend(this.canvas);
    const watcher = new ResizeObserver(() => this.redraw());
    watcher.observe(parent);
    signal.addEventListener("abort", () => watcher.disconnect());
  }

  /** Say what must be in sight, and draw it. @param {number[]} bounds left, top, width, height */
  show(bounds) {
    if (String(bounds) !== String(this.#bounds)) {
      this.#bounds = bounds;
      styled(this.#parent, { aspect: bounds[2] / bounds[3] });
      this.canvas.dataset.bounds = String(bounds);
    }
    this.redraw();
  }

  redraw() {
    if (this.#requested) return;
    this.#requested = true;
    requestAnimationFrame((now) => {
      this.#requested = false;
      if (!this.#signal.aborted && this.#paint(now)) this.redraw();
    });
  }

  /** @param {{clientX: number, clientY: number}} event @returns {Point} */
  locate(event) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const point = { x: event.clientX - left, y: event.clientY - top };
    const { x, y } = this.#transform(width, height).inverse().transformPoint(point);
    return [x, y];
  }

  /**
   * Follow a mouse, finger or pen. `move` is also told where a press began, if there is one.
   * @param {{
   *   down?: (at: Point, event: PointerEvent) => void,
   *   move?: (at: Point | null, from: Point | null) => void,
   *   up?: (at: Point, from: Point, event: PointerEvent) => void,
   * }} on
   */
  track(on) {
    const { canvas } = this;
    /** @type {Point | null} */
    let from = null;
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => {
      if (!event.isPrimary) return;
      canvas.setPointerCapture(event.pointerId);
      from = this.locate(event);
      on.down?.(from, event);
    };
    canvas.onpointermove = (event) => event.isPrimary && on.move?.(this.locate(event), from);
    canvas.onpointerup = (event) => {
      if (!event.isPrimary || !from) return;
      on.up?.(this.locate(event), from, event);
      from = null;
    };
    canvas.onpointerleave = canvas.onpointercancel = (event) => {
      if (!event.isPrimary) return;
      from = null;
      on.move?.(null, null);
    };
  }

  /** @param {number} width @param {number} height */
  #transform(width, height) {
    const [left, top, across, down] = this.#bounds;
    const scale = this.#fit(width / across, height / down);
    const [x, y] = [width / 2 - (left + across / 2) * scale, height / 2 - (top + down / 2) * scale];
    return new DOMMatrix([scale, 0, 0, scale, x, y]);
  }

  /** @param {number} now */
  #paint(now) {
    const { canvas, pen } = this;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (!width || !height) return false;
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    pen.reset();
    pen.setTransform(this.#transform(width, height));
    return this.#draw(pen, now);
  }
}

/** A drawing that seldom changes, kept as pixels. */
export class Backdrop {
  #canvas = el("canvas");
  #key = "";

  /** @param {Pen} pen @param {string} key what it depends on @param {(pen: Pen) => void} draw */
  paint(pen, key, draw) {
    const [canvas, transform] = [this.#canvas, pen.getTransform()];
    if (this.#key !== key + transform) {
      this.#key = key + transform;
      Object.assign(canvas, { width: pen.canvas.width, height: pen.canvas.height });
      const own = /** @type {Pen} */ (canvas.getContext("2d"));
      own.setTransform(transform);
      draw(own);
    }
    pen.resetTransform();
    pen.drawImage(canvas, 0, 0);
    pen.setTransform(transform);
  }
}
