// The map as a picture. A scene says where each dot and name goes, and a canvas or an SVG file shows it.

export const PAPER = { ink: "#1b1f24", surface: "#ffffff", muted: "#57606b" };
const FONT = "system-ui, sans-serif";
const FINER_FROM = 1.7;
const FEW_NAMES = 14;
const LINE_LETTERS = 20;
const DIMMED = 0.15;
// Where a name may stand instead of its own spot, in its own widths and heights.
const NUDGES = [[0, 0], [0, -0.35], [0, 0.35], [0.25, 0], [-0.25, 0]];
const ruler = document.createElement("canvas").getContext("2d");

// The points that the server sent, with what drawing and picking need.
export function prepared(points) {
  const byNumber = new Map(points.names.map((each) => [each.number, each]));
  const byColour = new Map([[points.grey, []]]);
  points.number.forEach((number, row) => {
    const colour = byNumber.get(number)?.colour ?? points.grey;
    if (!byColour.has(colour)) byColour.set(colour, []);
    byColour.get(colour).push(row);
  });
  return { ...points, byNumber, byColour, bounds: boundsOf(points, points.key.keys(), 0.0005) };
}

// The box around some rows, less a share at each edge, so that one stray does not set it.
export function boundsOf(points, rows, trim) {
  rows = [...rows];
  const cut = Math.floor(rows.length * trim);
  const [xs, ys] = [points.x, points.y].map((axis) => Uint16Array.from(rows, (row) => axis[row]).sort());
  const [left, right, top, bottom] = [xs[cut], xs.at(-1 - cut), ys[cut], ys.at(-1 - cut)].map((each) => each ?? 0);
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: Math.max(right - left, 500), height: Math.max(bottom - top, 500) };
}

export const scaleToFit = (bounds, { width, height }) => Math.min((width - 50) / bounds.width, (height - 50) / bounds.height);

// `view` has the middle's x and y, and a zoom that is 1 for the whole map. `lit` marks the selected rows.
export function sceneOf(points, view, size, lit) {
  const scale = scaleToFit(points.bounds, size) * view.zoom;
  const toScreen = (x, y) => [(x - view.x) * scale + size.width / 2, (y - view.y) * scale + size.height / 2];
  const toMap = (x, y) => [(x - size.width / 2) / scale + view.x, (y - size.height / 2) / scale + view.y];
  const room = Math.sqrt((size.width * size.height) / Math.max(points.key.length, 1));
  const radius = Math.min(Math.max(room * 0.19, 0.7) * view.zoom ** 0.55, 5);
  const isFew = lit && lit.size < points.key.length / 20;
  const [dim, bright] = [[], []];
  for (const [colour, rows] of points.byColour) {
    const [own, others] = [[], []];
    for (const row of rows) {
      const x = (points.x[row] - view.x) * scale + size.width / 2;
      const y = (points.y[row] - view.y) * scale + size.height / 2;
      if (x > -5 && y > -5 && x < size.width + 5 && y < size.height + 5) (!lit || lit.has(row) ? own : others).push(x, y);
    }
    dim.push({ colour, dots: others, radius, opacity: DIMMED, inking: 0 });
    const opacity = colour === points.grey && !lit ? 0.4 : 0.8;
    bright.push({ colour, dots: own, radius: isFew ? Math.max(radius, 2.4) : radius, opacity, inking: isFew ? 0.25 : 0 });
  }
  return { ...size, toScreen, toMap, layers: [...dim, ...bright], names: placed(wantedNames(points, view, size, lit), size, toScreen) };
}

