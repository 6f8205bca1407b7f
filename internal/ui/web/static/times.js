const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const day = { month: "short", day: "numeric" };
const dated = { weekday: "short", ...day, ...clock };
const formats = Object.fromEntries(
  Object.entries({
    second: { ...clock, second: "2-digit" }, minute: clock, day, dated,
    yearly: { ...dated, year: "numeric" }, full: { ...dated, year: "numeric", timeZoneName: "short" },
  }).map(([unit, options]) => [unit, new Intl.DateTimeFormat("en", options)]),
);

// The daemon's clock decides when things happen, and the browser's may be wrong.
let skew = 0;
export function setClock(now) {
  skew = new Date(now) - Date.now();
}

function unitOf(element, moment, now) {
  if (element.matches(".date")) return "full";
  if (moment.getFullYear() !== now.getFullYear()) return "yearly";
  return moment.toDateString() === now.toDateString() ? "minute" : "dated";
}

function countdown(ms) {
  const seconds = Math.ceil(ms / 1000), minutes = Math.floor(seconds / 60), hours = Math.floor(minutes / 60);
  if (seconds <= 0) return "any moment";
  if (seconds < 60) return `in ${seconds} s`;
  if (minutes < 60) return `in ${minutes} min ${seconds % 60} s`;
  return hours < 48 ? `in ${hours} h ${minutes % 60} min` : `in ${Math.floor(hours / 24)} d ${hours % 24} h`;
}

// wordTimes says each time anew, in the browser's zone and as of now.
export function wordTimes(within, which = "time, [data-time]") {
  const now = new Date(Date.now() + skew);
  for (const element of within.querySelectorAll(which)) {
    const moment = new Date(element.dataset.time ?? element.dateTime);
    const unit = element.dataset.unit ?? unitOf(element, moment, now);
    const words = element.matches(".countdown") ? countdown(moment - now) : formats[unit].format(moment);
    if (element.textContent !== words) element.textContent = words;
  }
}
