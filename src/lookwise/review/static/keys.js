// Naming a key press, on any keyboard layout.

const BY_SIGN = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  " ": "Space",
  Escape: "Esc",
  "=": "+",
  _: "-",
  "<": ",",
  ">": ".",
};
const BY_PLACE = { BracketLeft: "[", BracketRight: "]", Comma: ",", Period: ".", Minus: "-" };

/**
 * Give a key's name, or nothing if it is a shortcut of the browser. A key that types no Latin
 * letter or known sign, as on a Cyrillic layout, is named for its place on an English keyboard.
 * @param {KeyboardEvent} event
 */
export function keyOf(event) {
  const { key, code = "" } = event;
  const isKnown = /^([\w[\],.+?-]|(?!Dead|Process)\w{2,})$/.test(key);
  const byPlace = BY_PLACE[code] ?? code.replace(/^(Key|Digit)/, "");
  const sign = BY_SIGN[key] ?? (isKnown ? key : byPlace);
  const name = sign.length === 1 ? sign.toUpperCase() : sign;
  // AltGr, which types [ and ] on many layouts, comes as Ctrl and Alt, or on a Mac as Alt.
  const isAltGr = event.altKey && /[[\]]/.test(key);
  const isChord = event.altKey || ((event.ctrlKey || event.metaKey) && name !== "Z");
  if (isChord && !isAltGr) return "";
  return event.shiftKey && /^[A-Z←→]$/.test(name) ? `Shift+${name}` : name;
}

/** Whether a key belongs to the link, button or field that has the focus. */
export function isForControl(event, name) {
  if (!(event.target instanceof Element)) return false;
  if (event.target.closest("input, select, textarea")) return true;
  return ["Enter", "Space"].includes(name) && Boolean(event.target.closest("a, button, summary"));
}
