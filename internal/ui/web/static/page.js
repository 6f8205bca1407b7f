// Keeps a page up to date, and sends its forms without leaving it.
// All HTML comes from the daemon, which has escaped it.
import { morph } from "./morph.js";
import { wordTimes } from "./times.js";

const transcript = document.getElementById("transcript");
const offline = document.getElementById("offline");
const toast = document.getElementById("toast");

const ask = (address, accept, options) =>
  fetch(address, { ...options, headers: { Accept: accept, "Drover-Token": localStorage.token ?? "" } });

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  wordTimes(template.content);
  return template.content.firstElementChild;
}

const root = document.documentElement;
const atEnd = () => root.scrollHeight - root.scrollTop - root.clientHeight < 120;
const goToEnd = () => scrollTo(0, root.scrollHeight);

function apply({ title, blocks = [], regions = [] }) {
  const following = transcript && atEnd();
  for (const block of blocks.map(parse)) {
    const old = document.getElementById(block.id);
    old ? morph(old, block) : transcript.append(block);
  }
  for (const region of regions.map(parse)) {
    const old = document.getElementById(region.id);
    if (old) morph(old, region);
  }
  if (title) document.title = `${title} · drover`;
  if (following) goToEnd();
}

// The daemon speaks every 5 s, so this much silence is a connection that a sleep has broken.
const silence = 20_000;
let connection, timer, failures = 0;
let after = transcript?.dataset.after ?? "";

function connectIn(ms) {
  clearTimeout(timer);
  timer = setTimeout(connect, ms);
}

// follow reads a stream to its end. EventSource would do that, but cannot send the token.
async function follow(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let read, rest = ""; !(read = await reader.read()).done;) {
    connectIn(silence);
    const events = (rest + read.value).split("\n\n");
    rest = events.pop();
    for (const event of events) {
      const [, id = "", data] = event.match(/^(?:id: ([^\n]*)\n)?data: (.*)/s);
      apply(JSON.parse(data));
      [after, failures, offline.hidden] = [id, 0, true];
    }
  }
}

function showOffline(sentence) {
  [offline.textContent, offline.hidden] = [sentence, false];
}

// A browser allows a site six connections, so a hidden tab gives its own up.
async function connect() {
  connection?.abort();
  clearTimeout(timer);
  if (document.hidden) return;
  const { signal } = connection = new AbortController();
  const url = new URL(location);
  url.searchParams.set("after", after);
  connectIn(silence);
  try {
    const reply = await ask(url, "text/event-stream", { signal });
    if ([401, 403, 404].includes(reply.status)) {
      clearTimeout(timer);
      return showOffline(await reply.text());
    }
    if (reply.ok) await follow(reply.body);
  } catch {
    // A broken connection is tried again, as one that has ended is.
  }
  if (signal.aborted) return;
  showOffline("The daemon does not answer, so this may be out of date. Trying again…");
  connectIn(Math.min(250 * 2 ** failures++, 5000));
}

let toastTimer;
function say(sentence, bad) {
  toast.textContent = sentence.trim();
  toast.className = bad ? "bad" : "";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), bad ? 15_000 : 3000);
}

const newID = () => Array.from(crypto.getRandomValues(new Uint8Array(12)), (n) => "abcdefghijklmnopqrstuvwxyz234567"[n % 32]).join("");

async function submit(form, action) {
  form.ariaBusy = "true";
  try {
    const reply = await ask(action, "text/plain", { method: "POST", body: new URLSearchParams(new FormData(form)) });
    say(await reply.text(), !reply.ok);
    const { message, prompt } = form.elements;
    // Unless the daemon has said how it went, the id stays, and a second try cannot double it.
    if (message && reply.status < 500) message.value = newID();
    if (prompt && reply.ok) {
      prompt.value = "";
      goToEnd();
    }
  } catch {
    say("The daemon did not answer. Nothing you typed is lost; try again when it is back.", true);
  } finally {
    form.ariaBusy = null;
  }
}

async function showEarlier(link) {
  const reply = await ask(link.href, "text/html").catch(() => null);
  if (!reply?.ok) return say("The earlier part cannot be read now; try again.", true);
  const earlier = new DOMParser().parseFromString(await reply.text(), "text/html");
  wordTimes(earlier);
  const fromEnd = root.scrollHeight - root.scrollTop;
  transcript.prepend(...[...earlier.getElementById("transcript").children].filter((block) => !document.getElementById(block.id)));
  const next = earlier.querySelector("#earlier a");
  next ? link.setAttribute("href", next.getAttribute("href")) : link.parentNode.remove();
  scrollTo(0, root.scrollHeight - fromEnd);
}

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy || form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  submit(form, event.submitter?.getAttribute("formaction") ?? form.getAttribute("action"));
});
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.name === "prompt") event.target.form.requestSubmit();
});
document.addEventListener("click", (event) => {
  if (event.target === toast) toast.replaceChildren();
  if (!event.target.matches("#earlier a")) return;
  event.preventDefault();
  showEarlier(event.target);
});

wordTimes(document);
setInterval(() => wordTimes(document, ".countdown"), 1000);
if ("live" in document.body.dataset) {
  if (transcript) goToEnd();
  document.addEventListener("visibilitychange", connect);
  connect();
}
