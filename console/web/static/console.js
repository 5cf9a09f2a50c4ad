// The server renders every page. This script sends forms without leaving the page, keeps the
// page current, and adds dragging and the microphone.
"use strict";

const find = (selector) => document.querySelector(selector);

// The page holds what this script says, in its language.
const say = (name) => find("#toast").dataset[name];

function toast(text, bad) {
  Object.assign(find("#toast"), { textContent: text, className: bad ? "bad" : "" });
}

// morph makes a node like a fresh one, and so keeps focus, scrolling and what has been typed.
function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.matches("[data-keep], #toast")) return;
  // An editor with typed text keeps the number of the version that the text began with.
  if (node.matches("[data-base]") && [...node.form.elements].some((e) => e.type === "textarea" && e.value !== e.defaultValue)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || name === "aria-busy") continue;
    const value = fresh.getAttribute(name);
    if (value === null) node.removeAttribute(name);
    else if (value !== node.getAttribute(name)) node.setAttribute(name, value);
  }
  // A form's fields hide its properties, so the id is read as an attribute.
  const key = (n) => n.nodeName + (n.getAttribute?.("id") ?? "");
  const wanted = new Set([...fresh.childNodes].map(key));
  for (const child of [...node.childNodes]) if (!wanted.has(key(child))) child.remove();
  let at = node.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = at;
    while (match && key(match) !== key(child) && child.nodeType === Node.ELEMENT_NODE) match = match.nextSibling;
    if (!match || key(match) !== key(child)) {
      node.insertBefore(child, at);
      continue;
    }
    while (at !== match) at = drop(at);
    morph(match, child);
    at = match.nextSibling;
  }
  while (at) at = drop(at);
  // An editor whose text has been saved follows later versions again.
  if (node.matches("[data-retain] textarea") && node.value === node.defaultValue) node.form.reset();
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

let later;
function show(html, url) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const page = fresh.querySelector("main").dataset.page;
  if (page !== find("main").dataset.page) return location.assign(url);
  if (fresh.documentElement.lang !== document.documentElement.lang) return location.reload();
  history.replaceState(null, "", url);
  const focused = document.activeElement;
  const form = focused.form?.getAttribute("id");
  morph(document.body, fresh.body);
  // A form that has moved, as a task does, keeps the focus.
  if (form && !focused.isConnected) document.getElementById(form)?.elements[focused.name]?.focus();
  // A turn's silent steps are not announced.
  clearTimeout(later);
  if (find("#working")) later = setTimeout(refresh, 2000);
}

// Requests take turns, so that an older page never replaces a newer one.
let turn = Promise.resolve();
let refreshQueued = false;

function refresh() {
  if (refreshQueued) return;
  refreshQueued = true;
  turn = turn.then(async () => {
    refreshQueued = false;
    const response = await fetch(location.href);
    if (response.status === 401) location.reload();
    else if (response.ok) show(await response.text(), location.href);
  }).catch(() => {}); // the event stream says when Bridge is back
}

async function post(form, url, body) {
  form.setAttribute("aria-busy", "true");
  toast("");
  // The box is emptied at once, so that the next message can be typed, and filled again on failure.
  const box = form.matches("#composer") && form.elements.text;
  const typed = box?.value;
  if (box) box.value = "";
  let sent = false;
  try {
    const response = await fetch(url, { method: "POST", body });
    const text = await response.text();
    sent = response.ok;
    if (response.status === 401) return location.assign("/");
    if (!response.redirected) return toast(text, !sent);
    await (turn = turn.then(() => show(text, response.url)).catch(() => {}));
    if (box) {
      form.elements.files.value = "";
      attach(form.elements.files);
      find("#scroll").scrollTop = 0;
    } else if (!form.matches("[data-retain]")) form.reset();
    form.closest(".ask")?.removeAttribute("open");
    find("#over.asks")?.focus();
    refresh();
  } catch {
    toast(say("unreachable"), true);
  } finally {
    form.removeAttribute("aria-busy");
    if (box && !sent) box.value = typed + box.value;
    if (!sent && form.querySelector("[data-submit]")) form.reset();
  }
}

