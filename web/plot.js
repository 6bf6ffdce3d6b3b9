// Drawing with Plotly, in the colours of the page or for a file.
import { saveAs } from "./dom.js";

/** These colours can be told apart with any colour vision. The first is the page's accent. */
const PALETTE = ["#1a7fc4", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c6bb1", "#b5a800", "#8c564b", "#7f8790"];
const LIGHT = { paper: "#ffffff", text: "#1b222b", grid: "#e8ebef", backdrop: "#c3cad4" };
const DARK = { paper: "#1b2129", text: "#dfe5ec", grid: "#2f3843", backdrop: "#4a5563" };

export const darkMode = matchMedia("(prefers-color-scheme: dark)");
export const currentTheme = () => (darkMode.matches ? DARK : LIGHT);
export const colourOf = (index) => PALETTE[index % PALETTE.length];

/** Plotly reads some HTML in its labels, so every text of a user or a file goes through this. */
export const plainText = (text) => text.replace(/\s+/g, " ").replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function themed(layout, theme) {
  const axis = (own) => ({ fixedrange: true, automargin: true, gridcolor: theme.grid, zerolinecolor: theme.grid, exponentformat: "power", minexponent: own.type === "log" ? 3 : 6, ...own });
  return {
    margin: { l: 48, r: 8, t: 6, b: 26 },
    showlegend: false,
    dragmode: false,
    paper_bgcolor: theme.paper,
    plot_bgcolor: theme.paper,
    ...layout,
    font: { size: 11, color: theme.text, ...layout.font },
    xaxis: axis(layout.xaxis),
    yaxis: axis(layout.yaxis),
  };
}

export function plot(element, { data, layout }) {
  return Plotly.react(element, data, themed(layout, currentTheme()), { displayModeBar: false, responsive: true });
}

/** Saves what `figureIn(theme)` returns. A file is black on white, whatever the screen shows. */
export async function savePlot(figureIn, name, format) {
  const { data, layout } = figureIn(LIGHT);
  const figure = { data, layout: themed({ ...layout, margin: { l: 70, r: 20, t: 50, b: 60 }, font: { size: 15 } }, LIGHT) };
  saveAs(await Plotly.toImage(figure, { format, width: 800, height: 560, scale: format === "png" ? 2 : 1 }), `${name}.${format}`);
}
