// Moving about the map, and selecting on it. The address holds what is selected, and the server says which posts those are.
import { PAPER, asPng, asSvg, boundsOf, paint, prepared, scaleToFit, sceneOf } from "./drawing.js";

const CHOICES = ["area", "post", "topic", "theme", "label"];
const MOST_CORNERS = 100;
const [LEAST_ZOOM, MOST_ZOOM] = [0.7, 200];
const figure = document.getElementById("post-map");
const [canvas, tip, search, lassoButton, panel, side, status] = ["canvas", ".map-tip", "#map-search", "#map-lasso", "#map-selected", ".map-side", "[role=status]"].map((each) => figure.querySelector(each));
const context = canvas.getContext("2d");
const picture = document.createElement("canvas");
const query = new URLSearchParams(location.search);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

async function fetched(url, signal) {
  const response = await fetch(url, { signal });
  if (response.ok && !response.redirected) return response;
  throw new Error("The map could not be reached. Reload the page.");
}

function showFault(error) {
  if (error.name === "AbortError") return;
  panel.replaceChildren(Object.assign(document.createElement("p"), { className: "notice error", textContent: error.message }));
  Object.assign(panel, { hidden: false, ariaBusy: false });
}

const points = await fetched(`${figure.dataset.points}?${query}`).then((response) => response.json()).then(prepared, (error) => {
  showFault(error);
  throw error;
});
const rowOf = new Map(points.key.map((key, row) => [key, row]));
const whole = { x: points.bounds.x, y: points.bounds.y, zoom: 1 };
// An edit leaves the page and comes back, to the same view.
const remembered = JSON.parse(sessionStorage.getItem(location.pathname));
let view = remembered ?? whole;
let scene, lit, path, frame, flight, asking, hovered = -1;
addEventListener("pagehide", () => sessionStorage.setItem(location.pathname, JSON.stringify(view)));

// Drawing

const size = () => ({ width: canvas.clientWidth, height: canvas.clientHeight });
const colourOf = (name) => getComputedStyle(figure).getPropertyValue(`--${name}`).trim();

function draw() {
  frame = null;
  scene = sceneOf(points, view, size(), lit);
  const pixels = { width: Math.round(scene.width * devicePixelRatio), height: Math.round(scene.height * devicePixelRatio) };
  for (const each of [canvas, picture]) Object.assign(each, pixels).getContext("2d").scale(devicePixelRatio, devicePixelRatio);
  paint(picture.getContext("2d"), scene, Object.fromEntries(Object.keys(PAPER).map((name) => [name, colourOf(name)])));
  drawMarks();
  figure.dataset.state = "drawn";
}

const redraw = () => (frame ??= requestAnimationFrame(draw));

// What follows the pointer goes over a copy of the picture, so that no dot is drawn again.
function drawMarks() {
  context.drawImage(picture, 0, 0, scene.width, scene.height);
  Object.assign(context, { strokeStyle: colourOf("ink"), lineWidth: 1.5 });
  const area = query.get("area")?.split("_") ?? [];
  const corners = path ?? area.flatMap((x, at) => (at % 2 ? [] : [scene.toScreen(x, area[at + 1])]));
  context.beginPath();
  for (const corner of corners) context.lineTo(...corner);
  if (!path) context.closePath();
  context.setLineDash([5, 4]);
  context.stroke();
  context.setLineDash([]);
  for (const row of [hovered, rowOf.get(Number(query.get("post")))].filter((each) => each >= 0)) {
    context.beginPath();
    context.arc(...scene.toScreen(points.x[row], points.y[row]), 7, 0, 2 * Math.PI);
    context.stroke();
  }
  if (canvas.matches(":focus-visible")) {
    context.strokeRect(scene.width / 2 - 8, scene.height / 2, 16, 0);
    context.strokeRect(scene.width / 2, scene.height / 2 - 8, 0, 16);
  }
}

// Moving

// Zoom by a factor about a spot on the screen, and shift by some pixels.
function move(factor, [x, y] = [scene.width / 2, scene.height / 2], [across, down] = [0, 0]) {
  cancelAnimationFrame(flight);
  const [unit, zoom] = [scaleToFit(points.bounds, scene), clamp(view.zoom * factor, LEAST_ZOOM, MOST_ZOOM)];
  const along = (middle, offset, shift) => clamp(middle + (offset / view.zoom - (offset + shift) / zoom) / unit, 0, 65535);
  view = { x: along(view.x, x - scene.width / 2, across), y: along(view.y, y - scene.height / 2, down), zoom };
  hover(-1);
  redraw();
}

