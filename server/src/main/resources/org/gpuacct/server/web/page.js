// What every page does: times in the reader's zone, short links from forms, and live parts.

const REFRESH_MS = 10_000;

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
  }
}

/**
 * Keeps the reader's place, also in a list that scrolls.
 * @param {Element} old
 * @param {Element} fresh
 */
function replace(old, fresh) {
  const stops = "a, [tabindex]";
  const focused = [...old.querySelectorAll(stops)].find((one) => one === document.activeElement);
  const places = [...old.querySelectorAll(".scroll")].map((list) => ({ top: list.scrollTop, left: list.scrollLeft }));
  localize(fresh);
  old.replaceWith(fresh);
  fresh.querySelectorAll(".scroll").forEach((list, i) => list.scrollTo(places[i] ?? {}));
  for (const one of focused ? fresh.querySelectorAll(stops) : []) {
    if (one instanceof HTMLElement && identity(one) === (focused && identity(focused))) {
      one.focus({ preventScroll: true });
      break;
    }
  }
}

/** @param {Element} stop */
function identity(stop) {
  return stop.getAttribute("href") ?? stop.getAttribute("aria-label");
}

/** Returns why it could not, if so. */
async function refresh() {
  const answer = await fetch(location.href).catch(() => null);
  if (!answer?.ok) {
    if (answer?.status === 401) {
      return "You are signed out; run gpuacct web for a new link";
    }
    return answer && answer.status < 500 ? "The server refuses this page now; reload it to see why" : "The server does not answer";
  }
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  for (const old of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(old.id);
    if (fresh) {
      replace(old, fresh);
    }
  }
  document.dispatchEvent(new Event("refreshed"));
  return "";
}

/** A page that is slow to make is asked for less often. */
async function stayLive() {
  const notice = /** @type {HTMLElement} */ (document.getElementById("stale"));
  let freshMs = Date.now();
  let restMs = REFRESH_MS;
  while (document.querySelector("[data-live]")) {
    await new Promise((resume) => setTimeout(resume, restMs));
    if (document.hidden) {
      await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    }
    if (getSelection()?.type !== "Range") {
      const startMs = performance.now();
      const trouble = await refresh().catch(() => "The server's answer was cut off");
      restMs = Math.min(6 * REFRESH_MS, Math.max(REFRESH_MS, 20 * (performance.now() - startMs)));
      freshMs = trouble ? freshMs : Date.now();
      notice.hidden = !trouble;
      notice.textContent = trouble && `${trouble}. These figures are from ${localTime(freshMs, true)}.`;
    }
  }
}

localize(document);
for (const form of document.forms) {
  form.addEventListener("formdata", ({ formData }) => {
    if (formData.get("zone") === "") {
      formData.set("zone", Intl.DateTimeFormat().resolvedOptions().timeZone);
    }
    for (const [name, value] of [...formData]) {
      if (value === "") {
        formData.delete(name);
      }
    }
  });
}
stayLive();
