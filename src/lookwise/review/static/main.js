// Chooses the page from the address, and keeps the coder's name.

import { json } from "./api.js";
import { ask, el, field, fill } from "./dom.js";
import { showList } from "./list.js";
import { RoomEditor } from "./room.js";
import { ScreenEditor } from "./screen.js";

const app = {
  root: document.getElementById("page"),
  coder: sessionStorage.getItem(location.pathname),
  listing: null,

  link: (name, blind = false) => `#${new URLSearchParams({ name, ...(blind && { blind }) })}`,

  coderButton: () =>
    el("button.quiet", { title: "Change coder", onclick: () => askCoder().then(route) }, app.coder),
};

async function askCoder() {
  const body = [
    el("p", {}, "Your name is saved with each of your edits."),
    field("Name or initials", "coder", { required: true, value: app.coder ?? "" }),
  ];
  do app.coder = (await ask("Who is coding?", body, "Start"))?.coder.trim() || app.coder;
  while (!app.coder);
  sessionStorage.setItem(location.pathname, app.coder);
}

let editor = null;

async function route() {
  editor?.close();
  editor = null;
  const { hash } = location;
  const place = new URLSearchParams(hash.slice(1));
  const name = place.get("name");
  try {
    if (!name || !app.listing) app.listing = await json("recordings");
    app.coder ??= app.listing.coder;
    if (!app.coder) await askCoder();
    if (hash !== location.hash) return;
    const row = app.listing.recordings.find((row) => row.name === name);
    document.title = `${row?.label ?? app.listing.folder} – lookwise review`;
    if (!row) return showList(app);
    editor = new (row.command === "room" ? RoomEditor : ScreenEditor)(app, name, place.has("blind"));
    await editor.open();
  } catch (error) {
    const back = el("a", { href: "#" }, "Back to the recordings");
    fill(app.root, el(".failure", {}, el("p", {}, error.message), back));
  }
}

addEventListener("hashchange", route);
route();
