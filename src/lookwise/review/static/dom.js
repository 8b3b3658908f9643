// Building the page. Strings only ever become text nodes, so no name can become markup.

const SVG = "http://www.w3.org/2000/svg";
const ICONS = {
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  back: "M10 3.5L5.5 8l4.5 4.5",
  on: "M6 3.5L10.5 8 6 12.5",
  first: "M4 3.5v9M12 3.5L7.5 8l4.5 4.5",
  last: "M12 3.5v9M4 3.5L8.5 8 4 12.5",
  undo: "M5.5 2.5L2.5 5.5l3 3M3 5.5h6.5a3.75 3.75 0 010 7.5H6",
  redo: "M10.5 2.5l3 3-3 3M13 5.5H6.5a3.75 3.75 0 000 7.5H10",
  sound: "M2 6h2.5L8 3v10l-3.5-3H2zM10.5 6a3 3 0 010 4M12.5 4a6 6 0 010 8",
  silent: "M2 6h2.5L8 3v10l-3.5-3H2zM11 6l3.5 4M14.5 6L11 10",
  less: "M3.5 8h9",
  more: "M3.5 8h9M8 3.5v9",
  eye: "M1.5 8C4 3 12 3 14.5 8 12 13 4 13 1.5 8zM8 6.5a1.5 1.5 0 100 3 1.5 1.5 0 000-3",
  folder: "M2 3.5h4l1.5 2H14v7H2z",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  done: "M3 8.5l3.5 3.5L13 4.5",
};

/**
 * Make an element from its tag and classes, such as `button.primary`.
 * @returns {any}
 */
export function el(description, properties = {}, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = Object.assign(document.createElement(tag || "div"), properties);
  element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter((child) => child || child === 0));
  return element;
}

const shown = new WeakMap();

/** Fill an element only if `content` has changed, so that no button goes from under a click. */
export function refill(element, content, build) {
  const text = JSON.stringify(content);
  if (shown.get(element) !== text) fill(element, build());
  shown.set(element, text);
}

/** @param {keyof typeof ICONS | string} name */
export function icon(name) {
  const [picture, path] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
  path.setAttribute("d", ICONS[name]);
  picture.setAttribute("viewBox", "0 0 16 16");
  picture.setAttribute("class", `icon ${name}`);
  return fill(picture, path);
}

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const percent = (share) => `${Math.floor(share * 100 + 1e-6)}%`;
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const badge = (kind, text = kind) => el(`span.badge.${kind}`, {}, text);
export const note = (text, kind = "warn") => el(`p.note.${kind}`, {}, text);

export function clock(ms, decimals = 3) {
  const seconds = Number((ms / 1000).toFixed(decimals));
  const rest = (seconds % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${Math.floor(seconds / 60)}:${rest}`;
}

export function meter(share) {
  const bar = el(".meter", {}, el("span"));
  bar.firstChild.style.width = `${100 * Math.min(share, 1)}%`;
  bar.classList.toggle("full", share >= 1);
  return bar;
}

let fading;

export function toast(text, kind = "") {
  const box = Object.assign(document.getElementById("toast"), { textContent: text });
  box.className = `shown ${kind}`;
  clearTimeout(fading);
  fading = setTimeout(() => box.classList.remove("shown"), kind === "bad" ? 9000 : 4000);
}

/** A button that waits for its work, and tells of any failure. */
export function button(label, work, classes = "") {
  const element = el(`button${classes}`, { type: "button" }, label);
  element.onclick = async () => {
    element.disabled = true;
    try {
      await work();
    } catch (error) {
      toast(error.message, "bad");
    }
    element.disabled = false;
  };
  return element;
}

/** Commands to copy into a terminal. */
export function commandBox(commands) {
  const text = commands.join("\n");
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied."));
  return el(".command", {}, el("pre", {}, text), button("Copy", copy, ".small"));
}
