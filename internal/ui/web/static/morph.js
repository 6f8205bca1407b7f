// A form is known by what it does, so that its draft and its focus never pass to another.
const idOf = (node) => node.getAttribute?.("id") ?? (node.nodeName === "FORM" ? node.getAttribute("action") + node.textContent : null);

// These are the browser's and the script's to set.
const ownAttributes = ["open", "aria-busy", "data-fresh"];

// morph makes a node like another in place, so that focus, selection, drafts and
// unfolded parts stay. Nodes with different ids never turn into one another: a
// button must not come to approve something else.
export function morph(old, next) {
  if (old.nodeName !== next.nodeName) return old.replaceWith(next);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== next.data) old.data = next.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (ownAttributes.includes(name) || value === old.getAttribute(name)) continue;
    value === null ? old.removeAttribute(name) : old.setAttribute(name, value);
  }

  const keyed = new Map([...old.children].filter(idOf).map((child) => [idOf(child), child]));
  let here = old.firstChild;
  const take = () => {
    const taken = here;
    here = here.nextSibling;
    return taken;
  };
  for (const child of [...next.childNodes]) {
    const kept = keyed.get(idOf(child));
    if (kept?.parentNode === old) {
      while (here !== kept) take().remove();
      morph(take(), child);
    } else if (here && !idOf(here) && !idOf(child)) {
      morph(take(), child);
    } else {
      old.insertBefore(child, here);
    }
  }
  while (here) take().remove();
}
