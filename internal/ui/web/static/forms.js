// Sends forms without leaving the page.
import { ask, signedIn } from "./daemon.js";
import { forgetSent } from "./drafts.js";
import { steadily } from "./steady.js";
import { say, sayThere } from "./toast.js";

const newID = () => Array.from(crypto.getRandomValues(new Uint8Array(12)), (n) => "abcdefghijklmnopqrstuvwxyz234567"[n % 32]).join("");

// unanswered has the id of each request whose fate is unknown. Sending the same again reuses it, and so cannot double it.
const unanswered = new Map();

async function submit(form, action) {
  const sent = new FormData(form), body = new URLSearchParams(sent), request = `${action}?${body}`;
  unanswered.set(request, unanswered.get(request) ?? newID());
  body.set("message", unanswered.get(request));
  form.ariaBusy = "true";
  try {
    const reply = await ask(action, "text/plain", { method: "POST", body }), sentence = await reply.text();
    // A proxy answers with a page of its own when the daemon is away.
    if (!reply.headers.get("Content-Type")?.startsWith("text/plain")) throw new Error(reply.statusText);
    if (reply.status < 500) unanswered.delete(request);
    if (!signedIn()) return;
    if (reply.ok) {
      steadily(() => {
        forgetSent(form, sent);
        form.dispatchEvent(new Event("sent", { bubbles: true }));
      });
    }
    reply.ok && form.dataset.then ? sayThere(sentence, form.dataset.then) : say(sentence, !reply.ok);
  } catch {
    say("The daemon did not answer. Nothing you typed is lost; try again when it is back.", true);
  } finally {
    form.ariaBusy = null;
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.getAttribute("method") === "get") return;
  event.preventDefault();
  if (form.ariaBusy || form.dataset.confirm && !confirm(form.dataset.confirm)) return;
  submit(form, event.submitter?.getAttribute("formaction") ?? form.getAttribute("action"));
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) event.target.form.requestSubmit();
});

for (const field of document.querySelectorAll("[data-zone]")) field.defaultValue = Intl.DateTimeFormat().resolvedOptions().timeZone;
