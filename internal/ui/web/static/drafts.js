// What a person has typed stays until it is sent, also if its form leaves the page for a while.
const prefixOf = (form) => `draft ${form.getAttribute("action")} `;
const fields = "form[method=post] :is(textarea, input:not([type], [data-setting]))";

function keep(field) {
  const key = prefixOf(field.form) + field.name;
  field.value === field.defaultValue ? sessionStorage.removeItem(key) : sessionStorage.setItem(key, field.value);
}

export function restoreDrafts() {
  for (const field of document.querySelectorAll(fields)) {
    const draft = sessionStorage.getItem(prefixOf(field.form) + field.name);
    if (draft !== null && field.value === field.defaultValue) field.value = draft;
  }
}

// draftNames lists the fields of a form that have a draft.
export const draftNames = (form) => Object.keys(sessionStorage).filter((key) => key.startsWith(prefixOf(form))).map((key) => key.slice(prefixOf(form).length));

// forgetSent takes out what was sent, and leaves what was typed while that was on its way.
export function forgetSent(form, sent) {
  for (const [name, text] of sent) {
    const key = prefixOf(form) + name, draft = sessionStorage.getItem(key);
    if (draft === null) continue;
    const rest = draft.startsWith(text) ? draft.slice(text.length).trimStart() : draft;
    rest ? sessionStorage.setItem(key, rest) : sessionStorage.removeItem(key);
    // The form may have been drawn anew meanwhile.
    for (const field of document.querySelectorAll(fields)) {
      if (prefixOf(field.form) + field.name === key) field.value = rest || field.defaultValue;
    }
  }
}

document.addEventListener("input", ({ target }) => target.matches(fields) && keep(target));
