// Keeps what is typed into a form that has data-draft, in this browser, until it has been saved or discarded.
// A draft belongs to one person and one workspace. It holds the fields that differ from the server's, the
// version in data-base that they began from, and the card that waits for them, if there is one.
import { find, refresh } from "./page.js";

export const place = () => `${document.body.dataset.person}/${document.body.dataset.workspace}`;
const keyOf = (form) => `${place()}/${form.getAttribute("data-draft")}`;

// overflow has the drafts that the browser's storage refuses. They last as long as the page.
const overflow = new Map();

function read(key) {
  try {
    return overflow.get(key) ?? JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

function write(key, draft) {
  overflow.delete(key);
  try {
    if (draft) localStorage.setItem(key, JSON.stringify(draft));
    else localStorage.removeItem(key);
  } catch {
    if (draft) overflow.set(key, draft);
  }
}

const fieldsOf = (form) => [...form.querySelectorAll("textarea, select, input:not([type=hidden], [type=file], [type=password], [type=checkbox])")];

export function original(field) {
  if (field.type !== "select-one") return field.defaultValue;
  return (field.querySelector("[selected]") ?? field.options[0])?.value;
}

export function keep(form) {
  const changed = fieldsOf(form).map((field, i) => [i, field.value, original(field)]).filter(([, now, was]) => now !== was);
  const draft = changed.length && { values: Object.fromEntries(changed), base: form.querySelector("[data-base]")?.value };
  write(keyOf(form), draft);
  form.classList.toggle("changed", !!draft);
}

function restore(form) {
  const draft = read(keyOf(form));
  fieldsOf(form).forEach((field, i) => {
    const value = draft?.values[i] ?? original(field);
    if (field.value !== value) field.value = value;
  });
  const changed = fieldsOf(form).some((field) => field.value !== original(field));
  const base = form.querySelector("[data-base]");
  if (changed && base && draft?.base !== undefined) base.value = draft.base;
  if (!changed && draft) write(keyOf(form), null); // The server has the same by now.
  form.classList.toggle("changed", changed);
  return changed;
}

const seen = new WeakSet();
document.addEventListener("shown", () => {
  const applied = find("#over[data-done]")?.dataset.card;
  if (applied) for (const key of keysOf(place())) if (read(key)?.card === applied) write(key, null);
  for (const form of document.querySelectorAll("form[data-draft]")) {
    if (restore(form) && !seen.has(form)) form.closest("details")?.setAttribute("open", "");
    seen.add(form);
  }
});

const keysOf = (prefix) => [...Object.keys(localStorage), ...overflow.keys()].filter((key) => key.startsWith(prefix + "/"));

addEventListener("input", ({ target }) => target.form?.hasAttribute("data-draft") && keep(target.form));

addEventListener("click", ({ target }) => {
  if (!target.matches("[data-discard]")) return;
  write(keyOf(target.form), null);
  restore(target.form);
  refresh();
});

// sending is called as a form goes out. It returns what must be told the outcome, before the page changes.
export function sending(form) {
  if (!form.hasAttribute("data-draft")) return () => {};
  const key = keyOf(form);
  const sent = read(key);
  return ({ refused, card }) => {
    const draft = read(key);
    if (!draft || !sent) return;
    // After a refusal the person has been told of any newer version, so the next try is against that.
    if (refused) return write(key, { values: draft.values });
    if (card) return write(key, { ...draft, card });
    // Only what has been typed since stays.
    for (const [i, value] of Object.entries(sent.values)) {
      const added = !original(fieldsOf(form)[i]) && draft.values[i]?.startsWith(value) && draft.values[i].slice(value.length);
      if (added) draft.values[i] = added;
      else if (draft.values[i] === value) delete draft.values[i];
    }
    write(key, Object.keys(draft.values).length && { values: draft.values });
    if (form.isConnected && key === keyOf(form)) restore(form);
  };
}

// Signing out leaves nothing behind in this browser.
addEventListener("submit", ({ target }) => {
  if (target.getAttribute("action") !== "/leave") return;
  for (const key of keysOf(document.body.dataset.person)) write(key, null);
  indexedDB.deleteDatabase("bridge");
});
