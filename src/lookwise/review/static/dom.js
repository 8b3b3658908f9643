// Building the page. Strings only ever become text nodes, so no name can become markup.

export function el(description, properties = {}, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = Object.assign(document.createElement(tag || "div"), properties);
  element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const percent = (share) => `${Math.floor(share * 100 + 1e-6)}%`;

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
  fading = setTimeout(() => (box.className = ""), kind ? 6000 : 3000);
}

/** Show a dialog. Give its fields by name, or null if it is cancelled. */
export function ask(title, body, action) {
  const cancel = el("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = el(".buttons", {}, cancel, el("button.primary", { value: "yes" }, action));
  const form = el("form", { method: "dialog" }, el("h2", {}, title), body, buttons);
  const dialog = document.body.appendChild(el("dialog", {}, form));
  dialog.showModal();
  (form.querySelector("input, select") ?? buttons.lastChild).focus();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes" ? Object.fromEntries(new FormData(form)) : null);
    };
  });
}

export function field(label, name, properties = {}) {
  const input = el("input", { name, maxLength: 100, autocomplete: "off", ...properties });
  return el("label", {}, label, input);
}

/** Size a canvas to its box, clear it, and give a pen that works in CSS pixels. */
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
