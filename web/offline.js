// Has a static build's service worker keep this page. A first visit loads its files before that
// worker exists, so the page tells it which they were.
import manifest from "./manifest.js";
import { siteUrl } from "./site.js";

const ROOT = siteUrl(".");
const PAGE = location.href; // Before a router changes it.
const inWorker = Boolean(globalThis.WorkerGlobalScope); // PyScript gives a worker a `document`.
// A page elsewhere that embeds this site is outside the service worker's scope.
const isPageOfSite = !inWorker && location.href.startsWith(ROOT);
// Python may run in a worker, which cannot register one. It tells its page instead.
const channel = manifest.offline ? new BroadcastChannel(`pagelm-offline ${ROOT}`) : undefined;

const used = new Set();
let registration;
let asked = false;

if (channel && isPageOfSite) {
  channel.onmessage = ({ data }) => {
    note(data);
    keepForOffline();
  };
  watch(note); // From the start, since the browser remembers only a page's first 250 requests.
}

/** Call it once Python has started, which should not have to share the connection. */
export function keepForOffline() {
  if (!channel || asked) return;
  asked = true;
  if (inWorker) {
    channel.postMessage([]);
    watch((urls) => channel.postMessage(urls));
  } else if (isPageOfSite) {
    register().catch((error) => console.warn(`pagelm will not work offline: ${error.message}`));
  } else {
    const lacks = crossOriginIsolated ? "offline use" : "offline use and no threads";
    console.warn(`pagelm gives this page no ${lacks}, because it is outside ${ROOT}. Move it there.`);
  }
}

async function register() {
  if (!isSecureContext) throw new Error("The page is not served over HTTPS or from localhost.");
  navigator.serviceWorker.addEventListener("message", ({ data }) => {
    if (data?.pagelmWarning) console.warn(data.pagelmWarning);
  });
  navigator.serviceWorker.startMessages();
  registration = await navigator.serviceWorker.register(siteUrl("service-worker.js"));
  navigator.serviceWorker.addEventListener("controllerchange", () => tell([...used]));
  tell([...used]);
}

function watch(onUrls) {
  new PerformanceObserver((list) => {
    const entries = list.getEntries().filter(({ name }) => name.startsWith(ROOT));
    const files = entries.filter((each) => !/^(audio|beacon|ping|video)$/.test(each.initiatorType));
    if (files.length) onUrls(files.map(({ name }) => name));
  }).observe({ type: "resource", buffered: true });
}

function note(urls) {
  const unseen = urls.filter((url) => !used.has(url));
  for (const url of unseen) used.add(url);
  if (registration && unseen.length) tell(unseen);
}

function tell(files) {
  const worker = registration.installing ?? registration.waiting ?? registration.active;
  worker?.postMessage({ page: PAGE, files });
}
