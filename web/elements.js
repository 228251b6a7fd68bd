// The shells of <pagelm-chat> and <pagelm-extract>. A shell paints its markup while Python starts
// and reports its life cycle through `_signal`. All behaviour is in pagelm.ui.

const files = new Map();

function read(name) {
  if (!files.has(name)) {
    const text = fetch(new URL(`ui/${name}`, import.meta.url)).then((response) => {
      if (!response.ok) throw new Error(`${response.url} gave HTTP ${response.status}`);
      return response.text();
    });
    files.set(name, text);
  }
  return files.get(name);
}

async function paint(element, kind) {
  const [markup, ...styles] = await Promise.all(
    [`${kind}.html`, "base.css", `${kind}.css`].map(read),
  );
  if (element.shadowRoot) return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles.join("\n"));
  const root = element.attachShadow({ mode: "open" });
  root.adoptedStyleSheets = [sheet];
  root.innerHTML = markup;
}

// PyScript's scripts may yet take an element over, and give it its tools and its conversation.
const scriptsRan = new Promise((resolve) => globalThis.addEventListener?.("py:all-done", resolve));

/** Until Python listens, Enter in a chat marks the message as one to send. */
function noteEarlyEnter(element, event) {
  const [box] = event.composedPath();
  const enter = event.key === "Enter" && !event.shiftKey && !event.isComposing;
  if (element._signal || !enter || box !== element.shadowRoot?.getElementById("input")) return;
  event.preventDefault();
  element._entered = Boolean(box.value.trim());
  const note = element._entered ? "This will be sent as soon as Python has started." : "";
  element.shadowRoot.getElementById("activity").textContent = note;
}

async function sendEarlyMessage(element) {
  if (document.querySelector("script[type=py], py-script")) await scriptsRan;
  if (element.checkVisibility()) element._signal?.("entered");
}

function showFailure(element, error) {
  const cause = String(error?.message ?? error).trim().split("\n").at(-1);
  const message = `Python could not start: ${cause} Reload the page to try again.`;
  const notice = Object.assign(document.createElement("p"), { textContent: message });
  notice.className = "notice error";
  notice.role = "alert";
  // The app has one status for all of its views.
  const own = element.shadowRoot?.getElementById("status") ?? element;
  (document.querySelector("[data-pagelm-status]") ?? own).replaceChildren(notice);
  const detail = { name: "UnavailableError", message };
  element.dispatchEvent(new CustomEvent("pagelm-error", { detail, bubbles: true, composed: true }));
}

function shell(kind, boot) {
  return class extends HTMLElement {
    static observedAttributes = ["system", "schema", "multiple", "conversation", "fallback"];
    #tools;

    constructor() {
      super();
      // A value set before the element was defined would hide the accessor below.
      this.#tools = Object.getOwnPropertyDescriptor(this, "tools")?.value;
      delete this.tools;
      if (kind === "chat") this.addEventListener("keydown", (event) => noteEarlyEnter(this, event));
    }

    get tools() {
      return this.#tools;
    }

    set tools(tools) {
      this.#tools = tools;
      this._signal?.("tools");
    }

    async connectedCallback() {
      if (this._signal) return;
      if (this._attach) return this._attach(this); // mounted from Python, removed, and now back
      try {
        const [python] = await Promise.allSettled([boot(), paint(this, kind)]);
        if (python.status === "rejected") throw python.reason;
        if (!this.isConnected || this._signal) return;
        const elements = python.value.pyimport("pagelm.ui._elements");
        elements.connect(this);
        elements.destroy();
        if (this._entered) await sendEarlyMessage(this);
      } catch (error) {
        showFailure(this, error);
      }
    }

    disconnectedCallback() {
      // An element that is only being moved is back before the microtask runs.
      queueMicrotask(() => this.isConnected || this._signal?.("removed"));
    }

    attributeChangedCallback(name, before, after) {
      if (before !== after) this._signal?.(name);
    }
  };
}

export function defineElements(boot) {
  for (const kind of ["chat", "extract"]) {
    const name = `pagelm-${kind}`;
    if (!customElements.get(name)) customElements.define(name, shell(kind, boot));
  }
}
