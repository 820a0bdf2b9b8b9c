// What all pages build their parts from, and how they wait for 3Dmol.js.

/** @import { Key } from "./types" */

const PATIENCE_MS = 2500; // with 3Dmol.js, before the page says that it has not come

/** @template {Element} T @param {string} id @param {new () => T} kind */
export function byId(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`The page lacks #${id}.`);
  return element;
}

/** @param {string} tag @param {string} className @param {...(Node | string)} content */
export function made(tag, className, ...content) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...content);
  return element;
}

/** @param {number} color */
const css = (color) => `#${color.toString(16).padStart(6, "0")}`;

/** @param {number[]} colors @param {string} className */
export function painted(colors, className) {
  const element = made("span", className);
  element.style.background = colors.length > 1 ? `linear-gradient(to right, ${colors.map(css)})` : css(colors[0]);
  return element;
}

/** @param {Key} key */
export function keyContent({ title, colors, labels, graded }) {
  if (!graded) return labels.map((label, k) => made("span", "entry", painted([colors[k]], "swatch"), label));
  const scale = [made("span", "", labels[0]), painted(colors, "ramp"), made("span", "", labels[labels.length - 1])];
  return [made("span", "title", title), made("span", "entry", ...scale)];
}

/** Start the 3D view, or say why there is none. @param {(library: typeof import("3dmol")) => void} start */
export function whenLibraryComes(start) {
  const why = byId("why", HTMLElement);
  why.textContent = why.dataset.loading ?? "";
  // A request that hangs would keep the window from ever loading.
  const timer = setTimeout(() => why.replaceChildren(why.dataset.slow ?? ""), PATIENCE_MS);
  // By then 3Dmol.js has either run or failed.
  window.addEventListener("load", () => {
    clearTimeout(timer);
    const probe = document.createElement("canvas");
    const hasWebgl = Boolean(probe.getContext("webgl2") ?? probe.getContext("webgl"));
    why.textContent = (hasWebgl ? why.dataset.library : why.dataset.webgl) ?? "";
    if (!(hasWebgl && window.$3Dmol)) return;
    document.body.classList.add("has-3d"); // gives the view its size
    try {
      start(window.$3Dmol);
    } catch (error) {
      document.body.classList.remove("has-3d");
      throw error;
    }
  });
}
