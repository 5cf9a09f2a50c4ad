// Sends forms in place, and handles the keys, clicks and drags that all pages share.
// A form is told "gather" before it goes out, when files can be added to its body, and "sent" once it has been taken.
import { original, sending } from "./drafts.js";
import { announce, find, refresh, say, showInTurn, toast } from "./page.js";

// fetchFile reads back a file that the server holds, or throws its refusal.
export async function fetchFile(url, name) {
  const response = await fetch(url);
  if (!response.ok) throw new RangeError(new DOMParser().parseFromString(await response.text(), "text/html").querySelector("p")?.textContent);
  const content = await response.blob();
  return new File([content], name, { type: content.type === "application/octet-stream" ? "" : content.type });
}

export const complain = (error) => toast(error instanceof RangeError ? error.message : say("unreachable"), true);

async function post(form, url, body) {
  form.setAttribute("aria-busy", "true");
  toast("");
  const settle = sending(form);
  announce("gather", body, form);
  try {
    for (const { dataset } of form.querySelectorAll("[data-file]:checked")) body.append("files", await fetchFile(dataset.file, dataset.name));
    const response = await fetch(url, { method: "POST", body });
    const text = await response.text();
    if (response.status === 401) return location.assign("/");
    if (!response.ok) {
      settle({ refused: response.status === 422 });
      toast(text, true);
      return refresh();
    }
    for (const secret of form.querySelectorAll("[type=password]")) secret.value = "";
    if (!response.redirected) return toast(text);
    settle({ card: new DOMParser().parseFromString(text, "text/html").querySelector("#over.asks")?.dataset.card });
    announce("sent", body, form);
    form.closest(".ask")?.removeAttribute("open");
    form.closest(":popover-open")?.hidePopover();
    await showInTurn(text, response.url);
    find("#over.asks")?.focus();
    refresh();
  } catch (error) {
    complain(error);
  } finally {
    form.removeAttribute("aria-busy");
    for (const field of form.querySelectorAll("[data-submit]")) field.value = field.type === "file" ? "" : original(field);
  }
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  if (!form.hasAttribute("aria-busy")) post(form, url, new FormData(form, event.submitter));
});

addEventListener("change", ({ target }) => target.matches("[data-submit]") && target.form.requestSubmit());

document.addEventListener("shown", () => {
  for (const field of document.querySelectorAll("form:not([aria-busy]) select[data-submit]")) field.value = original(field);
  const zone = find("[data-zone]");
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (zone) Object.assign(zone, { value: own, hidden: own === zone.dataset.zone });
});

function closeCard() {
  const url = new URL(location);
  url.searchParams.delete("card");
  history.replaceState(null, "", url);
  if (find("#over:focus-within")) find("main").focus({ preventScroll: true });
  find("#over")?.remove();
}

// Escape closes one thing, the nearest first.
addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape" || find(":popover-open")) return;
  const asking = target.closest(".ask[open]");
  toast("");
  if (asking) {
    asking.open = false;
    asking.querySelector("summary").focus();
  } else if (find("#over")) closeCard();
  else find("[data-escape]")?.click();
});

// The first click of a double click can put another card's button under the pointer.
let lastClick = { timeStamp: -Infinity };
addEventListener("click", (event) => {
  if (event.detail === 0) return; // by keyboard
  const near = Math.hypot(event.clientX - lastClick.clientX, event.clientY - lastClick.clientY) < 24;
  const repeats = event.detail > 1 || (near && event.timeStamp - lastClick.timeStamp < 600);
  lastClick = event;
  if (repeats && event.target.closest(".buttons :is(button, summary)")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

addEventListener("click", (event) => {
  const { target } = event;
  if (target.closest("[data-close]")) closeCard();
  if (target.closest("#toast")) toast("");
  if (target.matches("[data-copy]")) navigator.clipboard?.writeText(target.dataset.copy).then(() => toast(say("copied")));
  if (target.matches("[data-in-place]")) {
    event.preventDefault();
    history.replaceState(null, "", target.href);
    refresh();
  }
  const ask = target.closest(".ask > summary");
  if (ask) setTimeout(() => ask.parentNode.querySelector("input:not([type=hidden]), textarea").focus());
});

// Dropping something on a place with data-drop puts that value in its field with data-dropped, and sends the form.
let dragged;
addEventListener("dragstart", ({ target }) => (dragged = target.closest?.("[draggable=true]")));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    const place = dragged && event.target.closest?.("[data-drop]");
    if (!place) return;
    event.preventDefault();
    place.classList.toggle("target", type === "dragover");
    if (type === "drop" && !place.contains(dragged)) {
      const field = dragged.querySelector("[data-dropped]");
      field.value = place.dataset.drop;
      field.form.requestSubmit();
    }
  });
}
addEventListener("dragend", () => (dragged = null));
