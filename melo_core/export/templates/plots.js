// The plots under the mouse, a finger and the arrow keys: what lies at a point, clicks, drags, and marks.

import { span } from "./scene.js";

/** @import { Scene } from "./scene.js" */
/** @import { Highlight, Strip } from "./types" */

const SVG = "http://www.w3.org/2000/svg";
const DRAG_DISTANCE = 4; // pixels; a shorter move is a click
const LARGE_STEP = 10; // residues, with Shift
const REACH = 24; // pixels from a point that still count as on it
const MOST_BOXES = 400;
/** @type {Record<string, number[]>} */
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** A spot is a row and a column in the heatmap, and one residue pair in the other plots. */
export class Plot {
  /**
   * @param {SVGSVGElement} svg
   * @param {() => Scene} scene
   * @param {HTMLElement} tip
   * @param {(highlight: Highlight | null) => void} onChoose
   */
  constructor(svg, scene, tip, onChoose) {
    this.svg = svg;
    this.scene = scene;
    this.tip = tip;
    this.onChoose = onChoose;
    this.isMap = svg.dataset.kind === "map";
    /** @type {Strip[]} */
    this.strips = JSON.parse(svg.dataset.strips ?? "[]");
    /** @type {Highlight | null} */
    this.highlight = null;
    /** @type {number[] | null} */
    this.cursor = null;
    /** @type {{ x: number, y: number, spot: number[] } | null} */
    this.press = null;
    this.isDragging = false;
    /** What the click that follows a press will choose. @type {(() => void) | null} */
    this.pending = null;
    svg.tabIndex = 0;
    svg.setAttribute("role", "application");
    svg.addEventListener("pointerdown", (event) => this.#down(event));
    svg.addEventListener("pointermove", (event) => this.#move(event));
    svg.addEventListener("pointerup", (event) => this.#up(event));
    // A tap ends with a click. Acting before that would leave the click to the 3D view that has come under the finger.
    svg.addEventListener("click", () => this.#click());
    svg.addEventListener("keydown", (event) => this.#key(event));
    for (const name of ["pointerleave", "pointercancel", "blur"]) svg.addEventListener(name, () => this.#leave());
  }

  /** @param {Highlight | null} highlight */
  mark(highlight) {
    this.highlight = highlight;
    this.#draw();
  }

  /** @param {PointerEvent} event */
  #down(event) {
    const spot = this.#spotAt(event);
    this.pending = null;
    this.press = spot && event.button === 0 ? { x: event.clientX, y: event.clientY, spot } : null;
    this.isDragging = false;
  }

  /** @param {PointerEvent} event */
  #move(event) {
    if (event.pointerType === "touch") return; // a finger that moves scrolls the page
    if (!event.buttons) this.press = null;
    const { press } = this;
    this.isDragging = Boolean(
      press && (this.isDragging || Math.hypot(event.clientX - press.x, event.clientY - press.y) > DRAG_DISTANCE),
    );
    this.cursor = this.#spotAt(event) ?? (this.isDragging ? this.cursor : null);
    this.#tell(event.clientX, event.clientY);
  }

  /** @param {PointerEvent} event */
  #up(event) {
    const { press, cursor, isDragging } = this;
    this.press = null;
    this.isDragging = false;
    if (press && cursor && isDragging) {
      this.onChoose(this.scene().ofResidues(...press.spot.map((pair, k) => span(pair, cursor[k]))));
    } else if (press) {
      this.pending = () => this.#choose(press.spot);
    } else if (event.button === 0 && this.highlight) {
      this.pending = () => this.onChoose(null);
    }
  }

  #click() {
    this.pending?.();
    this.pending = null;
    (this.svg.querySelector(".mark") ?? this.svg.querySelector(".place"))?.scrollIntoView({ block: "nearest" });
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const step = STEPS[event.key];
    if (!(step || event.key === "Enter" || event.key === " ") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const last = this.scene().data.residues.length - 1;
    const moves = (this.isMap ? step : step && [step[0] * LARGE_STEP + step[1]]) ?? [0, 0];
    const from = this.cursor ?? (this.isMap ? [0, 0] : [0]);
    const size = !this.cursor ? 0 : event.shiftKey ? LARGE_STEP : 1;
    this.cursor = from.map((pair, k) => Math.min(Math.max(pair + size * moves[k], 0), last));
    if (!step) this.#choose(this.cursor);
    this.#draw();
    const cursor = this.svg.querySelector(".cursor");
    cursor?.scrollIntoView({ block: "nearest" });
    const box = (cursor ?? this.svg).getBoundingClientRect();
    this.#tell(box.right, box.bottom);
  }

  #leave() {
    this.cursor = null;
    this.#tell(0, 0);
  }

  /** @param {number[]} spot */
  #choose(spot) {
    this.onChoose(this.isMap ? this.scene().ofCell(spot) : this.scene().ofResidues(spot));
  }

  /** Say what is under the cursor, beside a point of the window. @param {number} x @param {number} y */
  #tell(x, y) {
    const { tip, cursor } = this;
    tip.hidden = !cursor;
    if (cursor) {
      tip.textContent = this.scene().describe(cursor).replace(": ", "\n");
      tip.style.left = `${Math.max(Math.min(x + 14, document.documentElement.clientWidth - tip.offsetWidth - 8), 8)}px`;
      tip.style.top = `${y + 18 + tip.offsetHeight < window.innerHeight ? y + 18 : y - 12 - tip.offsetHeight}px`;
    }
    this.#draw();
  }

