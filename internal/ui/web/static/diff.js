// The view of changes: more of a long file, and comments on lines.
import { askPage } from "./daemon.js";
import { draftNames, restoreDrafts } from "./drafts.js";
import { steadily } from "./steady.js";
import { say } from "./toast.js";

const form = document.getElementById("comments");
const numbers = (within) => [...within.querySelectorAll(".line > button")];

// nameOf says which line a comment is on. A line that was removed is one of the base's.
function nameOf(line) {
  const { path, oldPath } = line.closest(".file").dataset;
  return line.dataset.line ? `line ${form.dataset.head} ${line.dataset.line} ${path}` : `line ${form.dataset.base} ${line.firstChild.textContent} ${oldPath}`;
}

function newRemark(name) {
  const [, number, path] = name.match(/^line \S+ (\d+) (.*)/s);
  const remark = Object.assign(document.createElement("label"), { className: "remark", textContent: `Comment on ${path}:${number}` });
  remark.append(Object.assign(document.createElement("textarea"), { name }));
  return remark;
}

function comment(line) {
  const name = nameOf(line);
  if (!form.elements[name]) steadily(() => line.after(newRemark(name)));
  form.elements[name].focus();
}

// Each file is one stop of the Tab key, and the arrow keys move between its lines.
function offerFirst(file) {
  if (!file.querySelector('.line > [tabindex="0"]')) numbers(file)[0]?.setAttribute("tabindex", "0");
}

async function showMore(link) {
  const file = link.closest(".file"), more = (await askPage(link.href))?.querySelector(`.file[data-path="${CSS.escape(file.dataset.path)}"] .code`);
  if (!more) return say("The rest cannot be read now; try again.", true);
  if (!link.isConnected) return;
  const first = more.firstElementChild;
  steadily(() => link.parentNode.replaceWith(...more.children));
  offerFirst(file);
  first.querySelector("button")?.focus();
}

if (form) {
  for (const file of form.querySelectorAll(".file")) offerFirst(file);
  // A comment whose line is not on the page, as after a new commit, stands at the end.
  const drafts = draftNames(form).filter((name) => name.startsWith("line "));
  const lines = new Map(drafts.length ? numbers(form).map(({ parentNode }) => [nameOf(parentNode), parentNode]) : []);
  for (const name of drafts) {
    lines.has(name) ? lines.get(name).after(newRemark(name)) : document.getElementById("remarks")?.prepend(newRemark(name));
  }
  restoreDrafts();

  form.addEventListener("click", (event) => {
    if (event.target.matches(".line > button")) comment(event.target.parentNode);
    if (!event.target.matches("a.rest")) return;
    event.preventDefault();
    showMore(event.target);
  });
  form.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !event.target.matches(".line > button")) return;
    event.preventDefault();
    const all = numbers(event.target.closest(".file"));
    all[all.indexOf(event.target) + step]?.focus();
  });
  form.addEventListener("sent", () => {
    for (const remark of form.querySelectorAll(".remark")) if (!remark.control.value.trim()) remark.remove();
  });
}
