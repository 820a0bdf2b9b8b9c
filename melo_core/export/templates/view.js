// The 3D view: the first structure in colour and the second as a ghost, with a highlight or the morph.

import { between, cross, distance, dot, mean, minus, ORIGIN, plus, unit } from "./scene.js";

/** @import { AtomSpec, GLViewer } from "3dmol" */
/** @import { Scene, Side } from "./scene.js" */
/** @import { Atom, Coloring, Highlight, Point } from "./types" */

/** @typedef {{ scene: Scene, coloring: Coloring, highlight: Highlight | null, ghost: boolean, time: number }} Shown */

const CAMERA_Z = 150; // where 3Dmol.js has its camera
const HALF_WIDTH_PER_DISTANCE = Math.tan(Math.PI / 9); // of its orthographic view
const KEY_ROOM = 84; // pixels kept free of the molecule, for the names above and the key below
const GHOST_OPACITY = 0.7;
const FAINT_OPACITY = 0.62; // of cartoons behind sticks
const LIGAND_RADIUS = 0.3; // Å; thicker than side chains, so that it stands out in its pocket
const LARGE = 1000; // residues, from which cartoons are coarser so that the morph stays fluent
const ARROW_COLOR = 0x282828;
const ARROW_TURN = 10; // degrees
const ELEMENT_COLORS = new Map(Object.entries({ N: 0x3050f8, O: 0xf02020, S: 0xe6c814, P: 0xff8000 }));

