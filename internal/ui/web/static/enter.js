// A browser cannot add a header to a navigation, so each address first answers with
// an empty page, which this fills in by asking again with the browser's token.
//
// The requests block on purpose. The page is then whole when it has loaded, as any
// other is, so nothing flashes, and going back or to an anchor finds its place.
{
  const ask = (method, address) => {
    const request = new XMLHttpRequest();
    request.open(method, address, false);
    request.setRequestHeader("Accept", "text/html");
    if (localStorage.token) request.setRequestHeader("Drover-Token", localStorage.token);
    request.send();
    return request;
  };

  const show = (reply) => {
    const page = new DOMParser().parseFromString(reply.responseText, "text/html");
    document.title = page.title;
    document.body = page.body;
  };

  const signIn = () => {
    const reply = ask("POST", location.href);
    if (reply.status !== 200) return show(reply);
    localStorage.token = reply.responseText;
    history.replaceState(null, "", "/");
  };

  try {
    if (location.pathname === "/login") signIn();
    if (location.pathname !== "/login" && localStorage.token) show(ask("GET", location.href));
  } finally {
    document.getElementById("main")?.removeAttribute("hidden");
  }
}
