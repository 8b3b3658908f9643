// Chooses the page from the address.

import { json, server, watchServer } from "./api.js";
import { app, askCoder, clipNamed, link, loadListing, showPage } from "./app.js";
import { el } from "./dom.js";
import { showList } from "./list.js";
import { showSetup } from "./setup.js";
import { showRun, showStart } from "./start.js";
import { showTables } from "./tables.js";

/** @type {import("./editor.js").Editor | null} */
let editor = null;
let leaving = new AbortController();

/** The list does not wait for these. */
const editors = () =>
  Promise.all([import("./screen.js"), import("./room.js"), import("./blind.js")]);

async function route() {
  const { hash } = location;
  await editor?.settled(); // no code that was typed is dropped
  if (hash !== location.hash) return;
  leaving.abort();
  leaving = new AbortController();
  editor = null;
  const { signal } = leaving;
  try {
    await show(new URLSearchParams(hash.slice(1)), signal);
  } catch (error) {
    const back = el("a.button", { href: app.listing ? link() : "#" }, "Go back");
    if (!signal.aborted) showPage("", el(".sheet", {}, el("p", {}, error.message), back));
  }
}

async function show(place, signal) {
  const [folder, view, name] = ["folder", "view", "name"].map((key) => place.get(key));
  if (!folder || !app.launch) app.launch = await json("launch");
  if ((folder ?? "") !== server.folder) app.listing = null;
  server.folder = folder ?? "";
  document.title = "lookwise";
  if (app.launch.is_app && !folder) {
    if (view === "setup") return showSetup(place.get("source"), signal);
    return view === "run" ? showRun(signal) : showStart(signal);
  }
  if (!name || !app.listing) await loadListing();
  app.coder ??= app.launch.coder;
  if (!app.coder) await askCoder();
  const clip = clipNamed(name);
  if (signal.aborted) return;
  document.title = `${clip?.label ?? app.listing.folder} – lookwise`;
  if (!clip) await (view === "tables" ? showTables(signal) : showList(signal));
  const [{ ScreenEditor }, { RoomEditor }, { BlindEditor }] = await editors();
  if (!clip || signal.aborted) return;
  const Ordinary = clip.command === "room" ? RoomEditor : ScreenEditor;
  editor = new (place.has("blind") ? BlindEditor : Ordinary)(clip, signal);
  await editor.open();
}

addEventListener("trouble", () => {
  document.getElementById("offline").textContent = server.trouble;
});
addEventListener("hashchange", route);
route();
watchServer();
