// Plotly reads some HTML in its labels, so it is given only numbers and our own words.

export const ACCENT = "#0868ac";

export function plot(element, traces, layout) {
  const common = { margin: { l: 48, r: 8, t: 6, b: 26 }, showlegend: false, font: { size: 11 } };
  return Plotly.react(element, traces, { ...common, ...layout }, { displayModeBar: false, responsive: true });
}
