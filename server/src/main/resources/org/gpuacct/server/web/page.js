// What every page does: times in the reader's zone, short links from forms, and live parts.

const REFRESH_MS = 10_000;

/** A server that has stopped still takes connections, and never answers. */
export const PATIENCE_MS = 60_000;

/** An answer that is later than this gets the note of the figures' age. */
const LATE_MS = 5_000;

/**
 * Such as UTC+05:30.
 * @param {number} ms
 */
function offset(ms) {
  return new Intl.DateTimeFormat("en", { timeZoneName: "longOffset" }).format(ms).replace(/.*GMT/, "UTC");
}

/**
 * In the order of ISO 8601, which nobody can misread.
 * @param {number} ms
 */
export function localTime(ms, withSeconds = false) {
  const shifted = new Date(ms - new Date(ms).getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, withSeconds ? 19 : 16).replace("T", " ");
}

/** @param {ParentNode} part */
function localize(part) {
  for (const time of part.querySelectorAll("time")) {
    time.textContent = localTime(Date.parse(time.dateTime));
    time.title = new Date(time.dateTime).toString();
    if (time.nextElementSibling?.hasAttribute("data-zone")) {
      time.nextElementSibling.textContent = offset(Date.parse(time.dateTime));
    }
  }
}

/**
 * Keeps the reader's place, also in a list that scrolls.
 * @param {Element} old
 * @param {Element} fresh
 */
function replace(old, fresh) {
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  /** @param {Element} part */
  const alike = (part) => [...part.querySelectorAll("a, [tabindex]")].filter((one) => focused && identity(one) === identity(focused));
  // Several tiles lead to one job.
  const position = alike(old).findIndex((one) => one === focused);
  const places = [...old.querySelectorAll(".scroll")].map((list) => ({ top: list.scrollTop, left: list.scrollLeft }));
  localize(fresh);
  old.replaceWith(fresh);
  fresh.querySelectorAll(".scroll").forEach((list, i) => list.scrollTo(places[i] ?? {}));
  const same = alike(fresh)[position] ?? alike(fresh)[0];
  if (same instanceof HTMLElement) {
    same.focus({ preventScroll: true });
  }
}

/** @param {Element} stop */
function identity(stop) {
  return stop.id || (stop.getAttribute("href") ?? stop.getAttribute("aria-label"));
}

const PAUSED = "The page waits while text is selected";

function hasSelection() {
  return getSelection()?.type === "Range";
}

/** Returns why it could not, if so. */
async function refresh() {
  const answer = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  if (!answer?.ok) {
    if (answer?.status === 401) {
      return "You are signed out; run gpuacct web for a new link";
    }
    return answer && answer.status < 500 ? "The server refuses this page now; reload it to see why" : "The server does not answer";
  }
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  if (hasSelection()) {
    return PAUSED;
  }
  for (const old of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(old.id);
    if (fresh) {
      replace(old, fresh);
    }
  }
  document.dispatchEvent(new Event("refreshed"));
  return "";
}

/**
 * @param {string} trouble empty while the page is live
 * @param {number} freshMs
 */
function tell(trouble, freshMs) {
  const notice = /** @type {HTMLElement} */ (document.getElementById("stale"));
  notice.hidden = !trouble;
  notice.textContent = trouble && `${trouble}. These figures are from ${localTime(freshMs, true)}.`;
  document.body.classList.toggle("stale-figures", Boolean(trouble));
}

/** A page that is slow to make is asked for less often. */
async function stayLive() {
  let freshMs = Date.now();
  let restMs = REFRESH_MS;
  while (document.querySelector("[data-live]")) {
    await new Promise((resume) => setTimeout(resume, restMs));
    if (document.hidden) {
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    }
    const startMs = performance.now();
    const late = setTimeout(tell, LATE_MS, "The server has not answered yet", freshMs);
    const trouble = hasSelection() ? PAUSED : await refresh().catch(() => "The server's answer was cut off");
    clearTimeout(late);
    restMs = trouble ? REFRESH_MS : Math.min(6 * REFRESH_MS, Math.max(REFRESH_MS, 20 * (performance.now() - startMs)));
    freshMs = trouble ? freshMs : Date.now();
    tell(trouble, freshMs);
  }
}

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const { address } = document.getElementById("main")?.dataset ?? {};
if (address) {
  history.replaceState(null, "", address + location.hash);
}
localize(document);
document.getElementById("zone")?.replaceChildren(`Times are in ${zone} (now ${offset(Date.now())}). Downloads are in UTC.`);
for (const form of document.forms) {
  // A page that Back brings again has what was typed on the way out.
  addEventListener("pageshow", ({ persisted }) => persisted && form.reset());
  form.addEventListener("formdata", ({ formData }) => {
    if (formData.get("zone") === "") {
      formData.set("zone", zone);
    }
    for (const [name, value] of [...formData]) {
      if (value === "") {
        formData.delete(name);
      }
    }
  });
}
stayLive();