export class View {
  /**
   * @param {typeof import("3dmol")} library
   * @param {HTMLElement} element
   * @param {HTMLElement} overlay holds the labels, which as HTML stay sharp
   * @param {number} residues the most that will be shown
   * @param {(pair: number) => void} onPick
   */
  constructor(library, element, overlay, residues, onPick) {
    this.library = library;
    this.element = element;
    this.overlay = overlay;
    this.onPick = onPick;
    /** @type {GLViewer} */
    this.viewer = library.createViewer(element, { orthographic: true, cartoonQuality: residues > LARGE ? 3 : 8 });
    /** @type {{ element: HTMLElement, point: Point }[]} */
    this.labels = [];
    /** @type {Shown | null} */
    this.shown = null;
    /** The model that a frame of the morph replaces. @type {import("3dmol").GLModel | null} */
    this.colored = null;
    this.viewer.setViewChangeCallback(() => this.#placeLabels());
    element.addEventListener("keydown", (event) => this.#press(event));
    // The wheel scrolls the page until the view has been clicked.
    const passOn = (/** @type {WheelEvent} */ event) => {
      if (document.activeElement !== element && !event.ctrlKey) event.stopPropagation();
    };
    element.addEventListener("wheel", passOn, { capture: true, passive: true });
    element.addEventListener("pointerdown", () => element.focus({ preventScroll: true }));
  }

  /** Draw `shown`. The camera moves only for another scene, and to and from sticks. @param {Shown} shown */
  show(shown) {
    const { viewer, shown: before } = this;
    const { scene, highlight, time } = shown;
    this.shown = shown;
    const isNextFrame =
      before?.time && time && before.scene === scene && before.highlight === highlight && before.ghost === shown.ghost;
    if (isNextFrame && this.colored) {
      viewer.removeModel(this.colored);
    } else {
      viewer.removeAllModels();
      viewer.removeAllShapes();
      this.labels = [];
      this.overlay.replaceChildren();
      if (shown.ghost || highlight?.alone?.side) this.#addGhost(shown);
      if (!time) this.#addAtoms(shown, 0);
      this.#addLigands(shown);
      if (!time) this.#addJoins(scene, highlight);
      if (highlight?.axis) this.#addAxis(scene, highlight.axis);
      if (!time) this.#addNames(scene, highlight);
      if (!time && !highlight) this.#addCallouts(shown);
    }
    this.colored = this.#addColored(shown);
    const isOtherPlace = isCloseUp(shown) ? before?.highlight !== highlight || !isCloseUp(before) : isCloseUp(before);
    if (before?.scene.data !== scene.data || isOtherPlace) this.frame();
    viewer.render();
  }

  /** Look at the sticks from outside the protein, or else at everything along the main hinge. */
  frame() {
    if (!this.shown) return;
    const { scene, highlight } = this.shown;
    const whole = scene.sides.flatMap((side) => side.ca);
    const sticks = scene.sides.flatMap((side, k) => side.atomsAt(highlight?.sticks?.[k] ?? []));
    if (!(sticks.length && isCloseUp(this.shown))) {
      const labels = scene.data.callouts.map(({ point: [x, y, z] }) => ({ x, y, z }));
      this.#look([...whole, ...labels], { x: 0, y: 0, z: 1 }, 2.5, 2);
      return;
    }
    let towards = unit(minus(mean(sticks), mean(whole)));
    // The longest dash lies across the line of sight, so that it shows at its length.
    const dashes = scene.sides.flatMap((side, k) =>
      (highlight?.dashes?.[k] ?? []).map((dash) => side.atomsAt(dash.slice(0, 2))),
    );
    const steps = dashes.filter((ends) => ends.length === 2).map(([start, end]) => minus(end, start));
    const [longest] = steps.sort((a, b) => dot(b, b) - dot(a, a));
    if (longest) towards = unit(plus(towards, unit(longest), -dot(towards, unit(longest))));
    this.#look(sticks, distance(towards, ORIGIN) > 0.5 ? towards : { x: 0, y: 0, z: 1 }, 2.5, 1);
  }

  /** @param {Point[]} points @param {Point} towards the viewer @param {number} margin in Å @param {number} depth of the slab, in radii */
  #look(points, towards, margin, depth) {
    // The shortest turn that brings `towards` to the z axis, as a quaternion; half a turn about y from behind.
    const turn = towards.z < -0.9999 ? [0, 1, 0, 0] : [towards.y, -towards.x, 0, 1 + towards.z];
    const [x, y, z, w] = turn.map((part) => part / Math.hypot(...turn));
    const right = { x: 1 - 2 * y * y, y: 2 * x * y, z: 2 * y * w };
    const axes = [right, cross(towards, right), towards];
    const spans = axes.map((axis) => {
      const along = points.map((point) => dot(point, axis)).sort((a, b) => a - b);
      return {
        middle: (along[0] + along[along.length - 1]) / 2,
        half: (along[along.length - 1] - along[0]) / 2 + margin,
      };
    });
    const centre = axes.reduce((sum, axis, k) => plus(sum, axis, spans[k].middle), ORIGIN);
    const { clientWidth: width, clientHeight: height } = this.element;
    const halfWidth = Math.max(
      1.08 * spans[0].half,
      (spans[1].half * width) / Math.max(height - KEY_ROOM, 0.8 * height, 1),
      8,
    );
    const radius = Math.hypot(...spans.map((each) => each.half));
    this.viewer.setSlab(-(depth > 1 ? 1.2 * radius : spans[2].half + 1), depth * radius + 6);
    this.viewer.setView([-centre.x, -centre.y, -centre.z, CAMERA_Z - halfWidth / HALF_WIDTH_PER_DISTANCE, x, y, z, w]);
  }

  /** @param {Shown} shown */
  #addColored(shown) {
    const { scene, coloring, highlight, time } = shown;
    const { colors, sides } = scene;
    const placed = new Map(
      [...(highlight?.places ?? [])].reverse().flatMap((place) => place.pairs.map((pair) => [pair, place.color])),
    );
    const colorOf = (/** @type {number} */ pair) =>
      highlight?.places.length ? (placed.get(pair) ?? colors.muted) : scene.colorOf(coloring, pair);
    // Residues without a partner have nowhere to go, and are left out of the morph.
    const ca = sides[0].data.pairs.map((pair, k) =>
      !time ? sides[0].ca[k] : pair < 0 ? null : scene.morphed(pair, time),
    );
    const isFaint = isCloseUp(shown);
    const atoms = cartoonAtoms(sides[0], ca, scene.secondary(time), (pair, residue) => ({
      color: isFaint ? colors.ghost : isAlone(highlight, 0, residue) ? colors.first : colorOf(pair),
      ...(isFaint ? { opacity: FAINT_OPACITY, thickness: 0.2 } : {}),
    }));
    if (!time && scene.data.residues.length) {
      for (const atom of atoms.filter((each) => each.atom === "CA" && each.properties?.pair >= 0)) {
        Object.assign(atom, { clickable: true, callback: () => this.onPick(atom.properties?.pair) });
      }
    }
    return this.#addModel(atoms);
  }

