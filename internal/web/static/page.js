// Keeps a page up to date, and sends its forms without leaving it. The page
// works without this. All HTML comes from the daemon, which has escaped it.
import { morph } from "./morph.js";
import { wordTimes } from "./times.js";

const transcript = document.getElementById("transcript");
const offline = document.getElementById("offline");
const toast = document.getElementById("toast");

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
let source, timer, failures = 0;
let after = transcript?.dataset.after ?? "";

function disconnect() {
  source?.close();
  clearTimeout(timer);
}

// A browser allows a site six connections, so a hidden tab gives its own up.
function connect() {
  disconnect();
  if (document.hidden) return;
  const url = new URL(location);
  url.searchParams.set("after", after);
  source = new EventSource(url);
  timer = setTimeout(connect, silence);
  source.onmessage = (event) => {
    apply(JSON.parse(event.data));
    [after, failures, offline.hidden] = [event.lastEventId, 0, true];
    clearTimeout(timer);
    timer = setTimeout(connect, silence);
  };
  source.onerror = async () => {
    const refused = source.readyState === EventSource.CLOSED;
    disconnect();
    const reply = refused && await fetch(location, { headers: { Accept: "text/plain" } }).catch(() => null);
    const final = [401, 403, 404].includes(reply?.status);
    offline.textContent = final ? await reply.text() : "The daemon does not answer, so this may be out of date. Trying again…";
    offline.hidden = false;
    if (!final) timer = setTimeout(connect, Math.min(250 * 2 ** failures++, 5000));
  };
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
    const reply = await fetch(action, { method: "POST", headers: { Accept: "text/plain" }, body: new URLSearchParams(new FormData(form)) });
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
  const reply = await fetch(link.href, { headers: { Accept: "text/html" } }).catch(() => null);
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
