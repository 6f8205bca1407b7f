// Keeps a page up to date. All HTML comes from the daemon, which has escaped it.
import { ask, askPage, signedIn, signOut } from "./daemon.js";
import "./diff.js";
import { restoreDrafts } from "./drafts.js";
import "./forms.js";
import { morph } from "./morph.js";
import { steadily } from "./steady.js";
import { setClock, wordTimes } from "./times.js";
import { say } from "./toast.js";

const transcript = document.getElementById("transcript");
const offline = document.getElementById("offline");

function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  wordTimes(template.content);
  return template.content.firstElementChild;
}

const root = document.documentElement;
const atEnd = () => root.scrollHeight - root.scrollTop - root.clientHeight < 120;
const goToEnd = () => scrollTo(0, root.scrollHeight);

function apply({ title, now, signedOut, blocks = [], regions = [] }) {
  if (signedOut) return signOut();
  setClock(now);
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
  offline.hidden = true;
  restoreDrafts();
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
      if (signedIn()) steadily(() => apply(JSON.parse(data)));
      [after, failures] = [id, 0];
    }
  }
}

function showOffline(sentence) {
  if (signedIn()) steadily(() => [offline.textContent, offline.hidden] = [sentence, false]);
}

// A browser allows a site six connections, so a hidden tab gives its own up.
async function connect() {
  connection?.abort();
  clearTimeout(timer);
  if (document.hidden || !signedIn()) return;
  const { signal } = connection = new AbortController();
  const url = new URL(location);
  url.searchParams.set("after", after);
  connectIn(silence);
  try {
    const reply = await ask(url, "text/event-stream", { signal });
    if ([403, 404].includes(reply.status)) {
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

async function showEarlier(link) {
  const earlier = await askPage(link.href);
  if (!earlier) return say("The earlier part cannot be read now; try again.", true);
  steadily(() => prepend(earlier, link));
}

function prepend(earlier, link) {
  wordTimes(earlier);
  const fromEnd = root.scrollHeight - root.scrollTop;
  transcript.prepend(...[...earlier.getElementById("transcript").children].filter((block) => !document.getElementById(block.id)));
  const next = earlier.querySelector("#earlier a");
  next ? link.setAttribute("href", next.getAttribute("href")) : link.parentNode.remove();
  scrollTo(0, root.scrollHeight - fromEnd);
}

document.addEventListener("sent", () => transcript && goToEnd());
document.addEventListener("click", (event) => {
  if (!event.target.matches("#earlier a")) return;
  event.preventDefault();
  showEarlier(event.target);
});

if (document.body.dataset.now) {
  setClock(document.body.dataset.now);
  wordTimes(document);
  restoreDrafts();
  setInterval(() => steadily(() => wordTimes(document, ".countdown")), 1000);
  if (transcript && !new URL(location).searchParams.has("before")) goToEnd();
  document.addEventListener("visibilitychange", connect);
  // The browser may bring a page back from its cache after a sign-out.
  addEventListener("pageshow", () => signedIn() || signOut());
  connect();
}