  /** @param {Shown} shown */
  #addGhost(shown) {
    const { scene, highlight, time } = shown;
    const side = scene.sides[1];
    const isFaint = isCloseUp(shown);
    const style = { color: scene.colors.ghost, opacity: isFaint ? 0.7 * FAINT_OPACITY : GHOST_OPACITY, thickness: 0.2 };
    // Where the highlighted part goes to is solid.
    const lit = new Set(isFaint || time ? [] : highlight?.places.flatMap((place) => place.pairs));
    this.#addModel(
      cartoonAtoms(side, side.ca, side.data.secondary, (pair, residue) => {
        if (isAlone(highlight, 1, residue)) return { color: scene.colors.first };
        return lit.has(pair) ? { ...style, opacity: 1 } : style;
      }),
    );
    this.#addAtoms(shown, 1);
  }

  /** Those of both structures, also without the ghost, and around a close-up. @param {Shown} shown */
  #addLigands({ scene, highlight, time }) {
    for (const [k, side] of scene.sides.entries()) {
      const lit = time ? [] : (highlight?.sticks?.[k] ?? []);
      const rows = [...side.ligands, ...lit.filter((row) => side.atoms.get(row)?.color)];
      if (k || !time) this.#addSticks(side.atomsAt(rows), scene.colors.ligands[k], LIGAND_RADIUS);
    }
  }

  /** From where a residue is to where it goes. @param {Scene} scene @param {Highlight | null} highlight */
  #addJoins(scene, highlight) {
    for (const pair of highlight?.joins ?? []) {
      const [start, end] = scene.sides.map((side) => side.paired[pair]);
      const [radius, apart] = [markRadius(scene), distance(start, end)];
      this.viewer.addArrow({
        start,
        end,
        color: ARROW_COLOR,
        radius,
        radiusRatio: 3,
        mid: Math.max(1 - (9 * radius) / apart, 0.5),
      });
      if (pair === highlight?.joins?.[0]) this.#addLabel(`${apart.toFixed(1)} Å`, between(start, end, 0.5), "angle");
    }
  }

  /** One structure's highlighted sticks, with dashes and marks. @param {Shown} shown @param {number} k */
  #addAtoms({ scene, highlight, time }, k) {
    const { colors } = scene;
    const side = scene.sides[k];
    const lit = time ? null : highlight;
    const isGhost = k === 1;
    const ligands = new Set(side.atomsAt(side.ligands));
    const sticks = side.atomsAt(lit?.sticks?.[k] ?? []).filter((atom) => !(atom.color || ligands.has(atom)));
    const radius = lit?.joins?.length ? LIGAND_RADIUS : isGhost ? 0.12 : 0.17;
    this.#addSticks(sticks, isGhost ? colors.ghost : (lit?.places[0]?.color ?? colors.unpaired), radius);
    const polymers = lit?.sticks ? [] : side.atomsAt(side.data.atoms?.polymers ?? []);
    const plain = { stick: { color: isGhost ? colors.ghost : colors.unpaired, radius: 0.14, opacity: GHOST_OPACITY } };
    this.#addModel(bondedSpecs(polymers).map((atom) => ({ ...atom, style: plain })));
    const color = isGhost ? colors.ghost : colors.mark;
    const dashes = new Map((lit?.dashes?.[k] ?? []).map((dash) => [String(dash), dash]));
    for (const [first, second, apart] of dashes.values()) {
      const [start, end] = side.atomsAt([first, second]);
      if (!end) continue;
      this.viewer.addCylinder({ start, end, color, radius: 0.06, dashed: true, dashLength: 0.22, gapLength: 0.2 });
      this.#addLabel(`${apart.toFixed(1)} Å`, between(start, end, 0.5), isGhost ? "second" : "first");
    }
    const marks = [...new Set(lit?.marks)].map((pair) => side.paired[pair]);
    const size = markRadius(scene);
    for (const center of marks) this.viewer.addSphere({ center, color, radius: 3 * size });
    if (marks.length === 2) {
      this.viewer.addCylinder({ start: marks[0], end: marks[1], color, radius: size / 2 });
      const place = between(marks[0], marks[1], isGhost ? 0.6 : 0.4);
      this.#addLabel(`${distance(marks[0], marks[1]).toFixed(1)} Å`, place, isGhost ? "second" : "first");
    }
  }

  /** @param {Atom[]} atoms @param {number} carbon @param {number} radius */
  #addSticks(atoms, carbon, radius) {
    const styled = bondedSpecs(atoms).map((spec, k) => {
      const { element, color: own } = atoms[k];
      const known = ELEMENT_COLORS.get(element) ?? this.library.elementColors.Jmol[element];
      const color = element === "C" ? (own ?? carbon) : (known ?? carbon);
      const stick = { color, radius: own ? radius / 2 : radius };
      return { ...spec, style: spec.bonds?.length ? { stick } : { sphere: { color, radius: 2.5 * LIGAND_RADIUS } } };
    });
    this.#addModel(styled);
  }

  /** @param {Scene} scene @param {import("./types").Segment} segment */
  #addAxis(scene, { axis, color }) {
    if (!axis) return;
    const [point, direction] = [axis.point, axis.direction].map(([x, y, z]) => ({ x, y, z }));
    const along = scene.sides[1].paired.map((ca) => dot(minus(ca, point), direction)).sort((a, b) => a - b);
    const radius = markRadius(scene);
    const [start, end] = [along[0], along[along.length - 1] + 6 * radius].map((station) =>
      plus(point, direction, station),
    );
    const mid = 1 - (10 * radius) / distance(start, end);
    this.viewer.addArrow({ start, end, color, radius, radiusRatio: 3, mid: Math.max(mid, 0.5) });
    this.#addLabel(axis.label, between(start, end, Math.abs(direction.z) > 0.7 ? 0.5 : 0.8), "angle");
  }

  /** The residues and ligands of a close-up. @param {Scene} scene @param {Highlight | null} highlight */
  #addNames(scene, highlight) {
    for (const [side, row, text] of highlight?.names ?? []) {
      for (const atom of scene.sides[side].atomsAt([row])) this.#addLabel(text, atom, "name");
    }
  }

  /** The findings of the headline. @param {Shown} shown */
  #addCallouts({ scene, coloring }) {
    const radius = markRadius(scene);
    const placed = (/** @type {number[]} */ [x, y, z]) => ({ x, y, z });
    for (const { text, color, point, tail, tip } of scene.data.callouts) {
      const start = placed(tail);
      if (tip) {
        const end = placed(tip);
        const mid = Math.max(1 - (9 * radius) / distance(start, end), 0.5);
        this.viewer.addArrow({ start, end, color: ARROW_COLOR, radius, radiusRatio: 3, mid });
      }
      this.viewer.addCylinder({ start, end: placed(point), color: ARROW_COLOR, radius: radius / 4 });
      const label = this.#addLabel(text, placed(point), "finding");
      if (coloring.name === "segments") label.style.borderColor = `#${color.toString(16).padStart(6, "0")}`;
    }
  }

  /** @param {AtomSpec[]} atoms */
  #addModel(atoms) {
    const model = this.viewer.addModel();
    model.addAtoms(atoms);
    return model;
  }

  /** @param {string} text @param {Point} point @param {string} kind */
  #addLabel(text, point, kind) {
    const element = Object.assign(document.createElement("span"), { textContent: text, className: kind });
    this.overlay.append(element);
    this.labels.push({ element, point });
    return element;
  }

  /** A label moves down until it covers none of those before it. */
  #placeLabels() {
    if (!this.labels.length) return;
    const box = this.overlay.getBoundingClientRect();
    /** @type {DOMRect[]} */
    const taken = [];
    for (const { element, point } of this.labels) {
      const [{ x, y }] = this.viewer.modelToScreen([point]);
      element.style.left = `${x - window.scrollX - box.left}px`;
      const top = y - window.scrollY - box.top;
      element.style.top = `${top}px`;
      const own = element.getBoundingClientRect();
      const start = own.top;
      while (taken.some((other) => overlap(own, other))) own.y += own.height / 2;
      element.style.top = `${top + own.top - start}px`;
      taken.push(own);
    }
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { viewer } = this;
    const turn = (/** @type {number} */ aboutX, /** @type {number} */ aboutY) => {
      const [px, py, pz, zoom, x, y, z, w] = viewer.getView();
      const [a, b] = [aboutX, aboutY].map((sign) => sign * Math.sin((ARROW_TURN * Math.PI) / 360));
      const c = Math.cos((ARROW_TURN * Math.PI) / 360);
      viewer.setView([
        px,
        py,
        pz,
        zoom,
        c * x + a * w + b * z,
        c * y + b * w - a * z,
        c * z + a * y - b * x,
        c * w - a * x - b * y,
      ]);
    };
    /** @type {Record<string, () => unknown>} */
    const actions = {
      ArrowLeft: () => turn(0, -1),
      ArrowRight: () => turn(0, 1),
      ArrowUp: () => turn(-1, 0),
      ArrowDown: () => turn(1, 0),
      "+": () => viewer.zoom(1.2),
      "=": () => viewer.zoom(1.2),
      "-": () => viewer.zoom(1 / 1.2),
      Home: () => this.frame(),
    };
    if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  }
}

