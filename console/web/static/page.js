// Keeps the page like the server's. After each change it announces "shown".

export const find = (selector) => document.querySelector(selector);

// The page holds what the scripts say, in its language.
export const say = (name) => find("#toast").dataset[name];

export function toast(text, bad) {
  Object.assign(find("#toast"), { textContent: text, className: bad ? "bad" : "" });
}

export function announce(name, detail, target = document) {
  target.dispatchEvent(new CustomEvent(name, { detail, bubbles: true }));
}

// A button is never reused for another command, or the focus would pass from Confirm to Undo.
// A form's fields hide its properties, so all are read as attributes.
function identity(node) {
  const names = node.nodeName === "BUTTON" ? ["id", "value"] : ["id", "data-draft"];
  return [node.nodeName, ...names.map((name) => node.getAttribute?.(name))].join();
}

// morph makes a node like a fresh one, and so keeps focus and scrolling.
function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.matches("[data-keep]")) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" || name === "aria-busy") continue;
    const value = fresh.getAttribute(name);
    if (value === null) node.removeAttribute(name);
    else if (value !== node.getAttribute(name)) node.setAttribute(name, value);
  }
  const wanted = new Set([...fresh.childNodes].map(identity));
  for (const child of [...node.childNodes]) if (!wanted.has(identity(child))) child.remove();
  let at = node.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = at;
    // Only a node with a name of its own is looked for further on, since those before it are dropped.
    const named = child.matches?.("[id], [data-draft]");
    while (named && match && identity(match) !== identity(child)) match = match.nextSibling;
    if (!match || identity(match) !== identity(child)) {
      node.insertBefore(child, at);
      continue;
    }
    while (at !== match) at = drop(at);
    morph(match, child);
    at = match.nextSibling;
  }
  while (at) at = drop(at);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

// keepingFocus makes a change. If that takes the focused element away, the focus goes to the same field
// where its form has moved to, or else to the nearest part around it that is still there.
function keepingFocus(change) {
  const focused = document.activeElement;
  const around = [];
  for (let node = focused; node; node = node.parentElement) around.push(node.getAttribute("id"));
  change();
  if (focused.isConnected) return;
  for (const place of around.map((id) => document.getElementById(id))) {
    const field = focused.nodeName !== "BUTTON" && place?.elements?.[focused.name];
    const next = field || (place?.hasAttribute("tabindex") && place);
    if (next?.focus) return next.focus({ preventScroll: true });
  }
}

let later;
function show(html, url) {
  const fresh = new DOMParser().parseFromString(html, "text/html");
  if (fresh.querySelector("main").dataset.page !== find("main").dataset.page) return location.assign(url);
  if (fresh.documentElement.lang !== document.documentElement.lang) return location.reload();
  history.replaceState(null, "", url);
  keepingFocus(() => morph(document.body, fresh.body));
  announce("shown");
  // A turn's silent steps are not announced.
  clearTimeout(later);
  if (find("#working")) later = setTimeout(refresh, 2000);
}

// Pages take turns, so that an older one never replaces a newer one.
let turn = Promise.resolve();
const inTurn = (step) => (turn = turn.then(step).catch(() => {})); // the event stream says when Bridge is back

export const showInTurn = (html, url) => inTurn(() => show(html, url));

let refreshQueued = false;
export function refresh() {
  if (refreshQueued) return;
  refreshQueued = true;
  inTurn(async () => {
    refreshQueued = false;
    const url = location.href;
    const response = await fetch(url);
    if (response.status === 401) return location.reload();
    const html = await response.text();
    if (response.ok && url === location.href) show(html, url);
  });
}

function showDraft(html) {
  const place = find(".draft");
  if (place) place.innerHTML = html; // rendered and escaped by the server
}

// A hidden tab does not listen, since a browser has few connections for one server.
let events;
export function listen() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource("/events");
  events.addEventListener("change", refresh);
  events.addEventListener("draft", ({ data }) => {
    // It may have overtaken the page that has a place for it, and is not sent again.
    if (find("#composer") && !find(".draft")) refresh();
    inTurn(() => showDraft(JSON.parse(data)));
  });
  events.onerror = () => {
    if (events.readyState !== EventSource.CLOSED) return;
    refresh();
    setTimeout(listen, 5000);
  };
}
document.addEventListener("visibilitychange", listen);
