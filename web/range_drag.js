// A drag across a plot chooses a range. Plotly's own would also take the finger that scrolls the page.
import { make } from "./dom.js";

const LEAST_PIXELS = 8;

/**
 * Calls `onRanges` with [from, to] for x and for y, as shares of the axes. A finger or a pen drags only while `area`
 * has the class "armed". `isMap` says whether the drag has a height.
 */
export function watchDrags(area, isMap, onRanges) {
  area.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
  area.addEventListener("pointerdown", (down) => {
    const frame = down.target.closest(".nsewdrag")?.getBoundingClientRect();
    if (!frame || down.button !== 0 || !down.isPrimary || (down.pointerType !== "mouse" && !area.classList.contains("armed"))) return;
    down.preventDefault();
    area.setPointerCapture(down.pointerId);
    const band = make("div", { className: "band" });
    document.body.append(band);
    const within = (place, low, high) => Math.min(Math.max(place, low), high);
    const boxTo = ({ clientX, clientY }) => {
      const [left, right] = [down.clientX, within(clientX, frame.left, frame.right)].sort((a, b) => a - b);
      const [top, bottom] = isMap ? [down.clientY, within(clientY, frame.top, frame.bottom)].sort((a, b) => a - b) : [frame.top, frame.bottom];
      return new DOMRect(left, top, right - left, bottom - top);
    };
    const ended = new AbortController();
    const on = (kind, listener) => area.addEventListener(kind, listener, { signal: ended.signal });
    on("pointermove", (move) => {
      const { left, top, width, height } = boxTo(move);
      Object.assign(band.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    });
    on("pointerup", (up) => {
      const box = boxTo(up);
      if (Math.min(box.width, box.height) < LEAST_PIXELS) return;
      onRanges([[box.left, box.right].map((x) => (x - frame.left) / frame.width), [box.bottom, box.top].map((y) => (frame.bottom - y) / frame.height)]);
    });
    on("lostpointercapture", () => {
      ended.abort();
      band.remove();
    });
  });
}