/** @param {Shown | null} shown */
function isCloseUp(shown) {
  return Boolean(shown?.highlight?.sticks && !shown.time && !shown.highlight.joins?.length);
}

/** @param {Highlight | null} highlight @param {number} side @param {number} residue */
function isAlone(highlight, side, residue) {
  return highlight?.alone?.side === side && highlight.alone.residues.includes(residue);
}

/** With our bonds, since 3Dmol.js would break the long ones of an old model. @param {Atom[]} atoms @returns {AtomSpec[]} */
function bondedSpecs(atoms) {
  const indexOf = new Map(atoms.map((atom, index) => [atom, index]));
  return atoms.map(({ x, y, z, element, bonded }, index) => {
    const bonds = bonded.flatMap((other) => indexOf.get(other) ?? []);
    return { x, y, z, elem: element, resi: 1, index, bonds, bondOrder: bonds.map(() => 1) };
  });
}

/** @param {DOMRect} a @param {DOMRect} b */
function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/** In Å, and in proportion to the structure, so that a mark is not lost in a large complex. @param {Scene} scene */
function markRadius(scene) {
  return Math.max(0.35, 0.055 * Math.cbrt(scene.sides[0].ca.length));
}

/**
 * A Cα and an O for each residue, from which 3Dmol.js draws a cartoon. The O only says which way the ribbon lies,
 * so it is placed from the trace: Cα models and the frames of the morph then need no other atoms.
 * @param {Side} side
 * @param {(Point | null)[]} ca
 * @param {ArrayLike<string>} secondary
 * @param {(pair: number, residue: number) => import("3dmol").CartoonStyleSpec} styleOf
 * @returns {AtomSpec[]}
 */
