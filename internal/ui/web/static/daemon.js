// ask sends a request with the browser's token. An answer of 401 signs the tab out.
export async function ask(address, accept, options) {
  const reply = await fetch(address, { ...options, headers: { Accept: accept, "Drover-Token": localStorage.token ?? "" } });
  if (reply.status === 401) signOut();
  return reply;
}

// askPage returns another page of the daemon's, or null.
export async function askPage(address) {
  const reply = await ask(address, "text/html").catch(() => null);
  return reply?.ok ? new DOMParser().parseFromString(await reply.text(), "text/html") : null;
}

export const signedIn = () => Boolean(localStorage.token);

// signOut leaves nothing of the daemon's in the tab. It loads no page, since none may be served any more.
export function signOut() {
  localStorage.removeItem("token");
  sessionStorage.clear();
  const element = (name, text) => Object.assign(document.createElement(name), { textContent: text });
  const notice = Object.assign(document.createElement("div"), { className: "empty" });
  notice.append(element("h1", "Signed out"), element("p", "To sign in again, run drover ui in a terminal."));
  document.getElementById("main").replaceChildren(notice);
  document.querySelector(".top nav")?.remove();
  document.getElementById("offline").hidden = true;
  document.getElementById("toast").replaceChildren();
  document.title = "Signed out · drover";
}

// A hidden tab has no stream, and hears of a sign-out from the others.
addEventListener("storage", () => signedIn() || signOut());