// From afar, themes, with a word for the larger topics between them. From near, topics. Each comes with its looks.
function wantedNames(points, view, size, lit) {
  const counts = new Map();
  for (const row of lit ?? []) counts.set(points.number[row], (counts.get(points.number[row]) ?? 0) + 1);
  const countOf = (each) => counts.get(each.number) ?? 0;
  const isLit = (each) => countOf(each) > lit?.size / 30;
  const names = points.names.toSorted((a, b) => countOf(b) - countOf(a));
  const less = size.width < 500 ? 2 : 0;
  const styled = (height, weight, most, gap) => (each) => ({
    ...each, height: Math.max(height - less, 10), weight, gap, lines: wrapped(each.name, most), opacity: lit && !isLit(each) ? 0.5 : 1,
    isRaised: isLit(each) && view.zoom < FINER_FROM, // or it would hide the few dots that were asked for
  });
  const brief = (each) => styled(11, 400, 1, 22)({ ...each, name: each.name.split(", ")[0] });
  if (names.length <= FEW_NAMES || view.zoom > 4) return names.map(styled(14, 600, less ? 2 : 3, 8));
  if (view.zoom >= FINER_FROM || !(lit || points.groups.length)) return names.map(styled(12, 600, 2, 10));
  if (lit) return names.map((each) => (isLit(each) ? styled(13, 700, 2, 10) : brief)(each));
  const hasRoom = points.groups.length < FEW_NAMES;
  return [...points.groups.map(styled(hasRoom ? 16 : 14, 700, 2, 8)), ...(hasRoom ? names.map(brief) : [])];
}

// The first come first. A name with no room waits for a closer look.
function placed(wanted, size, toScreen) {
  const corner = { x: 0, y: size.height, width: 280, tall: 96 }; // for the buttons, or a saved picture's note
  const taken = [corner];
  for (const each of wanted) {
    const [x, y] = toScreen(...each.at);
    if (x < 0 || y < 0 || x > size.width || y > size.height) continue;
    const font = `${each.weight} ${each.height}px ${FONT}`;
    ruler.font = font;
    const width = Math.max(...each.lines.map((line) => ruler.measureText(line).width)) + each.gap;
    const tall = each.lines.length * each.height * 1.15 + each.gap;
    const spots = NUDGES.map(([across, down]) => ({
      x: Math.min(Math.max(x + across * width, width / 2), size.width - width / 2),
      y: Math.min(Math.max(y + (down - 0.7 * each.isRaised) * tall, tall / 2), size.height - tall / 2),
    }));
    const isFree = (spot) => taken.every((other) => Math.abs(other.x - spot.x) * 2 > other.width + width || Math.abs(other.y - spot.y) * 2 > other.tall + tall);
    const spot = spots.find(isFree);
    if (spot) taken.push({ ...each, ...spot, width, tall, font });
  }
  return taken.slice(1);
}

// Lines end after a name's phrases where they can, and whole phrases are left off before one is cut.
function wrapped(name, most) {
  const lines = [];
  for (const phrase of name.split(/(?<=,) /)) {
    for (const piece of phrase.length > LINE_LETTERS + 6 ? phrase.split(" ") : [phrase]) {
      if (lines.length && `${lines.at(-1)} ${piece}`.length <= LINE_LETTERS) lines.push(`${lines.pop()} ${piece}`);
      else lines.push([...piece].length > 28 ? `${[...piece].slice(0, 27).join("")}…` : piece);
    }
  }
  if (lines.length <= most) return lines;
  const last = lines[most - 1];
  return [...lines.slice(0, most - 1), last.endsWith(",") ? last.slice(0, -1) : `${last}…`];
}

const lineY = (name, line) => name.y + (line - (name.lines.length - 1) / 2) * name.height * 1.15;

// A name needs much of the ink's colour to be read, and a dot needs a little on a dark page.
function inked(colour, ink, share = 0.65) {
  const part = (hex, at) => parseInt(hex.slice(at, at + 2), 16);
  return `rgb(${[1, 3, 5].map((at) => Math.round((1 - share) * part(colour, at) + share * part(ink, at)))})`;
}

