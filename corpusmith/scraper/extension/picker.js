// The content script: tells the service worker what the user points at or fills in. It learns nothing itself.
globalThis.corpusmithPicker ??= (() => {
  const CLICKABLE = "a, button, summary, [role=button], [type=submit], [type=button], [type=image], [onclick]";
  const CHANGES_SETTLE = 1500;
  const overlay = corpusmithOverlay;
  // No other document has these numbers, so the server can tell a later snapshot of this one.
  const firstNumber = (1e6 + Math.floor(Math.random() * 1e8)) * 1e7;
  let looking = null, reportedUrl = null;
  let state = { isOn: false }, pointed = null, widened = null, typedIn = null, submittedAt = -Infinity, isPassing = false;

  const isPicking = () => state.isOn && ["field", "next", "detail"].includes(state.mode);
  const isRecording = () => state.isOn && state.mode === "form";
  // A page's scripts can make up events, but not trusted ones.
  const isUsers = (event) => event.isTrusted && event.target !== overlay.host;
  const looksClickable = (element) => element.closest(CLICKABLE) || getComputedStyle(element).cursor === "pointer";
  const send = (name, more) => chrome.runtime.sendMessage({ name, key: state.key, ...more }).catch(overlay.hide);

  function report(name, element, more = {}) {
    reportedUrl = location.href;
    const html = corpusmithSnapshot.take({ skip: overlay.host, firstNumber });
    return send(name, { url: location.href, html, number: element && corpusmithSnapshot.numberOf(element), ...more });
  }

  // A card often lies under one transparent link, so look for the text or the picture that is really there.
  function elementAt(event) {
    const { clientX: x, clientY: y } = event, top = event.composedPath()[0];
    const isUnderPointer = (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
    const showsText = (node) => {
      const range = new Range();
      range.selectNodeContents(node);
      return node instanceof Text && node.data.trim() && [...range.getClientRects()].some(isUnderPointer);
    };
    const showsSomething = (element) => element instanceof HTMLImageElement || [...element.childNodes].some(showsText);
    const found = state.mode === "field" && [top, ...document.elementsFromPoint(x, y).slice(0, 6)].find(showsSomething);
    return (found || top).closest("svg")?.parentElement ?? (found || top);
  }

  function onMove(event) {
    const element = isPicking() && isUsers(event) ? elementAt(event) : null;
    if (element !== pointed) widened = pointed = element;
    if (state.isOn) overlay.hover(widened);
  }

  function widen() {
    if (!widened?.parentElement || widened.parentElement === document.body) return false;
    widened = widened.parentElement;
    overlay.hover(widened);
    return true;
  }

  // What the page adds or swaps by itself must be highlighted too.
  function lookSoon(milliseconds) {
    if (milliseconds < CHANGES_SETTLE) {
      clearTimeout(looking);
      looking = null;
    }
    looking ??= setTimeout(async () => {
      const isWanted = state.isOn && !document.hidden && Object.keys(state.colours).length;
      if (isWanted) await report("look", null, { isNew: location.href !== reportedUrl });
      looking = null;
    }, milliseconds);
  }

  async function onPick(event) {
    onMove(event);
    const element = widened, { mode } = state;
    if (mode !== "field" && !(looksClickable(element) || element.querySelector(CLICKABLE)?.textContent.trim() === element.textContent.trim())) {
      return send("notice", { text: "That is no link or button." });
    }
    await report("pick", element);
    if (mode !== "detail") return;
    const link = element.closest("a[href]") ?? element.querySelector("a[href]");
    if (link && /^https?:/.test(link.href) && !link.getAttribute("href").startsWith("#")) return location.assign(link.href);
    isPassing = true;
    element.click();
    isPassing = false;
  }

  function labelOf(element) {
    const label = element.labels?.[0]?.textContent.replace(element.textContent, "");
    const words = label ?? (element.matches("input, select, textarea") ? "" : element.innerText);
    return (words?.trim() || element.ariaLabel || element.placeholder || element.name || element.value || "").slice(0, 40);
  }

  function noteFilled() {
    const control = typedIn;
    typedIn = null;
    if (!control?.matches("input, select, textarea")) return;
    if (["password", "file"].includes(control.type)) return send("notice", { text: "Passwords and files are not recorded." });
    const choice = control.selectedOptions?.[0]?.text ?? control.value;
    const value = ["checkbox", "radio"].includes(control.type) ? (control.checked ? "yes" : "no") : choice;
    report("step", control, { action: "fill", value, label: labelOf(control) });
  }

  function onRecorded(event) {
    const element = event.composedPath()[0];
    if (event.type === "input") {
      if (typedIn !== element) noteFilled();
      typedIn = element;
    } else if (event.type === "change") {
      noteFilled();
    } else if (event.key === "Enter" && element.matches("input")) {
      typedIn = element;
      noteFilled();
      submittedAt = event.timeStamp;
      report("step", element, { action: "submit", value: "", label: "", isLast: true });
    } else if (event.type === "click" && event.timeStamp - submittedAt > 200) { // Enter also clicks the form's button
      const isControl = element.closest("label, select, textarea, input");
      const button = element.closest(CLICKABLE) ?? (!isControl && looksClickable(element) ? element : null);
      if (!button) return;
      noteFilled();
      const isLast = Boolean(button.form) && ["submit", "image"].includes(button.type);
      report("step", button, { action: "click", value: "", label: labelOf(button), isLast });
    }
  }

  function onEvent(event) {
    if (isPassing || !isUsers(event)) return;
    if (isRecording()) return onRecorded(event);
    if (!isPicking() || ["input", "change"].includes(event.type) || event.button > 1) return;
    if (event.type === "keydown" && !(event.key === "ArrowUp" && widen())) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (event.type !== "click" || event.detail > 1) return;
    focus(); // so that a name that is being typed in the panel is taken
    onPick(event);
  }

  addEventListener("pointermove", onMove, true);
  for (const type of ["pointerdown", "pointerup", "mousedown", "mouseup", "click", "keydown", "input", "change"]) {
    addEventListener(type, onEvent, true);
  }
  addEventListener("pageshow", () => (reportedUrl = null));
  for (const type of ["pageshow", "popstate", "visibilitychange"]) addEventListener(type, () => lookSoon(300));
  const isContent = (node) => node instanceof Element && node !== overlay.host;
  const observer = new MutationObserver((records) => records.some((one) => [...one.addedNodes].some(isContent)) && lookSoon(CHANGES_SETTLE));

  chrome.runtime.onMessage.addListener((message, _, reply) => {
    reply(overlay.host.isConnected);
    if (message.widen) widen();
    if (message.backTo === location.href) lookSoon(0);
    else if (message.backTo) history.back();
    if (!message.key) return;
    const isNew = !state.isOn;
    state = message;
    if (!state.isOn) {
      observer.disconnect();
      return overlay.hide();
    }
    overlay.show(state);
    if (!isNew) return;
    observer.observe(document, { childList: true, subtree: true });
    lookSoon(0);
  });
  return true;
})();
