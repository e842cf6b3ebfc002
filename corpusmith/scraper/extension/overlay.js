// What the extension adds to a page: the outlines, and the frame of its panel. The page can read neither.
globalThis.corpusmithOverlay ??= (() => {
  const WIDTH = 420;
  const RECORD = "#64748b", CONTROL = "#c026d3", HOVER = "#0f766e";
  const host = document.createElement("corpusmith-overlay");
  const canvas = document.createElement("canvas"), frame = document.createElement("iframe");
  host.attachShadow({ mode: "closed" }).append(canvas, frame);
  host.style.cssText = "all: initial !important; position: fixed !important; z-index: 2147483647 !important";
  canvas.style.cssText = "position: fixed; inset: 0; pointer-events: none";
  host.popover = "manual";
  frame.title = "Corpusmith";
  // A style sheet of our own makes room for the panel, so that the page's markup stays as it is.
  const room = new CSSStyleSheet();
  let lights = {}, colours = {}, hovered = null, timer = null;

  function outline(pen, element, colour, { fill = 0.16, dash = [], margin = 1 } = {}) {
    const { x, y, width, height } = Element.prototype.getBoundingClientRect.call(element);
    if (!(width || height) || y > innerHeight || y + height < 0) return;
    const box = [x - margin, y - margin, width + 2 * margin, height + 2 * margin];
    Object.assign(pen, { fillStyle: colour, strokeStyle: colour, lineWidth: dash.length ? 1 : 2, globalAlpha: fill });
    pen.fillRect(...box);
    pen.globalAlpha = 1;
    pen.setLineDash(dash);
    pen.strokeRect(...box);
  }

  // A modal dialog covers and disables all that is not inside it.
  function stayOnTop() {
    const home = [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.documentElement;
    if (host.parentNode === home) return;
    if (host.isConnected) home.moveBefore(host, null);
    else home.append(host);
    host.togglePopover(false);
    host.togglePopover(true);
  }

  function draw() {
    stayOnTop();
    Object.assign(canvas, { width: innerWidth * devicePixelRatio, height: innerHeight * devicePixelRatio });
    Object.assign(canvas.style, { width: `${innerWidth}px`, height: `${innerHeight}px` });
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    for (const [key, numbers] of Object.entries(lights)) {
      for (const element of numbers.map(corpusmithSnapshot.elementOf).filter(Boolean)) {
        if (key === "record") outline(pen, element, RECORD, { fill: 0, dash: [5, 3], margin: 2 });
        else outline(pen, element, colours[key] ?? CONTROL, key in colours ? {} : { fill: 0, margin: 4 });
      }
    }
    if (hovered?.isConnected) outline(pen, hovered, HOVER, { fill: 0.06, margin: 2 });
  }

  function show(state) {
    ({ lights, colours } = state);
    const size = state.isFolded ? "top: 80px; width: 44px; height: 150px; border-radius: 8px 0 0 8px" : `top: 0; width: ${WIDTH}px; height: 100vh`;
    frame.style.cssText = `position: fixed; right: 0; border: 0; box-shadow: 0 0 12px #0005; ${size}`;
    room.replaceSync(state.isFolded ? "" : `html { margin-right: ${WIDTH}px !important; width: auto !important }`);
    if (!document.adoptedStyleSheets.includes(room)) document.adoptedStyleSheets.push(room);
    if (!host.isConnected) frame.src = `${chrome.runtime.getURL("panel.html")}#${state.key}`;
    timer ??= setInterval(draw, 300); // the page may move things by itself
    draw();
  }

  function hide() {
    host.remove();
    room.replaceSync("");
    clearInterval(timer);
    timer = hovered = null;
  }

  function hover(element) {
    if (element === hovered) return;
    hovered = element;
    if (timer) draw();
  }

  addEventListener("scroll", () => timer && draw(), { capture: true, passive: true });
  return { host, show, hide, hover };
})();
