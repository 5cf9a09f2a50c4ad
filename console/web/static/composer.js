// The box in which a message is written: its attachments and its microphone. Files and an unfinished
// recording are kept in this browser until they have been sent.
import { keep, place } from "./drafts.js";
import { complain, fetchFile } from "./forms.js";
import { find, say, toast } from "./page.js";

// stored reads or writes one value. Where the browser refuses, files last as long as the page.
function stored(use) {
  return new Promise((resolve) => {
    const opening = indexedDB.open("bridge");
    opening.onerror = () => resolve();
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("files", "readwrite");
      const request = use(transaction.objectStore("files"));
      transaction.oncomplete = transaction.onabort = () => resolve(request.result);
      opening.result.close();
    };
  });
}

// files are those that wait to be sent from the workspace in shownFor.
let files = [];
let shownFor;

// setFiles shows files only once they are kept, since leaving the page would cut the writing short.
async function setFiles(next) {
  files = next;
  const key = shownFor;
  await stored((store) => store.put(next, key));
  const list = find("#attached");
  if (!list) return;
  for (const link of list.querySelectorAll("a")) URL.revokeObjectURL(link.href);
  list.replaceChildren(...files.map((file) => chip(file, list.dataset.remove)));
}

function chip(file, remove) {
  const make = (name, properties) => Object.assign(document.createElement(name), properties);
  const item = make("li", { className: "chip" });
  const link = make("a", { href: URL.createObjectURL(file), download: file.name, textContent: file.name });
  if (file.type.startsWith("image/")) link.prepend(make("img", { src: link.href, alt: "" }));
  const button = make("button", { type: "button", className: "quiet", textContent: "✕", ariaLabel: `${remove} ${file.name}` });
  button.onclick = () => {
    setFiles(files.filter((other) => other !== file));
    find("#composer textarea").focus();
  };
  item.append(link, button);
  return item;
}

const attach = (more) => setFiles([...files, ...more]);

document.addEventListener("shown", async () => {
  if (!find("#composer") || shownFor === place()) return;
  const key = (shownFor = place());
  files = [];
  const kept = (await stored((store) => store.get(key))) ?? [];
  if (key !== shownFor) return;
  attach(kept);
  const cutOff = !recorder && (await stored((store) => store.get(recordingKey())));
  if (cutOff) await attachRecording(cutOff).catch(() => {}); // Too little of it may have been kept to play.
});

document.addEventListener("gather", ({ target, detail: body }) => {
  if (target.matches("#composer")) for (const file of files) body.append("files", file);
});

document.addEventListener("sent", ({ target, detail: body }) => {
  if (!target.matches("#composer")) return;
  setFiles(files.filter((file) => !body.getAll("files").includes(file)));
  find("#scroll").scrollTop = 0;
});

addEventListener("change", ({ target }) => {
  if (!target.matches("#composer [type=file]")) return;
  attach(target.files);
  target.value = "";
});

for (const type of ["paste", "dragover", "drop"]) {
  addEventListener(type, (event) => {
    const data = event.clipboardData ?? event.dataTransfer;
    // Cells that are pasted from a spreadsheet come with a picture of themselves.
    if (!find("#composer") || !data.types.includes("Files") || (type === "paste" && data.types.includes("text/plain"))) return;
    event.preventDefault();
    if (type !== "dragover") attach(data.files);
  });
}

addEventListener("keydown", (event) => {
  const sends = event.key === "Enter" && !event.shiftKey && !event.isComposing && !matchMedia("(pointer: coarse)").matches;
  if (!sends || !event.target.matches("#composer textarea")) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});

addEventListener("click", ({ target }) => {
  const form = find("#composer");
  if (target.closest("#microphone")) record(find("#microphone")).catch((error) => toast(`${say("noMicrophone")} ${error.message}`, true));
  if (target.matches("[data-say]")) {
    form.elements.text.value += target.textContent;
    form.elements.text.focus();
    keep(form);
  }
  if (target.matches("[data-resend]")) {
    fetchFile(target.dataset.resend, target.dataset.name).then((file) => attach([file])).then(() => form.requestSubmit(), complain);
  }
});

const recordingKey = () => `${document.body.dataset.person}/recording`;

let recorder;
async function record(button) {
  if (recorder) return recorder.stop();
  if (!navigator.mediaDevices) throw new Error(say("insecure"));
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  const parts = [];
  recorder = new MediaRecorder(stream);
  recorder.ondataavailable = ({ data }) => {
    parts.push(data);
    stored((store) => store.put(new Blob(parts), recordingKey()));
  };
  const stopped = new Promise((resolve) => (recorder.onstop = resolve));
  const sign = find("#recording");
  recorder.start(500);
  button.ariaPressed = "true";
  sign.textContent = sign.dataset.says;
  await stopped;
  recorder = null;
  stream.getTracks().forEach((track) => track.stop());
  button.ariaPressed = "false";
  sign.textContent = "";
  await attachRecording(new Blob(parts));
  button.form.requestSubmit();
}

// A recording is sent as WAV, which the server decodes by itself.
async function attachRecording(blob) {
  const audio = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(await blob.arrayBuffer());
  await attach([wav(audio)]);
  await stored((store) => store.delete(recordingKey()));
}

function wav(audio) {
  const samples = Int16Array.from(audio.getChannelData(0), (sample) => Math.max(-1, Math.min(1, sample)) * 0x7fff);
  const words = (...values) => new Uint32Array(values);
  const mono16 = [words(16), new Uint16Array([1, 1]), words(audio.sampleRate, audio.sampleRate * 2), new Uint16Array([2, 16])];
  const parts = ["RIFF", words(36 + samples.byteLength), "WAVEfmt ", ...mono16, "data", words(samples.byteLength), samples];
  return new File(parts, "voice.wav", { type: "audio/wav" });
}
