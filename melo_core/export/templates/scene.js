// Two structures as the page holds them: positions, words for residues, and what each kind of click highlights.

/** @import { Atom, Coloring, Colors, Highlight, Members, Packed, Point, SceneData, SideData, Target } from "./types" */

const MOST_STICKS = 4; // residues; more are a place in the fold, and are left as a cartoon
const FAR = 4; // Å between a residue's two positions, from which a close-up would show them in empty space
const LONGEST_STEP = 4.5; // Å between the Cα atoms of an unbroken chain
const MISSING = -32768;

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

/** @param {Packed | Point[]} positions @returns {Point[]} */
export function unpack(positions) {
  if (Array.isArray(positions)) return positions;
  const { step, data } = positions;
  const numbers = new DataView(Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0)).buffer);
  const whole = (/** @type {number} */ index) => numbers.getInt16(2 * index, true);
  const at = (/** @type {number} */ index) => (whole(index) === MISSING ? Number.NaN : step * whole(index));
  return Array.from({ length: numbers.byteLength / 6 }, (_, k) => ({
    x: at(3 * k),
    y: at(3 * k + 1),
    z: at(3 * k + 2),
  }));
}

/** @param {{ xyz: Packed, elements: string, bonds: number[], pairs?: number[] }} data @returns {Atom[]} */
function bondedAtoms({ xyz, elements, bonds, pairs }) {
  const names = elements.split(" ");
  /** @type {Atom[]} */
  const atoms = unpack(xyz).map((point, k) => ({ ...point, element: names[k], pair: pairs?.[k] ?? -1, bonded: [] }));
  for (let k = 0, first = 0; k < bonds.length; k += 2) {
    first += bonds[k];
    atoms[first].bonded.push(atoms[first + bonds[k + 1]]);
    atoms[first + bonds[k + 1]].bonded.push(atoms[first]);
  }
  return atoms;
}

export class Side {
  /** @param {SideData} data @param {Point[]} ca */
  constructor(data, ca = unpack(data.ca)) {
    this.data = data;
    this.ca = ca;
    this.ligands = data.atoms?.ligands ?? [];
    /** The Cα of each pair. @type {Point[]} */
    this.paired = [];
    for (const [residue, pair] of data.pairs.entries()) {
      if (pair >= 0) this.paired[pair] = this.ca[residue];
    }
    /** @type {Map<number, Atom>} */
    this.atoms = new Map();
    if (data.atoms) {
      for (const [k, atom] of bondedAtoms(data.atoms).entries()) this.atoms.set(data.atoms.rows[k], atom);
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

  /** @param {Coloring} coloring @param {number} pair */
  colorOf(coloring, pair) {
    return coloring.colors[pair] ?? this.colors.unpaired;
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
  ofTarget({ pairs, segment, text, sticks, dashes, names, alone }) {
    if (alone) return { text, places: [{ name: "", pairs: [], color: this.colors.first }], alone };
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
      joins: pairs.filter((pair) => distance(this.sides[0].paired[pair], this.sides[1].paired[pair]) > FAR),
    };
  }

  /** @param {number} index */
  #segmentPlace(index) {
    const { name, color } = this.data.segments[index];
    return { name, color, pairs: this.data.segmentOf.flatMap((owner, pair) => (owner === index ? [pair] : [])) };
  }
}

/** One member of a series on its reference. */
export class MemberScene extends Scene {
  /** @param {SceneData} data @param {Colors} colors @param {Members} members @param {number} member @param {{ allCa: Point[], compounds: Map<number, Atom> }} [shared] with another member */
  constructor(data, colors, members, member, shared) {
    super(data, colors);
    const { allCa, compounds } = shared ?? {
      allCa: unpack(members.ca),
      compounds: new Map(bondedAtoms(members.ligands).entries()),
    };
    this.members = members;
    this.member = member;
    this.allCa = allCa;
    this.compounds = compounds;
    const reference = data.sides[1];
    const all = this.allCa.slice(member * reference.pairs.length, (member + 1) * reference.pairs.length);
    const pairs = reference.pairs.filter((pair) => !Number.isNaN(all[pair].x));
    let fragment = 0;
    const own = {
      ...reference,
      name: members.names[member],
      pairs,
      fragments: pairs.map((pair, k) =>
        k && distance(all[pair], all[pairs[k - 1]]) < LONGEST_STEP ? fragment : ++fragment,
      ),
      secondary: pairs.map((pair) => reference.secondary[pair]).join(""),
    };
    this.sides[0] = new Side(
      own,
      pairs.map((pair) => all[pair]),
    );
    this.sides[0].atoms = this.compounds;
    this.sides[0].ligands = this.#rows((molecule) => molecule.member === member);
    for (const { start, size, color } of shared ? [] : members.ligands.molecules) {
      for (const atom of this.sides[0].atomsAt(span(start, start + size - 1))) atom.color = color;
    }
  }

  /** @param {number} member */
  withMember(member) {
    return new MemberScene(this.data, this.colors, this.members, member, this);
  }

  /** @override @param {Coloring} coloring @param {number} pair */
  colorOf(coloring, pair) {
    if (coloring !== this.data.colorings[0]) return super.colorOf(coloring, pair);
    const share = distance(this.sides[0].paired[pair], this.sides[1].paired[pair]) / this.members.maximum;
    return coloring.colors[Math.round(Math.min(share, 1) * (coloring.colors.length - 1))];
  }

  /** All compounds at a site, or only this member's. @param {number} site @param {boolean} isOwn @returns {Highlight} */
  ofSite(site, isOwn) {
    const { text, pairs } = this.members.sites[site];
    const rows = this.#rows((molecule) => molecule.site === site && (!isOwn || molecule.member === this.member));
    const places = [{ name: "", pairs, color: this.colors.second }];
    return { text: isOwn ? this.members.texts[this.member] : text, places, sticks: [rows, []] };
  }

  /** @param {(molecule: Members["ligands"]["molecules"][0]) => boolean} isWanted */
  #rows(isWanted) {
    return this.members.ligands.molecules.filter(isWanted).flatMap(({ start, size }) => span(start, start + size - 1));
  }
}
