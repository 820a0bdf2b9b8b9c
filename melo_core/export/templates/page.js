// Ties the page together: one value says what is shown, and every click and control makes a new one.

import { Plot } from "./plots.js";
import { Scene } from "./scene.js";
import { View } from "./view.js";

/** @import { Colors, Highlight, Key, SceneData } from "./types" */
/** @import { Shown } from "./view.js" */

const MORPH_MS = 2200; // from one structure to the other

/** @template {Element} T @param {string} id @param {new () => T} kind */
function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`The page lacks #${id}.`);
  return element;
}

/** @param {string} tag @param {string} className @param {...(Node | string)} content */
function made(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content);
  return element;
}

/** @param {number} color */
const css = (color) => `#${color.toString(16).padStart(6, "0")}`;

/** @param {number[]} colors @param {string} className */
function painted(colors, className) {
  const element = made("span", className);
  element.style.background = colors.length > 1 ? `linear-gradient(to right, ${colors.map(css)})` : css(colors[0]);
  return element;
}

/** @param {Key} key */
function keyContent({ title, colors, labels, graded }) {
  if (!graded) return labels.map((label, k) => made("span", "entry", painted([colors[k]], "swatch"), label));
  const scale = [made("span", "", labels[0]), painted(colors, "ramp"), made("span", "", labels[labels.length - 1])];
  return [made("span", "title", title), made("span", "entry", ...scale)];
}

/** @param {Element} element */
const sceneNumber = (element) => Number(element.closest("[data-scene]")?.getAttribute("data-scene"));

class Page {
  /** @param {SceneData[]} data @param {Colors} colors */
  constructor(data, colors) {
    this.data = data;
    this.colors = colors;
    /** Each is unpacked when it is first needed. @type {Scene[]} */
    this.scenes = [];
    /** @type {Shown} */
    this.shown = {
      scene: this.scene(0),
      coloring: this.scene(0).coloring(data[0].firstColoring),
      highlight: null,
      ghost: true,
      time: 0,
    };
    /** @type {View | null} */
    this.view = null;
    /** The row that was clicked. @type {Element | null} */
    this.row = null;
    /** The request for the next frame, while the morph plays. */
    this.animation = 0;
    const tip = byId("tip", HTMLElement);
    const svgs = [...document.querySelectorAll("svg")].filter((svg) => svg.dataset.kind);
    this.plots = svgs.map((svg) => {
      const number = sceneNumber(svg);
      return new Plot(
        svg,
        () => this.scene(number),
        tip,
        (highlight) => this.choose(number, highlight),
      );
    });
    this.#listen();
    this.#showScene(0);
    this.update({});
  }

  /** @param {number} number */
  scene(number) {
    this.scenes[number] ??= new Scene(this.data[number], this.colors);
    return this.scenes[number];
  }

  /** Start the 3D view, or say why there is none. */
  start() {
    const why = byId("why", HTMLElement);
    const probe = document.createElement("canvas");
    const hasWebgl = Boolean(probe.getContext("webgl2") ?? probe.getContext("webgl"));
    why.textContent = (hasWebgl ? why.dataset.library : why.dataset.webgl) ?? "";
    if (!(hasWebgl && window.$3Dmol)) return;
    const residues = Math.max(...this.data.map((scene) => scene.sides[0].pairs.length));
    const pick = (/** @type {number} */ pair) =>
      this.choose(this.scenes.indexOf(this.shown.scene), this.shown.scene.ofResidues([pair]));
    try {
      document.body.classList.add("has-3d"); // gives the view its size
      const view = new View(window.$3Dmol, byId("viewer", HTMLElement), byId("labels", HTMLElement), residues, pick);
      view.show(this.shown);
      this.view = view;
    } finally {
      document.body.classList.toggle("has-3d", Boolean(this.view));
    }
  }

  /** @param {number} number of the scene @param {Highlight | null} highlight @param {Element | null} row */
  choose(number, highlight, row = null) {
    const scene = this.scene(number);
    this.row?.querySelector("button")?.setAttribute("aria-pressed", "false");
    row?.querySelector("button")?.setAttribute("aria-pressed", "true");
    this.row = row;
    const isOther = scene !== this.shown.scene;
    // A stretch of the backbone can be followed through the morph; atoms and distances belong to the structures.
    const stops = isOther || Boolean(highlight?.sticks ?? highlight?.marks);
    if (stops) this.#play(false);
    const coloring = scene.coloring(this.shown.coloring.name);
    if (isOther) this.#showScene(number);
    for (const plot of this.plots) plot.mark(sceneNumber(plot.svg) === number ? highlight : null);
    this.update({ scene, coloring, highlight, time: stops ? 0 : this.shown.time });
    document.body.classList.toggle("has-choice", Boolean(highlight ?? row));
    row?.scrollIntoView({ block: "nearest" }); // on a phone, the view has just come to lie over the top of the page
  }

