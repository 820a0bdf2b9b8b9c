// The index of a scan: the list of changes, and the one that is open.

import { byId, keyContent, made, painted, whenLibraryComes } from "./elements.js";
import { distance, MemberScene, mean, minus, unpack } from "./scene.js";
import { View } from "./view.js";

/** @import { Change, Colors, FamilyData, Highlight, Point, SceneData, StateData } from "./types" */

const ROWS_AT_ONCE = 50;
const LARGEST_MAP = 600; // cells along a side
const POINT_REACH = 12; // pixels

/** @type {{ changes: Change[], colors: Colors, ramp: number[], mapRamp: number[] }} */
const { changes, colors, ramp, mapRamp } = JSON.parse(byId("data", HTMLScriptElement).text);
window.meloFamilies = {};

/** @param {Change} change @returns {Promise<FamilyData | undefined>} */
function familyOf({ family, file }) {
  return new Promise((resolve) => {
    const done = () => resolve(window.meloFamilies[family]);
    if (window.meloFamilies[family]) done();
    else
      document.head.append(Object.assign(document.createElement("script"), { src: file, onload: done, onerror: done }));
  });
}

/** @param {number[]} rows of a matrix with `width` columns, of which a fourth is a shift @param {number} width @param {Point} point */
function moved(rows, width, { x, y, z }) {
  const at = (/** @type {number} */ k) =>
    rows[k] * x + rows[k + 1] * y + rows[k + 2] * z + (width > 3 ? rows[k + 3] : 0);
  return { x: at(0), y: at(width), z: at(2 * width) };
}

/** Its residues by their columns. @param {StateData} state */
function residuesOf({ ca, centre: [x, y, z], columns, residues }) {
  const [points, names] = [unpack(ca), residues.split(" ")];
  let column = 0;
  return columns.map((step, k) => {
    column += step;
    return { column, name: names[k], point: { x: points[k].x + x, y: points[k].y + y, z: points[k].z + z } };
  });
}

/** The first state on the second, seen along the hinge. @param {Change} change @param {FamilyData} family */
function sceneOf(change, { states, motions }) {
  const [first, second] = change.states.map((number) => residuesOf(states[number - 1]));
  const motion = motions[change.states.join("-")];
  const centre = mean(second.map((each) => each.point));
  const seen = (/** @type {Point} */ point) => moved(motion.slice(12), 3, minus(point, centre));
  const partners = new Map(first.map(({ column, point }) => [column, seen(moved(motion, 4, point))]));
  const ca = second.map(({ point }) => seen(point));
  const own = second.map(({ column }) => partners.get(column) ?? { x: Number.NaN, y: 0, z: 0 });
  const maximum = Math.max(1, Math.ceil(Math.max(...own.map((point, k) => distance(point, ca[k]) || 0))));
  let fragment = 0;
  const side = {
    name: change.b,
    ca,
    pairs: ca.map((_, k) => k),
    fragments: ca.map((point, k) => (k && distance(point, ca[k - 1]) < 4.5 ? fragment : ++fragment)),
    secondary: states[change.states[1] - 1].secondary,
    atoms: null,
  };
  const key = { title: "Displacement (Å)", colors: ramp, labels: ["0", String(maximum)], graded: true };
  const nothing = {
    residues: [],
    c: [],
    segmentOf: [],
    segments: [],
    targets: [],
    callouts: [],
    morph: null,
    means: null,
  };
  /** @type {SceneData} */
  const data = {
    ...nothing,
    sides: [side, side],
    colorings: [{ name: "", title: "", help: "", colors: ramp, key }],
    firstColoring: "",
  };
  const ligands = { xyz: { step: 1, data: "" }, elements: "", bonds: [], molecules: [] };
  const members = { names: [change.a], texts: [""], ca: own, first: 0, maximum, ligands, sites: [] };
  return { scene: new MemberScene(data, colors, members, 0), names: second.map((each) => each.name) };
}

/** @param {string} text @param {string} address */
const link = (text, address) =>
  Object.assign(document.createElement("a"), { textContent: text, href: address, target: "_blank" });

