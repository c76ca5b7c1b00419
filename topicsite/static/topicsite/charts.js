// Draws each chart exhibit, in the page's light or dark colours.

// Plotly's own tool bar stays off: it has a button that sends the chart to Plotly's cloud.
const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true };
const PAPER = { ink: "#1b1f24", line: "#dde1e6", surface: "#ffffff" };
let library;

function loadPlotly(source) {
  library ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src: source, onload, onerror }));
  });
  return library;
}

function pageColours() {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(Object.keys(PAPER).map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
}

// A legend above the plot takes a line for each row of names. The chart grows by those, so the plot keeps its height.
function legendHeight({ data, layout }, width) {
  const names = data.filter((trace) => trace.name && trace.showlegend !== false).map((trace) => trace.name);
  if (layout.showlegend === false || !names.length) return 0;
  const inRow = Math.max(1, Math.floor((width - 60) / (50 + 6.5 * Math.max(...names.map((name) => name.length)))));
  return 19 * (Math.ceil(names.length / inRow) - 1);
}

function themed(chart, { ink, line, surface }, width) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  const isNarrow = width < 640;
  for (const [name, part] of Object.entries((width < (layout.meta?.phoneUnder ?? 520) && layout.meta?.phone) || {})) {
    if (Array.isArray(part)) Object.assign(layout[name], part);
    else layout[name] = typeof part === "object" ? { ...layout[name], ...part } : part;
  }
  layout.height = (layout.height ?? 320) + (isNarrow ? legendHeight({ data, layout }, width) : 0);
  const axis = { gridcolor: line, linecolor: line, zerolinecolor: line, automargin: true, ticklabelstandoff: 4, title: { standoff: 10 } };
  layout.template = {
    data: { heatmap: [{ textfont: { color: ink } }] },
    layout: {
      font: { family: "system-ui, sans-serif", size: 12, color: ink },
      paper_bgcolor: surface,
      plot_bgcolor: surface,
      margin: { t: 12, r: 12, b: 36, l: 44 },
      xaxis: axis,
      yaxis: axis,
      hovermode: "closest",
      hoverlabel: { align: "left", namelength: -1 },
      legend: isNarrow ? { orientation: "h", y: 1.02, yanchor: "bottom", maxheight: 1 } : {},
    },
  };
  return { data, layout };
}

function linkOf({ points }) {
  const link = [points[0].customdata].flat()[0];
  return typeof link === "string" && /^\/[^/\\]/.test(link) ? link : null;
}

async function draw(chart) {
  chart.dataset.state = "drawing";
  if (!window.Plotly) await loadPlotly(chart.dataset.plotly);
  chart.dataset.width = chart.clientWidth;
  const figure = themed(chart, pageColours(), chart.clientWidth);
  chart.style.height = `${figure.layout.height}px`;
  await Plotly.newPlot(chart, { ...figure, config: CONFIG });
  chart.on("plotly_click", (event) => linkOf(event) && location.assign(linkOf(event)));
  chart.on("plotly_hover", (event) => chart.classList.toggle("linked", Boolean(linkOf(event))));
  chart.on("plotly_unhover", () => chart.classList.remove("linked"));
  chart.dataset.state = "drawn";
}

const drawNew = () => document.querySelectorAll(".chart:not([data-state])").forEach(draw);
drawNew();
document.addEventListener("htmx:afterSettle", drawNew);
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
  if (target.matches?.(".chart[data-state=drawn]")) Plotly.purge(target);
});
// Plotly would only stretch a chart, but a phone that is turned needs the other layout.
let resting;
addEventListener("resize", () => {
  clearTimeout(resting);
  resting = setTimeout(() => {
    for (const chart of document.querySelectorAll(".chart[data-state=drawn]")) {
      if (Math.abs(chart.clientWidth - chart.dataset.width) > 40) draw(chart);
    }
  }, 200);
});
// Paper has its own width and colours.
for (const medium of ["(prefers-color-scheme: dark)", "print"]) {
  matchMedia(medium).addEventListener("change", () => document.querySelectorAll(".chart").forEach(draw));
}

document.addEventListener("click", ({ target }) => {
  const format = target.dataset.saveChart;
  if (!format) return;
  const exhibit = target.closest(".exhibit");
  const chart = exhibit.querySelector(".chart");
  const width = Math.max(chart.clientWidth, 720, chart.layout?.meta?.phoneUnder ?? 0);
  const figure = themed(chart, PAPER, width);
  const size = { width, height: figure.layout.height, scale: format === "png" ? 3 : 1 };
  const { basis } = exhibit.dataset;
  // A picture leaves its caption behind, so it says in its corner which topics it shows.
  if (basis) figure.layout.title = { text: `Topics ${basis}`, font: { size: 9 }, x: 1, y: 0, yref: "container", xanchor: "right", yanchor: "bottom", pad: { b: 4, r: 4 } };
  const filename = basis ? `${exhibit.id}-${basis.replace(" ", "-")}` : exhibit.id;
  Plotly.downloadImage(figure, { format, filename, ...size });
});