  /** @param {PointerEvent} event */
  #spotAt(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM()?.inverse());
    const strip = this.strips.find(([[left, top, right, bottom]]) => left <= x && x < right && top <= y && y < bottom);
    if (!strip) return null;
    const [[left, top, right, bottom], pairs] = strip;
    const shares = [(y - top) / (bottom - top), (x - left) / (right - left)].slice(this.isMap ? 0 : 1);
    const spot = shares.map((share) => pairs[Math.floor(share * pairs.length)]);
    return spot.includes(-1) ? null : spot;
  }

  #draw() {
    const { highlight, cursor, press } = this;
    // The scattered residues of a pocket would cover the heatmap with boxes.
    const places = (this.isMap && highlight?.sticks ? [] : highlight?.places)?.map((place) => place.pairs) ?? [];
    const pointed = cursor?.map((pair, k) => (this.isDragging && press ? span(press.spot[k], pair) : [pair])) ?? [];
    const marks = highlight?.marks?.map((pair) => [pair]) ?? [];
    const shapes = [...this.#boxes(places, "place"), ...this.#boxes(marks, "mark"), ...this.#boxes(pointed, "cursor")];
    this.svg.querySelector(".marks")?.replaceChildren(...shapes);
  }

  /** In the heatmap, the first place's rows by the last one's columns. @param {number[][]} places @param {string} kind */
  #boxes(places, kind) {
    if (!places.length) return [];
    /** @type {number[][]} */
    let boxes;
    if (this.isMap) {
      const [[left, top, right]] = this.strips[0];
      const pitch = (right - left) / this.scene().data.residues.length;
      const [rows, columns] = [places[0], places[places.length - 1]].map(runs);
      if (rows.length * columns.length > MOST_BOXES) return [];
      boxes = rows.flatMap(([row, high]) =>
        columns.map(([column, wide]) => [left + column * pitch, top + row * pitch, wide * pitch, high * pitch]),
      );
    } else {
      const chosen = new Set(places.flat());
      boxes = this.strips.flatMap(([[left, top, right, bottom], pairs]) => {
        const pitch = (right - left) / pairs.length;
        const columns = pairs.flatMap((pair, column) => (chosen.has(pair) ? [column] : []));
        // Beside a curve, a box would pass for a peak, so what is chosen is underlined.
        const [y, high] =
          this.svg.dataset.kind === "curve" && kind !== "cursor" ? [bottom - 2, 6] : [top, bottom - top];
        return runs(columns).map(([column, wide]) => [left + column * pitch, y, wide * pitch, high]);
      });
    }
    return boxes.map(([x, y, width, height]) => {
      const rectangle = document.createElementNS(SVG, "rect");
      const grown = this.isMap && Math.max(width, height) < 6 ? (6 - width) / 2 : 0; // one cell would not be seen
      const values = { x: x - grown, y: y - grown, width: width + 2 * grown, height: height + 2 * grown, class: kind };
      for (const [name, value] of Object.entries(values)) rectangle.setAttribute(name, String(value));
      return rectangle;
    });
  }
}

/** The start and the length of each run of consecutive numbers. @param {number[]} numbers */
function runs(numbers) {
  /** @type {number[][]} */
  const found = [];
  for (const number of [...numbers].sort((a, b) => a - b)) {
    const last = found[found.length - 1];
    if (last && last[0] + last[1] === number) last[1] += 1;
    else found.push([number, 1]);
  }
  return found;
}

/** A picture in which points stand for members. */
export class Points {
  /** @param {HTMLElement} element @param {(member: number) => void} onChoose */
  constructor(element, onChoose) {
    this.element = element;
    /** A member, and its place as shares of the width and height. @type {number[][]} */
    this.points = JSON.parse(element.dataset.points ?? "[]");
    element.addEventListener("click", ({ clientX, clientY }) => {
      const { left, top, width, height } = element.getBoundingClientRect();
      const gaps = this.points.map(([, x, y]) => Math.hypot(left + x * width - clientX, top + y * height - clientY));
      if (Math.min(...gaps) < REACH) onChoose(this.points[gaps.indexOf(Math.min(...gaps))][0]);
    });
  }

  /** @param {number | null} member */
  mark(member) {
    for (const ring of this.element.querySelectorAll(".ring")) ring.remove();
    for (const [, x, y] of this.points.filter(([own]) => own === member)) {
      const ring = Object.assign(document.createElement("span"), { className: "ring" });
      Object.assign(ring.style, { left: `${100 * x}%`, top: `${100 * y}%` });
      this.element.append(ring);
    }
  }
}
