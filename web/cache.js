import { request } from "./api.js";
import { byId, percent, whole } from "./dom.js";
import { colourOf, plot } from "./plot.js";

const MOST_POINTS = 600;
const points = [];

export async function updateCache(signal) {
  const { text } = await request("metrics", { signal });
  const [hits, misses] = ["cache", "source"].map((from) => Number(text.match(`events_total\\{from="${from}"\\} (\\d+)`)[1]));
  byId("hit-rate").textContent = percent(hits, hits + misses) || "None yet";
  byId("hits").textContent = `${whole(hits)} events from the cache and ${whole(misses)} from their sources, since the server started`;
  points.push([new Date(), hits + misses ? (100 * hits) / (hits + misses) : null]);
  if (points.length > MOST_POINTS) points.shift();
  const line = { x: points.map(([time]) => time), y: points.map(([, rate]) => rate), mode: "lines+markers", line: { color: colourOf(0) } };
  const layout = { xaxis: { type: "date", tickformat: "%H:%M:%S" }, yaxis: { range: [-2, 102], ticksuffix: "%" } };
  await plot(byId("cache-plot"), { data: [line], layout });
}
