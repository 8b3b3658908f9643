// Picking a folder or a file of this machine. A browser's own dialog would not tell its path.

import { json } from "./api.js";
import { ask } from "./dialogs.js";
import { button, el, fill, icon, note } from "./dom.js";

const MOST_SHOWN = 200;
/** Where the last dialog was. */
let lastFolder = "";

/**
 * Give the path that was picked, or null.
 * @param {string[] | null} endings Those of the files that can be picked. With none, a folder is.
 */
async function pick(title, endings, check = async (_path) => {}) {
  const [starts, way, entries] = [el(".starts"), el(".way"), el(".entries")];
  const typed = el("input", { ariaLabel: "Path", spellcheck: false });
  const entry = (shape, name, onclick) =>
    el("button.item", { type: "button", onclick }, shape && icon(shape), name);
  const fileEntry = ([name, path]) => {
    if (!endings?.some((ending) => name.toLowerCase().endsWith(ending)))
      return el("span.item.dim", {}, icon("file"), name);
    return entry("file", name, () => {
      typed.value = path;
      typed.form.requestSubmit();
    });
  };
  const open = async (path) => {
    try {
      const folder = await json("folder", { path });
      const link =
        (shape) =>
        ([name, to]) =>
          entry(shape, name, () => open(to));
      lastFolder = folder.path;
      typed.value = folder.path;
      fill(starts, folder.starts.map(link("folder")));
      fill(way, folder.above.map(link("")));
      const files = endings ? folder.files : folder.files.slice(0, MOST_SHOWN);
      fill(entries, folder.folders.map(link("folder")), files.map(fileEntry));
      if (!entries.firstChild) fill(entries, el("p.empty", {}, "This folder is empty."));
    } catch (error) {
      fill(entries, note(error.message, "bad"));
    }
  };
  await open(lastFolder);
  const body = el(".picker", {}, starts, way, entries, typed);
  const submit = () => check(typed.value);
  return (
    (await ask({ title, body, action: endings ? "Use this file" : "Use this folder", submit })) &&
    typed.value
  );
}

/** What `check` throws for a folder is shown in the dialog. */
export const pickFolder = (title, check = undefined) => pick(title, null, check);

/** A form's line for a file, or without `endings` a folder, that need not be given. */
export function fileField(label, endings, onPick, first = undefined) {
  const line = el(".line");
  const show = (path) => {
    const choose = async () => {
      const picked = await pick(label, endings);
      if (picked) set(picked);
    };
    const name = path && el("span.name.gap", { title: path }, el("bdi", {}, path));
    fill(
      line,
      name,
      button(path ? "Change…" : "Choose…", choose, ".small"),
      path && button("None", () => set(undefined), ".small"),
    );
  };
  const set = (path) => {
    show(path);
    onPick(path);
  };
  show(first);
  return el(".field", {}, label, line);
}