function attach(input) {
  find("#attached").textContent = [...input.files].map((file) => file.name).join(", ");
}

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  const url = event.submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  if (!form.hasAttribute("aria-busy")) post(form, url, new FormData(form, event.submitter));
});

addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
  if (target.type === "file") attach(target);
});

function closeCard() {
  const url = new URL(location);
  url.searchParams.delete("card");
  history.replaceState(null, "", url);
  find("#over")?.remove();
}

addEventListener("keydown", (event) => {
  const sends = event.key === "Enter" && !event.shiftKey && !event.isComposing && !matchMedia("(pointer: coarse)").matches;
  if (sends && event.target.matches("#composer textarea")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  } else if (event.key === "Escape") {
    closeCard();
    toast("");
  }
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

addEventListener("click", ({ target }) => {
  if (target.closest("[data-close]")) closeCard();
  if (target.closest("#toast")) toast("");
  if (target.closest("#microphone")) record(find("#microphone")).catch((error) => toast(`${say("noMicrophone")} ${error.message}`, true));
  const ask = target.closest(".ask > summary");
  if (ask) setTimeout(() => ask.parentNode.querySelector("input:not([type=hidden]), textarea").focus());
});

// Dropping a form on a column picks that column in the form's list.
let dragged;
addEventListener("dragstart", ({ target }) => (dragged = target.closest?.("form[draggable]")));
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    const column = dragged && event.target.closest?.("[data-drop]");
    if (!column) return;
    event.preventDefault();
    column.classList.toggle("target", type === "dragover");
    if (type === "drop" && !column.contains(dragged)) {
      dragged.querySelector("select").value = column.dataset.drop;
      dragged.requestSubmit();
    }
  });
}
addEventListener("dragend", () => (dragged = null));

// A recording is sent as WAV, which the server decodes by itself. One that could not be sent is
// kept as an attachment.
let recorder;
async function record(button) {
  if (recorder?.state === "recording") return recorder.stop();
  if (!navigator.mediaDevices) throw new Error(say("insecure"));
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  recorder = new MediaRecorder(stream);
  const recorded = new Promise((resolve) => (recorder.ondataavailable = (event) => resolve(event.data)));
  recorder.start();
  button.ariaPressed = "true";
  find("#attached").textContent = say("recording");
  const blob = await recorded;
  stream.getTracks().forEach((track) => track.stop());
  button.ariaPressed = "false";
  const input = button.form.elements.files;
  attach(input);
  const audio = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(await blob.arrayBuffer());
  const files = new DataTransfer();
  for (const file of [...input.files, wav(audio)]) files.items.add(file);
  input.files = files.files;
  attach(input);
  button.form.requestSubmit();
}

function wav(audio) {
  const samples = Int16Array.from(audio.getChannelData(0), (sample) => Math.max(-1, Math.min(1, sample)) * 0x7fff);
  const words = (...values) => new Uint32Array(values);
  const mono16 = [words(16), new Uint16Array([1, 1]), words(audio.sampleRate, audio.sampleRate * 2), new Uint16Array([2, 16])];
  const parts = ["RIFF", words(36 + samples.byteLength), "WAVEfmt ", ...mono16, "data", words(samples.byteLength), samples];
  return new File(parts, "voice.wav", { type: "audio/wav" });
}

let draft = "";
function showDraft() {
  const place = find(".draft");
  if (place) place.innerHTML = draft; // rendered and escaped by the server
}

// A hidden tab does not listen, since a browser has few connections for one server.
let events;
function listen() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource("/events");
  events.addEventListener("change", refresh);
  events.addEventListener("draft", ({ data }) => {
    draft = JSON.parse(data);
    if (find(".draft")) showDraft();
    else if (find("#composer")) {
      // It has overtaken the page that has a place for it, and is not sent again.
      refresh();
      turn = turn.then(showDraft);
    }
  });
  events.onerror = () => {
    if (events.readyState !== EventSource.CLOSED) return;
    refresh();
    setTimeout(listen, 5000);
  };
}
document.addEventListener("visibilitychange", listen);
listen();
find("aside [aria-current=page]").scrollIntoView({ block: "nearest", inline: "center" });
