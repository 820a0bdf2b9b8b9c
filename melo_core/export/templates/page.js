// Ties the page together: one value says what is shown, and every click and control makes a new one.

import { byId, keyContent, made, painted, whenLibraryComes } from "./elements.js";
import { Plot, Points } from "./plots.js";
import { enliven } from "./reading.js";
import { MemberScene, Scene } from "./scene.js";
import { View } from "./view.js";

/** @import { Colors, Highlight, SceneData } from "./types" */
/** @import { Shown } from "./view.js" */

const MORPH_MS = 2200; // from one structure to the other

/** @param {Element} element */
const sceneNumber = (element) => Number(element.closest("[data-scene]")?.getAttribute("data-scene"));

class Page {
  /** @param {SceneData[]} data @param {number} first @param {Colors} colors */
  constructor(data, first, colors) {
    this.data = data;
    this.colors = colors;
    /** Each is unpacked when it is first needed. @type {Scene[]} */
    this.scenes = [];
    /** @type {Shown} */
    this.shown = {
      scene: this.scene(first),
      coloring: this.scene(first).coloring(data[first].firstColoring),
      highlight: null,
      ghost: true,
      time: 0,
    };
    /** @type {View | null} */
    this.view = null;
    /** The row that was clicked. @type {Element | null} */
    this.row = null;
    /** What had the focus when something was chosen, and gets it back. @type {Element | null} */
    this.origin = null;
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
    const points = document.querySelector("[data-points]");
    this.points =
      points instanceof HTMLElement ? new Points(points, (member) => this.chooseMember(points, member)) : null;
    this.#listen();
    this.#showScene(first);
    this.update({});
  }

  /** @param {number} number */
  scene(number) {
    const [data, { members }] = [this.data[number], this.data[number]];
    this.scenes[number] ??= members
      ? new MemberScene(data, this.colors, members, members.first)
      : new Scene(data, this.colors);
    return this.scenes[number];
  }

  /** @param {typeof import("3dmol")} library */
  start(library) {
    const residues = Math.max(...this.data.map((scene) => scene.sides[0].pairs.length));
    const pick = (/** @type {number} */ pair) =>
      this.choose(this.data.indexOf(this.shown.scene.data), this.shown.scene.ofResidues([pair]));
    const view = new View(library, byId("viewer", HTMLElement), byId("labels", HTMLElement), residues, pick);
    view.show(this.shown);
    this.view = view;
  }

  /** A member, a site, or that member at that site. @param {Element} source @param {number | null} member @param {number | null} site */
  chooseMember(source, member, site = null) {
    const number = this.data.findIndex((each) => each.members);
    const before = this.scene(number);
    if (!(before instanceof MemberScene)) return;
    const scene = member === null ? before : before.withMember(member);
    this.scenes[number] = scene;
    const highlight = site === null ? null : scene.ofSite(site, member !== null);
    this.choose(number, highlight, source.hasAttribute("data-shows") ? source : null, true);
  }

  /** @param {number} number of the scene @param {Highlight | null} highlight @param {Element | null} row @param {boolean} isPinned on a phone */
  choose(number, highlight, row = null, isPinned = Boolean(highlight ?? row)) {
    const scene = this.scene(number);
    if (isPinned) this.origin = row?.querySelector("button") ?? document.activeElement;
    document.body.classList.toggle("has-choice", isPinned);
    this.row?.querySelector("button")?.setAttribute("aria-pressed", "false");
    row?.querySelector("button")?.setAttribute("aria-pressed", "true");
    this.row = row;
    const isOther = scene.data !== this.shown.scene.data;
    // A stretch of the backbone can be followed through the morph; atoms and distances belong to the structures.
    const stops = isOther || Boolean(highlight?.sticks ?? highlight?.marks);
    if (stops) this.#play(false);
    const coloring = scene.coloring(this.shown.coloring.name);
    if (isOther) this.#showScene(number);
    for (const plot of this.plots) plot.mark(sceneNumber(plot.svg) === number ? highlight : null);
    this.update({ scene, coloring, highlight, time: stops ? 0 : this.shown.time });
    row?.scrollIntoView({ block: "nearest" }); // on a phone, the view has just come to lie over the top of the page
  }

