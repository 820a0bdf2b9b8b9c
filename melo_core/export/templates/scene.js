// Two structures as the page holds them: positions, words for residues, and what each kind of click highlights.

/** @import { Atom, Colors, Highlight, Packed, Point, SceneData, SideData, Target } from "./types" */

const MOST_STICKS = 4; // residues; more are a place in the fold, and are left as a cartoon

/** @type {(a: Point, b: Point, times?: number) => Point} */
export const plus = (a, b, times = 1) => ({ x: a.x + times * b.x, y: a.y + times * b.y, z: a.z + times * b.z });
/** @type {(a: Point, b: Point) => Point} */
export const minus = (a, b) => plus(a, b, -1);
/** @type {(a: Point, b: Point) => number} */
export const dot = (a, b) => a.x * b.x + a.y * b.y + a.z * b.z;
/** @type {(a: Point, b: Point) => Point} */
export const cross = (a, b) => ({ x: a.y * b.z - a.z * b.y, y: a.z * b.x - a.x * b.z, z: a.x * b.y - a.y * b.x });
/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
/** @type {(a: Point, b: Point, share: number) => Point} */
export const between = (a, b, share) => plus(a, minus(b, a), share);
export const ORIGIN = { x: 0, y: 0, z: 0 };
/** @type {(a: Point) => Point} */
export const unit = (a) => plus(ORIGIN, a, 1 / (distance(a, ORIGIN) || 1));
/** @type {(points: Point[]) => Point} */
export const mean = (points) => points.reduce((sum, point) => plus(sum, point, 1 / points.length), ORIGIN);
/** @type {(first: number, last: number) => number[]} */
export const span = (first, last) =>
  Array.from({ length: Math.abs(last - first) + 1 }, (_, k) => Math.min(first, last) + k);

/** @param {Packed} packed */
function unpack({ step, data }) {
  const numbers = new DataView(Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0)).buffer);
  const at = (/** @type {number} */ index) => step * numbers.getInt16(2 * index, true);
  return Array.from({ length: numbers.byteLength / 6 }, (_, k) => ({
    x: at(3 * k),
    y: at(3 * k + 1),
    z: at(3 * k + 2),
  }));
}

export class Side {
  /** @param {SideData} data */
  constructor(data) {
    this.data = data;
    this.ca = unpack(data.ca);
    /** The Cα of each pair. @type {Point[]} */
    this.paired = [];
    for (const [residue, pair] of data.pairs.entries()) {
      if (pair >= 0) this.paired[pair] = this.ca[residue];
    }
    /** @type {Map<number, Atom>} */
    this.atoms = new Map();
    if (data.atoms) {
      const { rows, pairs } = data.atoms;
      const elements = data.atoms.elements.split(" ");
      for (const [k, point] of unpack(data.atoms.xyz).entries()) {
        this.atoms.set(rows[k], { ...point, element: elements[k], pair: pairs[k] });
      }
    }
  }

  /** @param {number[]} rows */
  atomsAt(rows) {
    return [...new Set(rows)].flatMap((row) => this.atoms.get(row) ?? []);
  }

  /** @param {number[]} pairs */
  rowsOf(pairs) {
    return [...this.atoms].filter(([, atom]) => pairs.includes(atom.pair)).map(([row]) => row);
  }
}

export class Scene {
  /** @param {SceneData} data @param {Colors} colors */
  constructor(data, colors) {
    this.data = data;
    this.colors = colors;
    this.sides = data.sides.map((side) => new Side(side));
    this.frames = data.morph ? unpack(data.morph) : [];
    this.measured =
      data.means?.map(({ name, ca }) => ({ name, ca: unpack(ca) })) ??
      this.sides.map((side) => ({ name: side.data.name, ca: side.paired }));
  }

  /** The colouring of that name, or else the first. @param {string} name */
  coloring(name) {
    return this.data.colorings.find((each) => each.name === name) ?? this.data.colorings[0];
  }

  /** Where a pair's Cα is at `time`, from 0 to 1. @param {number} pair @param {number} time */
  morphed(pair, time) {
    const count = this.data.residues.length;
    const steps = this.frames.length / count - 1;
    const frame = Math.min(Math.floor(time * steps), steps - 1);
    return between(this.frames[frame * count + pair], this.frames[(frame + 1) * count + pair], time * steps - frame);
  }

