// Drawing on canvases, and the colour of each look.

// Okabe and Ito's colours, which stay apart for colour-blind eyes.
const COLOURS = ["#56b4e9", "#e69f00", "#00c88c", "#d683b1", "#f0e442", "#a99bf5", "#f0796b"];
const FIXED = {
  left: COLOURS[0],
  right: COLOURS[1],
  center: COLOURS[2],
  on: COLOURS[2],
  away: COLOURS[3],
  none: "#9aa4b2",
  unknown: "#7c8594",
  missing: "#7c8594",
};
const styles = new Map(Object.entries(FIXED).map(([text, colour]) => [text, { text, colour }]));
const FREE = [0, 1, 2, 4, 5, 6].map((place) => COLOURS[place]).concat("#8fd3c7", "#c9a27a");

/**
 * A look or target keeps its colour for as long as the page is open.
 * @returns {Style}
 */
export function styleOf(text) {
  const place = (styles.size - Object.keys(FIXED).length) % FREE.length;
  if (!styles.has(text)) styles.set(text, { text, colour: FREE[place] });
  return styles.get(text);
}

/**
 * Size a canvas to its box, clear it, and give a pen that works in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function penOf(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height };
}

export function arrow(pen, [x, y], [toX, toY]) {
  const angle = Math.atan2(toY - y, toX - x);
  const barb = Math.min(9, Math.hypot(toX - x, toY - y) / 2);
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(toX, toY);
  for (const turn of [-0.5, 0.5]) {
    pen.moveTo(toX, toY);
    pen.lineTo(toX - barb * Math.cos(angle + turn), toY - barb * Math.sin(angle + turn));
  }
  pen.stroke();
}

export function ring(pen, [x, y], radius, colour) {
  pen.strokeStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
}

/** Write on a dark plate above a point, and never off the canvas. */
export function tag(pen, text, [x, y], colour) {
  const width = pen.measureText(text).width + 8;
  const [left, top] = [Math.min(x, pen.canvas.clientWidth - width), Math.max(y - 18, 0)];
  pen.fillStyle = "#14171cd9";
  pen.fillRect(left, top, width, 17);
  pen.fillStyle = colour;
  pen.fillText(text, left + 4, top + 9);
}

export function polygon(pen, corners, colour, name = "") {
  pen.beginPath();
  for (const [x, y] of corners) pen.lineTo(x, y);
  pen.closePath();
  [pen.strokeStyle, pen.fillStyle] = [colour, `${colour}22`];
  pen.fill();
  pen.stroke();
  if (name) tag(pen, name, corners[0], colour);
}

/** Follow a pointer from its press on an element until it is let go. */
export function drag(element, press, move, drop) {
  element.setPointerCapture(press.pointerId);
  const ending = new AbortController();
  const options = { signal: ending.signal };
  const end = (event) => {
    ending.abort();
    drop(event.type === "pointerup");
  };
  element.addEventListener("pointermove", move, options);
  element.addEventListener("pointerup", end, options);
  element.addEventListener("pointercancel", end, options);
}