export function paint(context, scene, { ink, surface }) {
  context.globalAlpha = 1;
  context.fillStyle = surface;
  context.fillRect(0, 0, scene.width, scene.height);
  glow(context, scene);
  for (const { colour, dots, radius, opacity, inking } of scene.layers) {
    Object.assign(context, { fillStyle: inked(colour, ink, inking + (ink === PAPER.ink ? 0 : 0.15)), globalAlpha: opacity });
    // So small a square looks round, and is drawn several times as fast.
    const isTiny = radius * context.getTransform().a < 1.6;
    for (let at = 0; at < dots.length; at += 2) {
      if (isTiny) {
        context.fillRect(dots[at] - 0.9 * radius, dots[at + 1] - 0.9 * radius, 1.8 * radius, 1.8 * radius);
      } else {
        context.beginPath();
        context.arc(dots[at], dots[at + 1], radius, 0, 2 * Math.PI);
        context.fill();
      }
    }
  }
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round", lineWidth: 3.5, strokeStyle: surface });
  for (const name of scene.names) {
    Object.assign(context, { font: name.font, fillStyle: inked(name.colour, ink), globalAlpha: 0.85 * name.opacity });
    name.lines.forEach((line, at) => context.strokeText(line, name.x, lineY(name, at)));
    context.globalAlpha = name.opacity;
    name.lines.forEach((line, at) => context.fillText(line, name.x, lineY(name, at)));
  }
  context.globalAlpha = 1;
}

// A wash of colour under the dots: some of them drawn small, and enlarged with a blur.
function glow(context, scene) {
  const [shrink, count] = [6, scene.layers.reduce((sum, layer) => sum + layer.dots.length / 2, 0)];
  const small = new OffscreenCanvas(Math.ceil(scene.width / shrink), Math.ceil(scene.height / shrink));
  const [wash, step] = [small.getContext("2d"), 2 * Math.ceil(count / 6000)];
  for (const { colour, dots, opacity } of scene.layers.filter((layer) => layer.opacity > DIMMED)) {
    Object.assign(wash, { fillStyle: colour, globalAlpha: 0.2 * opacity });
    for (let at = 0; at < dots.length; at += step) wash.fillRect(dots[at] / shrink - 1, dots[at + 1] / shrink - 1, 2, 2);
  }
  const blurred = new OffscreenCanvas(small.width, small.height);
  Object.assign(blurred.getContext("2d"), { filter: "blur(1px)" }).drawImage(small, 0, 0);
  context.globalAlpha = 0.25;
  context.drawImage(blurred, 0, 0, small.width * shrink, small.height * shrink);
}

export function asPng(scene, note) {
  const canvas = new OffscreenCanvas(3 * scene.width, 3 * scene.height);
  const context = canvas.getContext("2d");
  context.scale(3, 3);
  paint(context, scene, PAPER);
  Object.assign(context, { font: `11px ${FONT}`, fillStyle: PAPER.muted, textAlign: "left" }).fillText(note, 8, scene.height - 10);
  return canvas.convertToBlob();
}

export function asSvg(scene, note) {
  const element = (tag, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const entry of Object.entries(attributes)) made.setAttribute(...entry);
    made.append(...children);
    return made;
  };
  const { width, height } = scene;
  const layers = scene.layers.filter(({ dots }) => dots.length).map(({ colour, dots, radius, opacity, inking }) => {
    const d = dots.map((each, at) => (at % 2 ? `${each.toFixed(1)}h.01` : `M${each.toFixed(1)} `)).join("");
    return element("path", { d, stroke: inked(colour, PAPER.ink, inking), opacity, fill: "none", "stroke-width": (2 * radius).toFixed(2), "stroke-linecap": "round" });
  });
  const halo = { stroke: PAPER.surface, "stroke-width": 3.5, "stroke-linejoin": "round", "stroke-opacity": 0.85 };
  const names = scene.names.map((name) => {
    const lines = (looks) => name.lines.map((line, at) => element("text", { x: name.x, y: lineY(name, at) + 0.35 * name.height, ...looks }, line));
    const looks = { "font-size": name.height, "font-weight": name.weight, "text-anchor": "middle", opacity: name.opacity };
    return element("g", looks, ...lines({ ...halo, fill: "none" }), ...lines({ fill: inked(name.colour, PAPER.ink) }));
  });
  const noted = element("text", { x: 8, y: height - 6, "font-size": 11, fill: PAPER.muted }, note);
  const frame = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT };
  const svg = element("svg", frame, element("rect", { width, height, fill: PAPER.surface }), ...layers, ...names, noted);
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}