  /** The secondary structure of the morph: the second structure's from half-way on. @param {number} time */
  secondary(time) {
    const [first, second] = this.data.sides;
    if (time < 0.5) return first.secondary;
    const ofPair = new Map(second.pairs.map((pair, residue) => [pair, second.secondary[residue]]));
    return first.pairs.map((pair) => ofPair.get(pair) ?? "c");
  }

  /** What a residue, or a cell of the heatmap, stands for. @param {number[]} pairs */
  describe(pairs) {
    const { residues, segments, segmentOf, c } = this.data;
    const names = pairs.map((pair) => `${residues[pair]} (${segments[segmentOf[pair]].name})`).join(" and ");
    const [first, second] = pairs;
    if (second === undefined) {
      const moved = distance(this.measured[0].ca[first], this.measured[1].ca[first]).toFixed(1);
      return `${names}: moves ${moved} Å${c[first] === null || this.data.means ? "" : `; cᵢ ${c[first].toFixed(2)}`}`;
    }
    const [a, b] = this.measured.map(({ ca }) => distance(ca[first], ca[second]));
    const [inA, inB] = [a, b].map((apart, side) => `${apart.toFixed(1)} Å in ${this.measured[side].name}`);
    return `${names}: ${inA}, ${inB}; change ${(Math.abs(a - b) / (Math.max(a, b) || 1)).toFixed(2)}`;
  }

  /** @param {Target} target @returns {Highlight} */
  ofTarget({ pairs, segment, text, sticks, dashes, names }) {
    // Blue carbon would pass for nitrogen.
    if (sticks) return { text, places: [{ name: "", pairs, color: this.colors.second }], sticks, dashes, names };
    if (segment === null) return { ...this.ofResidues(pairs), text };
    return { text, places: [this.#segmentPlace(segment)], axis: this.data.segments[segment] };
  }

  /** The segments of a cell's two residues, which are marked. @param {number[]} cell @returns {Highlight} */
  ofCell(cell) {
    const places = [...new Set(cell.map((pair) => this.data.segmentOf[pair]))].map((each) => this.#segmentPlace(each));
    if (places[0].color === places[1]?.color) places[1].color = this.colors.second; // colours repeat among many
    return { text: this.describe(cell), places, marks: cell };
  }

  /** One stretch, or two. A few residues are shown as sticks. @param {...number[]} stretches @returns {Highlight} */
  ofResidues(...stretches) {
    const pairs = [...new Set(stretches.flat())];
    const names = stretches.map((each) =>
      [...new Set([each[0], each[each.length - 1]])].map((pair) => this.data.residues[pair]).join(" to "),
    );
    const text = pairs.length === 1 ? this.describe(pairs) : names.join(", and ");
    if (pairs.length > MOST_STICKS) {
      const colors = [this.colors.first, this.colors.second];
      return {
        text,
        places: stretches.map((each, k) => ({ name: stretches[1] ? names[k] : "", pairs: each, color: colors[k] })),
      };
    }
    // One residue shows all its changed contacts, and several only those among them.
    const belongs = (/** @type {number[]} */ own) =>
      pairs.length === 1 ? own.includes(pairs[0]) : own.every((pair) => pairs.includes(pair));
    const contacts = this.data.targets.filter(
      (each) => each.pairs.length <= 2 && each.dashes?.flat().length && belongs(each.pairs),
    );
    return {
      text,
      places: [{ name: "", pairs, color: this.colors.second }],
      sticks: this.sides.map((side, k) => [
        ...side.rowsOf(pairs),
        ...contacts.flatMap((each) => each.sticks?.[k] ?? []),
      ]),
      names: pairs.flatMap((pair) =>
        this.sides[0]
          .rowsOf([pair])
          .slice(-1)
          .map((row) => /** @type {import("./types").AtomName} */ ([0, row, this.data.residues[pair]])),
      ),
      dashes: this.sides.map((_, k) => contacts.flatMap((each) => each.dashes?.[k] ?? [])),
    };
  }

  /** @param {number} index */
  #segmentPlace(index) {
    const { name, color } = this.data.segments[index];
    return { name, color, pairs: this.data.segmentOf.flatMap((owner, pair) => (owner === index ? [pair] : [])) };
  }
}
