const toast = document.getElementById("toast");
let timer;

export function say(sentence, bad) {
  toast.textContent = sentence.trim();
  toast.className = bad ? "bad" : "";
  clearTimeout(timer);
  timer = setTimeout(() => toast.replaceChildren(), bad ? 15_000 : 6000);
}

// sayThere keeps a sentence for the next page.
export function sayThere(sentence, address) {
  sessionStorage.toast = sentence;
  location.assign(address);
}

// A click on it would otherwise reach a button that it hides.
toast.addEventListener("click", () => toast.replaceChildren());

if (sessionStorage.toast) say(sessionStorage.toast);
sessionStorage.removeItem("toast");