function cartoonAtoms({ data }, ca, secondary, styleOf) {
  /** @type {{ point: Point, residue: number }[][]} */
  const fragments = [];
  for (const [residue, point] of ca.entries()) {
    if (!point) continue;
    if (!ca[residue - 1] || data.fragments[residue] !== data.fragments[residue - 1]) fragments.push([]);
    fragments[fragments.length - 1].push({ point, residue });
  }
  return fragments.flatMap((fragment, number) => {
    const normals = fragment.map((_, k) => {
      const middle = Math.min(Math.max(k, 1), fragment.length - 2);
      const [before, here, after] = [-1, 0, 1].map((step) => fragment[middle + step]?.point);
      const normal = before && after ? cross(minus(here, before), minus(after, here)) : ORIGIN;
      return distance(normal, ORIGIN) > 1e-3 ? unit(normal) : { x: 0.6, y: 0, z: 0.8 };
    });
    return fragment.flatMap(({ point, residue }, k) => {
      // The normals of a strand point up and down in turn.
      const aligned = (/** @type {Point | undefined} */ other) =>
        other ? plus(ORIGIN, other, Math.sign(dot(other, normals[k]))) : ORIGIN;
      const across = unit(plus(plus(aligned(normals[k - 1]), aligned(normals[k + 1])), normals[k], 0.7));
      const pair = data.pairs[residue];
      const style = { cartoon: { style: "oval", arrows: true, ...styleOf(pair, residue) } };
      const shared = { chain: String(number), resi: k + 1, resn: "ALA", ss: secondary[residue] ?? "c", style };
      return [
        { ...shared, ...point, atom: "CA", elem: "C", properties: { pair } },
        { ...shared, ...plus(point, across), atom: "O", elem: "O" },
      ];
    });
  });
}
