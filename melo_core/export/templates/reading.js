// What needs no structure: long lists, the filter of contacts, downloads, copying the methods, and printing.

import { byId } from "./elements.js";

export function enliven() {
  document.body.classList.add("has-script");
  for (const button of document.querySelectorAll("button.more")) {
    button.addEventListener("click", () => {
      const [other, own] = [button.getAttribute("data-other"), button.textContent];
      button.textContent = other;
      button.setAttribute("data-other", own ?? "");
      button.setAttribute("aria-expanded", String(button.parentElement?.classList.toggle("unfolded")));
      const firstNew = button.parentElement?.querySelector(".unfolded .further:not([hidden]) button");
      // The button has moved far down, so the keyboard goes on where the list did.
      if (firstNew instanceof HTMLElement) firstNew.focus({ preventScroll: true });
      else button.scrollIntoView({ block: "nearest" });
    });
  }
  for (const filter of document.querySelectorAll("select.filter")) filter.addEventListener("change", filterRows);
  for (const button of document.querySelectorAll("[data-download]")) {
    button.addEventListener("click", () => download(button));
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

/** @param {Event} event */
function filterRows({ target }) {
  if (!(target instanceof HTMLSelectElement)) return;
  const listing = target.parentElement?.nextElementSibling;
  listing?.classList.toggle("filtered", Boolean(target.value));
  for (const row of listing?.querySelectorAll("tbody tr") ?? []) {
    const words = ["", row.getAttribute("data-kind"), row.getAttribute("data-change")];
    row.toggleAttribute("hidden", !words.includes(target.value));
  }
}

/** A button without data of its own stands for the drawing. @param {Element} button */
async function download(button) {
  const data = button.getAttribute("data-download");
  const href = data
    ? URL.createObjectURL(await unzipped(data))
    : document.querySelector(".drawing")?.getAttribute("src");
  Object.assign(document.createElement("a"), { href, download: button.textContent }).click();
}

/** @param {string} base64 */
function unzipped(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).blob();
}