/** The change on show. */
class Opened {
  constructor() {
    /** @type {View | null} */
    this.view = null;
    /** @type {Change | null} */
    this.change = null;
    /** @type {ReturnType<typeof sceneOf> | null} */
    this.shown = null;
    /** The pair of each row and column of the heatmap. @type {number[]} */
    this.cells = [];
    const map = byId("map", HTMLCanvasElement);
    map.addEventListener("pointermove", (event) => this.#point(event));
    map.addEventListener("click", (event) => this.draw({ text: "", places: [], marks: this.#point(event) }));
  }

  /** @param {Change} change */
  async open(change) {
    this.change = change;
    const family = await familyOf(change);
    if (change !== this.change) return;
    byId("title", HTMLElement).textContent = change.protein;
    byId("caption", HTMLElement).textContent = family ? change.headline : `${change.file} is missing beside this page.`;
    if (!family) return;
    const sizes = [change.members_a, change.members_b];
    const sides = [change.a, change.b].map((name, k) => `${name} (state ${change.states[k]}, ${sizes[k]} in all)`);
    const scores = `MELO-score ${change.melo.toFixed(3)}, RMSD ${change.rmsd.toFixed(2)} Å.`;
    byId("facts", HTMLElement).textContent =
      `From ${sides.join(" to ")}. ${scores} ${change.differences} ${change.goes_with}`;
    const [a, b] = change.states.map((number) => family.states[number - 1]);
    const entries = [...new Set([a.entry, b.entry])].filter(Boolean);
    const links = entries.map((entry) => link(`PDBe ${entry}`, `https://www.ebi.ac.uk/pdbe/entry/pdb/${entry}`));
    const accession = encodeURIComponent(change.accession);
    if (accession) {
      links.push(link(`UniProt ${change.accession}`, `https://www.uniprot.org/uniprotkb/${accession}`));
      links.push(link("InterPro", `https://www.ebi.ac.uk/interpro/protein/UniProt/${accession}/`));
    }
    byId("links", HTMLElement).replaceChildren(...links);
    byId("pymol", HTMLElement).textContent = `${a.pymol[0]}${b.pymol[0]}melo ${a.pymol[1]}, ${b.pymol[1]}`;
    byId("chimerax", HTMLElement).textContent =
      `${a.chimerax[0]}${b.chimerax[0]}melo ${a.chimerax[1]} to ${b.chimerax[1]}`;
    this.shown = sceneOf(change, family);
    const names = [change.a, change.b].map((name, k) =>
      made("span", "entry", painted(k ? [colors.ghost] : ramp, "swatch"), name),
    );
    byId("names", HTMLElement).replaceChildren(...names);
    byId("key", HTMLElement).replaceChildren(...keyContent(this.shown.scene.data.colorings[0].key));
    this.#drawMap();
    this.draw(null);
  }

  /** @param {Highlight | null} highlight */
  draw(highlight) {
    if (!this.shown) return;
    const { scene } = this.shown;
    this.view?.show({ scene, coloring: scene.data.colorings[0], highlight, ghost: true, time: 0 });
  }

  /** @param {number} first @param {number} second @returns {number[]} their distance in each structure, and its change */
  #distances(first, second) {
    const [a, b] = this.shown?.scene.sides.map((side) => distance(side.paired[first], side.paired[second])) ?? [0, 0];
    return [a, b, Math.abs(a - b) / (Math.max(a, b) || 1)];
  }

  #drawMap() {
    const pairs = this.shown?.scene.sides[0].data.pairs ?? [];
    const size = Math.min(pairs.length, LARGEST_MAP);
    this.cells = Array.from({ length: size }, (_, k) => pairs[Math.floor((k * pairs.length) / size)]);
    const values = this.cells.flatMap((row) => this.cells.map((column) => this.#distances(row, column)[2]));
    const maximum = Math.max(
      0.1,
      Math.ceil(10 * Float32Array.from(values).sort()[Math.floor(0.995 * values.length)]) / 10,
    );
    const image = new ImageData(size, size);
    for (const [k, value] of values.entries()) {
      const color = mapRamp[Math.round(Math.min(value / maximum, 1) * (mapRamp.length - 1))];
      image.data.set([color >> 16, (color >> 8) & 255, color & 255, 255], 4 * k);
    }
    Object.assign(byId("map", HTMLCanvasElement), { width: size, height: size })
      .getContext("2d")
      ?.putImageData(image, 0, 0);
    const key = { title: "Change of distance", colors: mapRamp, labels: ["0", String(maximum)], graded: true };
    byId("map-key", HTMLElement).replaceChildren(...keyContent(key));
    byId("cell", HTMLElement).textContent = "Click a cell to see its two residues.";
  }

  /** Say what lies under the mouse, and return its two pairs. @param {MouseEvent} event */
  #point({ clientX, clientY }) {
    const { left, top, width, height } = byId("map", HTMLCanvasElement).getBoundingClientRect();
    const shares = [(clientY - top) / height, (clientX - left) / width];
    const cell = shares.map(
      (share) => this.cells[Math.min(Math.max(Math.floor(share * this.cells.length), 0), this.cells.length - 1)],
    );
    const [a, b] = this.#distances(cell[0], cell[1]);
    const names = cell.map((pair) => this.shown?.names[pair]).join(" and ");
    byId("cell", HTMLElement).textContent = `${names}: ${a.toFixed(1)} to ${b.toFixed(1)} Å`;
    return cell;
  }
}

/** The changes that pass the filters, of which only the first are drawn. */
class List {
  /** @param {Opened} opened */
  constructor(opened) {
    this.opened = opened;
    this.words = new Map(
      changes.map((each) => [
        each,
        `${each.protein} ${each.accession} ${each.a} ${each.b} ${each.headline} ${each.differences}`.toLowerCase(),
      ]),
    );
    /** @type {"rank" | "protein" | "kind" | "size" | "melo"} */
    this.order = "rank";
    this.sign = 1;
    /** @type {Change[]} */
    this.passing = [];
    const filters = byId("filters", HTMLFormElement);
    filters.addEventListener("input", () => this.fill());
    filters.addEventListener("submit", (event) => event.preventDefault());
    byId("more", HTMLElement).addEventListener("click", () => this.#addRows()[0]?.querySelector("button")?.focus());
    for (const button of document.querySelectorAll("[data-sort]"))
      button.addEventListener("click", () => this.#sortBy(button));
    this.fill();
  }

  fill() {
    const wanted = byId("search", HTMLInputElement).value.toLowerCase().split(/\s+/);
    const [kind, differs] = ["kind", "differs"].map((id) => byId(id, HTMLSelectElement).value);
    const size = byId("size", HTMLInputElement).valueAsNumber || 0;
    this.passing = changes
      .filter((each) => each.size >= size && (!kind || each.kind === kind))
      .filter((each) => !differs || each.differs.split("; ").includes(differs))
      .filter((each) => wanted.every((word) => this.words.get(each)?.includes(word)))
      .sort((a, b) => this.sign * (Number(a[this.order] > b[this.order]) - Number(a[this.order] < b[this.order])));
    byId("count", HTMLElement).textContent =
      `${this.passing.length.toLocaleString("en")} of ${changes.length.toLocaleString("en")}`;
    byId("rows", HTMLElement).replaceChildren();
    this.#addRows();
  }

  /** @param {Change} change @param {boolean} scrolls to it, where it does not lie beside the list */
  choose(change, scrolls = true) {
    this.opened.open(change);
    for (const button of byId("rows", HTMLElement).querySelectorAll("button")) {
      button.setAttribute("aria-pressed", String(button.value === String(change.rank)));
    }
    const aside = document.querySelector("aside");
    if (scrolls && aside && getComputedStyle(aside).position !== "sticky") aside.scrollIntoView();
  }

  /** @param {Element} button */
  #sortBy(button) {
    const order = /** @type {List["order"]} */ (button.getAttribute("data-sort"));
    this.sign = order === this.order ? -this.sign : ["size", "melo"].includes(order) ? -1 : 1;
    this.order = order;
    for (const heading of document.querySelectorAll("[aria-sort]")) heading.removeAttribute("aria-sort");
    button.parentElement?.setAttribute("aria-sort", this.sign > 0 ? "ascending" : "descending");
    this.fill();
  }

  #addRows() {
    const body = byId("rows", HTMLElement);
    const rows = this.passing.slice(body.children.length, body.children.length + ROWS_AT_ONCE).map((change) => {
      const button = Object.assign(made("button", "row", change.protein), { type: "button", value: change.rank });
      button.setAttribute("aria-pressed", String(change === this.opened.change));
      const row = made(
        "tr",
        "",
        made("td", "quiet", String(change.rank)),
        made("td", "", button, made("small", "", change.headline)),
        made("td", "", change.kind),
        made("td", "number", `${change.size.toFixed(change.size < 9.95 ? 1 : 0)} Å`),
        made("td", "number", change.melo.toFixed(3)),
      );
      row.toggleAttribute("data-shows");
      row.addEventListener("click", () => this.choose(change));
      return row;
    });
    body.append(...rows);
    byId("more", HTMLElement).hidden = body.children.length >= this.passing.length;
    return rows;
  }
}

document.body.classList.add("has-script");
const opened = new Opened();
const list = new List(opened);
const quadrants = byId("quadrants", HTMLElement);
quadrants.addEventListener("click", ({ clientX, clientY }) => {
  const [left, bottom, right, top] = JSON.parse(quadrants.dataset.frame ?? "[]");
  const box = quadrants.getBoundingClientRect();
  const gapOf = (/** @type {Change} */ { sps, vss }) =>
    Math.hypot(
      box.left + box.width * (left + sps * (right - left)) - clientX,
      box.top + box.height * (bottom + (vss ?? 9) * (top - bottom)) - clientY,
    );
  const [nearest] = changes.filter((each) => gapOf(each) < POINT_REACH).sort((a, b) => gapOf(a) - gapOf(b));
  if (nearest) list.choose(nearest);
});
if (changes.length) {
  list.choose(changes[0], false);
  whenLibraryComes((library) => {
    opened.view = new View(library, byId("viewer", HTMLElement), byId("labels", HTMLElement), 0, () => {});
    opened.draw(null);
  });
}