function flyTo(goal) {
  const [from, started] = [view, performance.now()];
  const isStill = matchMedia("(prefers-reduced-motion)").matches;
  cancelAnimationFrame(flight);
  hover(-1);
  (function step() {
    const done = isStill ? 1 : 1 - (1 - Math.min((performance.now() - started) / 350, 1)) ** 3;
    const between = (start, end) => start + (end - start) * done;
    view = { x: between(from.x, goal.x), y: between(from.y, goal.y), zoom: 1 / between(1 / from.zoom, 1 / goal.zoom) };
    draw();
    if (done < 1) flight = requestAnimationFrame(step);
  })();
}

function flyToSelected() {
  if (!lit?.size) return;
  const bounds = boundsOf(points, lit, 0.04);
  const zoom = (0.6 * scaleToFit(bounds, size())) / scaleToFit(points.bounds, size());
  flyTo({ x: bounds.x, y: bounds.y, zoom: clamp(zoom, 1, 8) });
}

// Reading

// The nearest dot within reach, by preference a selected one, or -1.
function rowAt([x, y], reach) {
  const [[mapX, mapY], [further]] = [scene.toMap(x, y), scene.toMap(x + reach, y)];
  const nearest = (rows) => {
    let [best, least] = [-1, (further - mapX) ** 2];
    for (const row of rows) {
      const square = (points.x[row] - mapX) ** 2 + (points.y[row] - mapY) ** 2;
      if (square < least) [best, least] = [row, square];
    }
    return best;
  };
  const row = nearest(lit ?? []);
  return row < 0 ? nearest(points.key.keys()) : row;
}

const cards = new Map();
async function hover(row) {
  if (row === hovered) return;
  hovered = row;
  canvas.classList.toggle("pointing", row >= 0);
  tip.hidden ||= row < 0;
  drawMarks();
  if (row < 0) return;
  if (!cards.has(row)) {
    await new Promise((done) => setTimeout(done, 40));
    if (row !== hovered) return;
    const card = await fetched(`${figure.dataset.post}?post=${points.key[row]}`).then((response) => response.text(), showFault);
    if (!card) return;
    cards.set(row, card);
  }
  if (row !== hovered) return;
  const category = points.byNumber.get(points.number[row]);
  tip.innerHTML = cards.get(row);
  if (category) tip.prepend(Object.assign(document.createElement("b"), { textContent: category.name }));
  tip.style.setProperty("--colour", category?.colour ?? points.grey);
  Object.assign(tip, { hidden: false }).style.left = 0;
  const [x, y] = scene.toScreen(points.x[row], points.y[row]);
  tip.style.left = `${clamp(x + 14, 0, scene.width - tip.offsetWidth)}px`;
  tip.style.top = `${y + 14 + tip.offsetHeight > scene.height ? y - 14 - tip.offsetHeight : y + 14}px`;
}

// Selecting

// A new choice replaces the last, and the search narrows either.
function select(choice) {
  for (const name of CHOICES) query.delete(name);
  for (const entry of Object.entries(choice)) query.set(...entry);
  return showSelected();
}

async function showSelected() {
  if (search.value.trim()) query.set("q", search.value);
  else query.delete("q");
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  asking?.abort();
  asking = new AbortController();
  const isAny = ["q", ...CHOICES].some((name) => query.has(name));
  try {
    panel.ariaBusy = true;
    panel.innerHTML = isAny ? await (await fetched(`${figure.dataset.selected}?${query}`, asking.signal)).text() : "";
  } catch (error) {
    return showFault(error);
  }
  Object.assign(panel, { hidden: !isAny, ariaBusy: false });
  const keys = panel.firstElementChild?.dataset.drawn.match(/\d+/g) ?? [];
  const isDimming = isAny && (!query.has("post") || query.has("q"));
  lit = isDimming ? new Set(keys.map((key) => rowOf.get(Number(key))).filter((row) => row >= 0)) : null;
  status.textContent = isAny ? `${panel.querySelector("h2").textContent} selected` : "";
  side.scrollTop = 0;
  htmx.trigger(panel, "htmx:load");
  redraw();
}

function selectArea(corners) {
  const step = Math.ceil(corners.length / MOST_CORNERS);
  const kept = corners.filter((_, at) => at % step === 0);
  if (kept.length > 2) select({ area: kept.flatMap((corner) => scene.toMap(...corner)).map(Math.round).join("_") });
}

