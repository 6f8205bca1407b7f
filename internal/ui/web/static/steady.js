// No button acts just after it has appeared or moved, since the press was then meant for something else.
import { say } from "./toast.js";

const settling = 500;
const timers = new WeakMap();
const buttons = () => document.querySelectorAll("form[method=post] button:not([type=button])");

// What a button would send is part of what it is, apart from what the person has typed.
const meaningOf = (button) => [button.textContent, button.formAction, ...Array.from(button.form.querySelectorAll("[type=hidden]"), (field) => field.value)].join();

function unsettle(button, how) {
  if (button.dataset.fresh !== "appeared") button.dataset.fresh = how;
  clearTimeout(timers.get(button));
  timers.set(button, setTimeout(() => delete button.dataset.fresh, settling));
}

// steadily makes a change to the page, and notes the buttons that it brings or moves.
export function steadily(change) {
  const before = new Map(Array.from(buttons(), (button) => [button, { meaning: meaningOf(button), box: button.getBoundingClientRect() }]));
  change();
  for (const button of buttons()) {
    const was = before.get(button), box = button.getBoundingClientRect();
    if (was?.meaning !== meaningOf(button)) unsettle(button, "appeared");
    else if (Math.abs(box.x - was.box.x) + Math.abs(box.y - was.box.y) > 2) unsettle(button, "moved");
  }
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button?.matches("form[method=post] button:not([type=button])")) return;
  // A key presses the button that has the focus, wherever that is. detail counts the clicks in a row, and is 0 for a key.
  const { fresh } = button.dataset;
  if (event.detail > 1) {
    event.preventDefault();
  } else if (fresh === "appeared" || fresh && event.detail > 0) {
    event.preventDefault();
    say(`Nothing was done, since “${button.textContent}” had only just ${fresh}. Press it again if you meant it.`, true);
  }
}, true);

for (const button of buttons()) unsettle(button, "appeared");