  /** @param {Partial<Shown>} change */
  update(change) {
    this.shown = { ...this.shown, ...change };
    const { scene, coloring, highlight, ghost, time } = this.shown;
    byId("time", HTMLInputElement).valueAsNumber = 100 * time;
    const hint = byId("hint", HTMLElement);
    hint.textContent = time ? (hint.dataset.morph ?? "") : highlight ? "" : `${coloring.help}.`;
    if (Object.keys(change).join() !== "time") {
      const named = highlight?.places.filter((place) => place.name) ?? [];
      const ofPlaces = {
        title: "",
        colors: named.map((each) => each.color),
        labels: named.map((each) => each.name),
        graded: false,
      };
      const key = highlight ? ofPlaces : coloring.key;
      const own = highlight ? highlight.places.map((place) => place.color) : coloring.key.colors;
      const names = scene.sides.map((side, k) =>
        made("span", "entry", painted(k ? [this.colors.ghost] : own, "swatch"), made("span", "name", side.data.name)),
      );
      byId("names", HTMLElement).replaceChildren(...names.slice(0, ghost ? 2 : 1));
      const unpaired = { title: "", colors: [this.colors.unpaired], labels: ["no partner"], graded: false };
      const keys = !highlight && scene.sides[0].data.pairs.includes(-1) ? [key, unpaired] : [key];
      byId("key", HTMLElement).replaceChildren(...keys.flatMap(keyContent));
      byId("coloring", HTMLSelectElement).value = coloring.name;
      byId("caption", HTMLElement).textContent = highlight?.text ?? "";
      byId("chosen", HTMLElement).hidden = !highlight;
    }
    this.view?.show(this.shown);
  }

  /** @param {number} number */
  #showScene(number) {
    const { colorings, morph } = this.data[number];
    byId("coloring", HTMLSelectElement).replaceChildren(...colorings.map((each) => new Option(each.title, each.name)));
    byId("morph", HTMLElement).hidden = !morph;
    for (const image of document.querySelectorAll("[data-drawing]")) {
      image.toggleAttribute("hidden", image.getAttribute("data-drawing") !== String(number));
    }
  }

  /** To and fro, slowing at the two structures. @param {boolean} isOn */
  #play(isOn) {
    cancelAnimationFrame(this.animation);
    this.animation = 0;
    byId("play", HTMLElement).setAttribute("aria-pressed", String(isOn));
    if (!isOn) return;
    const began = performance.now() - (MORPH_MS * Math.acos(1 - 2 * this.shown.time)) / Math.PI;
    const next = () => {
      this.animation = requestAnimationFrame(next);
      // Never quite 0, which is the first structure with all that the morph leaves out.
      this.update({ time: Math.max((1 - Math.cos((Math.PI * (performance.now() - began)) / MORPH_MS)) / 2, 1e-6) });
    };
    next();
  }

  #listen() {
    const clear = () => this.choose(this.scenes.indexOf(this.shown.scene), null);
    for (const row of document.querySelectorAll("[data-target], [data-shows]")) {
      row.addEventListener("click", () => {
        if (String(getSelection()) && row.contains(getSelection()?.anchorNode ?? null)) return; // text is being copied
        const number = sceneNumber(row);
        const target = this.data[number].targets[Number(row.getAttribute("data-target") ?? -1)];
        if (target && row === this.row) clear();
        else this.choose(number, target ? this.scene(number).ofTarget(target) : null, row);
      });
    }
    for (const details of document.querySelectorAll("details")) {
      details
        .querySelector(".pair > summary")
        ?.addEventListener("click", () => details.open || this.choose(sceneNumber(details), null));
    }
    byId("clear", HTMLElement).addEventListener("click", clear);
    document.addEventListener("keydown", (event) => event.key === "Escape" && clear());
    byId("reset", HTMLElement).addEventListener("click", () => this.view?.frame());
    byId("play", HTMLElement).addEventListener("click", () => this.#play(!this.animation));
    const [time, ghost, coloring] = [
      byId("time", HTMLInputElement),
      byId("ghost", HTMLInputElement),
      byId("coloring", HTMLSelectElement),
    ];
    time.addEventListener("input", () => {
      this.#play(false);
      this.update({ time: time.valueAsNumber / 100 });
    });
    ghost.checked = true; // a reloaded page keeps the state of its controls
    ghost.addEventListener("change", () => this.update({ ghost: ghost.checked }));
    coloring.addEventListener("change", () => {
      this.update({ coloring: this.shown.scene.data.colorings[coloring.selectedIndex] });
      if (this.shown.highlight) clear();
    });
  }
}

/** What needs no structure: long lists, copying the methods, and printing. */
function enliven() {
  document.body.classList.add("has-script");
  for (const button of document.querySelectorAll("button.more")) {
    button.addEventListener("click", () => {
      const [other, own] = [button.getAttribute("data-other"), button.textContent];
      button.textContent = other;
      button.setAttribute("data-other", own ?? "");
      button.setAttribute("aria-expanded", String(button.parentElement?.classList.toggle("unfolded")));
      if (button.getAttribute("aria-expanded") === "false") button.scrollIntoView({ block: "nearest" });
    });
  }
  const copy = byId("copy", HTMLElement);
  copy.addEventListener("click", async () => {
    const methods = byId("methods", HTMLElement);
    getSelection()?.selectAllChildren(methods);
    try {
      await navigator.clipboard.writeText([...methods.children].map((each) => each.textContent).join("\n"));
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "Selected";
    }
  });
  window.addEventListener("beforeprint", () => {
    for (const details of document.querySelectorAll("details.printed-open")) details.setAttribute("open", "");
  });
}

enliven();
const { scenes, colors } = JSON.parse(byId("data", HTMLScriptElement).text);
if (scenes.length) {
  const why = byId("why", HTMLElement);
  why.textContent = why.dataset.loading ?? "";
  const page = new Page(scenes, colors);
  window.addEventListener("load", () => page.start()); // by then 3Dmol.js has either run or failed
}