  /** @param {Partial<Shown>} change */
  update(change) {
    this.shown = { ...this.shown, ...change };
    const { scene, coloring, highlight, ghost, time } = this.shown;
    byId("time", HTMLInputElement).valueAsNumber = 100 * time;
    const hint = byId("hint", HTMLElement);
    hint.textContent = time ? (hint.dataset.morph ?? "") : highlight ? "" : `${coloring.help}.`;
    const member = scene instanceof MemberScene ? scene.member : null;
    const ofMember = scene.data.members?.texts[member ?? 0];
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
      for (const [k, side] of scene.sides.entries()) {
        const entry = {
          title: "",
          colors: [this.colors.ligands[k]],
          labels: [`ligands of ${side.data.name}`],
          graded: false,
        };
        if (side.ligands.length && member === null) keys.push(entry);
      }
      byId("key", HTMLElement).replaceChildren(...keys.flatMap(keyContent));
      byId("coloring", HTMLSelectElement).value = coloring.name;
      byId("caption", HTMLElement).textContent =
        highlight?.text ?? ofMember ?? scene.sides.map((side) => side.data.name).join(" on ");
      const hasChoice = document.body.classList.contains("has-choice");
      byId("chosen", HTMLElement).hidden = !(hasChoice || ofMember);
      byId("clear", HTMLElement).hidden = !hasChoice;
      byId("member", HTMLInputElement).valueAsNumber = member ?? 0;
      this.points?.mark(member);
    }
    this.view?.show(this.shown);
  }

  /** @param {number} number */
  #showScene(number) {
    const { colorings, morph, members } = this.data[number];
    byId("members", HTMLElement).hidden = !members;
    byId("member", HTMLInputElement).max = String((members?.names.length ?? 1) - 1);
    byId("coloring", HTMLSelectElement).replaceChildren(...colorings.map((each) => new Option(each.title, each.name)));
    byId("morph", HTMLElement).hidden = !morph;
    for (const image of document.querySelectorAll("[data-drawing]")) {
      image.toggleAttribute("hidden", image.getAttribute("data-drawing") !== String(members ? 0 : number));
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
    const clear = () => {
      const hadFocus = document.activeElement?.id === "clear";
      this.choose(this.data.indexOf(this.shown.scene.data), null);
      if (hadFocus && (this.origin instanceof HTMLElement || this.origin instanceof SVGElement)) this.origin.focus();
    };
    for (const row of document.querySelectorAll("[data-target], [data-shows]")) {
      row.addEventListener("click", () => {
        if (String(getSelection()) && row.contains(getSelection()?.anchorNode ?? null)) return; // text is being copied
        const [member, site] = ["data-member", "data-site"].map((name) => JSON.parse(row.getAttribute(name) ?? "null"));
        if (member !== null || site !== null) return row === this.row ? clear() : this.chooseMember(row, member, site);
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
    const slider = byId("member", HTMLInputElement);
    slider.addEventListener("input", () => this.chooseMember(slider, slider.valueAsNumber));
    ghost.checked = true; // a reloaded page keeps the state of its controls
    ghost.addEventListener("change", () => this.update({ ghost: ghost.checked }));
    coloring.addEventListener("change", () => {
      this.update({ coloring: this.shown.scene.data.colorings[coloring.selectedIndex] });
      if (this.shown.highlight) clear();
    });
  }
}

enliven();
const { scenes, first, colors } = JSON.parse(byId("data", HTMLScriptElement).text);
if (scenes.length) {
  const page = new Page(scenes, first, colors);
  whenLibraryComes((library) => page.start(library));
}