function selectAt(spot, reach) {
  const row = rowAt(spot, reach);
  if (row >= 0 && lit && !lit.has(row)) search.value = "";
  select(row < 0 ? {} : { post: points.key[row] });
  hover(row); // On a phone, the panel may be out of sight.
}

function clear() {
  search.value = "";
  hover(-1);
  select({});
}

// Pointers: one drags or draws, and two pinch.

const pointers = new Map();
let travelled = 0;
const spotOf = ({ offsetX, offsetY }) => [offsetX, offsetY];

canvas.addEventListener("pointerdown", (event) => {
  if (event.button) return;
  canvas.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, spotOf(event));
  travelled = pointers.size > 1 ? Infinity : 0;
  path = pointers.size === 1 && (event.shiftKey || lassoButton.ariaPressed === "true") ? [spotOf(event)] : null;
});

canvas.addEventListener("pointermove", (event) => {
  const [before, now] = [pointers.get(event.pointerId), spotOf(event)];
  if (!before) return hover(rowAt(now, 10));
  pointers.set(event.pointerId, now);
  const shift = [now[0] - before[0], now[1] - before[1]];
  const other = [...pointers.values()].find((each) => each !== now);
  const apart = ([x, y]) => Math.max(Math.hypot(x - other[0], y - other[1]), 1);
  travelled += Math.hypot(...shift);
  if (path) {
    path.push(now);
    hover(-1);
    drawMarks();
  } else if (other) {
    move(apart(now) / apart(before), [(before[0] + other[0]) / 2, (before[1] + other[1]) / 2], shift.map((each) => each / 2));
  } else {
    move(1, now, shift);
  }
});

for (const ending of ["pointerup", "pointercancel"]) {
  canvas.addEventListener(ending, (event) => {
    const corners = path;
    path = null;
    if (!pointers.delete(event.pointerId) || ending === "pointercancel") return;
    if (travelled < 6) {
      selectAt(spotOf(event), event.pointerType === "touch" ? 22 : 10);
    } else if (corners) {
      lassoButton.ariaPressed = false;
      selectArea(corners);
    }
    drawMarks();
  });
}

canvas.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hover(-1));
canvas.addEventListener("dblclick", (event) => move(2, spotOf(event)));
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  // A pinch on a touchpad comes as small turns of the wheel with Ctrl.
  move(2 ** clamp(-event.deltaY / (event.deltaMode ? 8 : event.ctrlKey ? 60 : 250), -0.6, 0.6), spotOf(event));
}, { passive: false });

// Keys and buttons

const pan = (across, down) => () => move(1, undefined, [40 * across, 40 * down]);
const KEYS = {
  ArrowLeft: pan(1, 0), ArrowRight: pan(-1, 0), ArrowUp: pan(0, 1), ArrowDown: pan(0, -1),
  "+": () => move(1.5), "=": () => move(1.5), "-": () => move(1 / 1.5), 0: () => flyTo(whole),
  Enter: () => selectAt([scene.width / 2, scene.height / 2], scene.width),
  a: () => selectArea([[0, 0], [scene.width, 0], [scene.width, scene.height], [0, scene.height]]),
  Escape: clear,
};
canvas.addEventListener("keydown", (event) => {
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
for (const change of ["focus", "blur"]) canvas.addEventListener(change, drawMarks);

let typing;
search.addEventListener("input", () => {
  clearTimeout(typing);
  query.delete("post");
  typing = setTimeout(showSelected, 200);
});

figure.addEventListener("click", async ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  const { zoom, saveMap } = button.dataset;
  if (button === lassoButton) button.ariaPressed = button.ariaPressed !== "true";
  if (zoom) flyTo(zoom === "0" ? whole : { ...view, zoom: clamp(view.zoom * zoom, LEAST_ZOOM, MOST_ZOOM) });
  if (saveMap) save(saveMap);
  if ("clear" in button.dataset) {
    clear();
    search.focus({ preventScroll: true, focusVisible: false });
  }
  if (button.closest(".map-legend")) {
    await select({ [button.name]: button.value });
    panel.querySelector("[data-clear]")?.focus({ preventScroll: true });
    flyToSelected();
  }
});

async function save(format) {
  const paper = sceneOf(points, view, scene.width < 720 ? { width: 900, height: 640 } : size(), lit);
  const blob = await (format === "svg" ? asSvg : asPng)(paper, figure.dataset.note);
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: `post-map.${format}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

draw();
new ResizeObserver(redraw).observe(canvas);
for (const medium of ["(prefers-color-scheme: dark)", "print"]) matchMedia(medium).addEventListener("change", draw);
await showSelected();
if (query.has("topic") || query.has("theme")) flyToSelected();
