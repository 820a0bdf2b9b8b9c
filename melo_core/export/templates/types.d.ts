// The data that scene.py and page.py put into the page. Lengths are in Å, and colours are 0xRRGGBB.

export type Point = { x: number; y: number; z: number };

/** Positions as base64 of little-endian 16-bit multiples of `step`. The lowest number stands for none. */
export type Packed = { step: number; data: string };

/** One structure. A pair is an index among the residue pairs, or -1. */
export interface SideData {
  name: string;
  ca: Packed | Point[];
  pairs: number[];
  /** The number of each residue's unbroken fragment of chain. */
  fragments: number[];
  secondary: string;
  /** Targets, `ligands` and `polymers` name atoms by their `rows`. */
  atoms: {
    rows: number[];
    xyz: Packed;
    elements: string;
    /** For each bond, the steps among the atoms from the last one's first atom to its own, and on to its second. */
    bonds: number[];
    pairs: number[];
    ligands: number[];
    polymers: number[];
  } | null;
}

export interface Key {
  title: string;
  colors: number[];
  labels: string[];
  graded: boolean;
}

export interface Coloring {
  name: string;
  title: string;
  help: string;
  colors: number[];
  key: Key;
}

export interface Segment {
  name: string;
  color: number;
  axis: { point: number[]; direction: number[]; label: string } | null;
}

/** The rows of two atoms, and their distance. */
export type Dash = [number, number, number];

/** What a row of the page shows. `sticks` and `dashes` have one list for each structure. */
export interface Target {
  pairs: number[];
  segment: number | null;
  text: string;
  sticks?: number[][];
  dashes?: Dash[][];
  names?: AtomName[];
  alone?: Alone;
}

/** Residues that only one structure has, by their places in its trace. */
export type Alone = { side: number; residues: number[] };

/** The members of a series, of which one at a time is the first side. Each has a Cα, or none, for every pair. */
export interface Members {
  names: string[];
  texts: string[];
  ca: Packed | Point[];
  first: number;
  /** The displacement at the end of the first colouring, whose colours are a scale. */
  maximum: number;
  ligands: {
    xyz: Packed;
    elements: string;
    bonds: number[];
    molecules: { member: number; site: number; start: number; size: number; color: number }[];
  };
  sites: { text: string; pairs: number[] }[];
}

/** A structure, the row of one of its atoms, and the name of that atom's residue or ligand. */
export type AtomName = [number, number, string];

/** A finding's label at `point`, and its arrow unless `tip` is null. */
export interface Callout {
  text: string;
  color: number;
  point: number[];
  tail: number[];
  tip: number[] | null;
}

export interface SceneData {
  sides: SideData[];
  colorings: Coloring[];
  firstColoring: string;
  /** The Cα of each pair, frame by frame. */
  morph: Packed | null;
  /** The superposed mean positions of two groups, whose distances then count in place of those of the two sides. */
  means: { name: string; ca: Packed }[] | null;
  residues: string[];
  c: (number | null)[];
  segmentOf: number[];
  segments: Segment[];
  targets: Target[];
  callouts: Callout[];
  members?: Members;
}

export type Colors = Record<"ghost" | "muted" | "unpaired" | "mark" | "first" | "second", number> & {
  ligands: number[];
};

export interface Atom extends Point {
  element: string;
  pair: number;
  bonded: Atom[];
  /** Of its carbon, where it is one of many compounds. */
  color?: number;
}

/** One or two places in their colours, with the marked pairs, the axis, or the sticks and dashes that go with them. */
export interface Highlight {
  text: string;
  places: { name: string; pairs: number[]; color: number }[];
  marks?: number[];
  /** Pairs that lie so far apart that their two positions are joined, and seen within the fold. */
  joins?: number[];
  alone?: Alone;
  axis?: Segment;
  names?: AtomName[];
  sticks?: number[][];
  dashes?: Dash[][];
}

/** A box of a plot, as left, top, right and bottom, and the pairs that lie side by side in it. */
export type Strip = [[number, number, number, number], number[]];

/** A row of a scan's index. `file` holds the traces of its family. */
export interface Change {
  rank: number;
  a: string;
  b: string;
  protein: string;
  accession: string;
  headline: string;
  kind: string;
  size: number;
  differs: string;
  differences: string;
  goes_with: string;
  family: number;
  members_a: number;
  members_b: number;
  melo: number;
  vss: number | null;
  sps: number;
  rmsd: number;
  states: number[];
  file: string;
}

/** A state's representative. `columns` holds the steps from each residue's column to the next one's. */
export interface StateData {
  centre: number[];
  ca: Packed;
  columns: number[];
  residues: string;
  secondary: string;
  entry: string;
  title: string;
  /** What opens it, and what then selects it. */
  pymol: string[];
  chimerax: string[];
}

/** By two states, as in "1-2": the three rows of the first's motion onto the second, and those of the view. */
export type FamilyData = { states: StateData[]; motions: Record<string, number[]> };

declare global {
  interface Window {
    meloFamilies: Record<number, FamilyData>;
    $3Dmol?: typeof import("3dmol");
  }
}
