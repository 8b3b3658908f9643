// What all pages share: the launch, the coder, the open folder's list, and the header.

import { json, server } from "./api.js";
import { ask, field } from "./dialogs.js";
import { el, fill, toast } from "./dom.js";

const CODER = `${location.pathname}coder`;

export const app = {
  root: document.getElementById("page"),
  /** @type {{is_app: boolean, coder: string, user: string, folders: object, sound: any}} */
  launch: null,
  coder: sessionStorage.getItem(CODER),
  /** @type {Listing | null} */
  listing: null,
  filter: { text: "", onlyOpen: false },
};

/** Give the address of a page of the open folder. With nothing more, it is the list. */
export const link = (place = {}) => `#${new URLSearchParams({ folder: server.folder, ...place })}`;

export async function loadListing() {
  app.listing = await json("recordings");
}

export const clipNamed = (name) => app.listing.recordings.find((clip) => clip.name === name);
export const visitOf = (name) => app.listing.visits.find((visit) => visit.clips.includes(name));

/** @param {Visit} visit */
export function passesFilter(visit) {
  const { label, verdict, why, excluded, coders, clips, done } = visit;
  const words = [label, verdict, why, excluded && `excluded ${excluded}`, ...coders, ...clips];
  const isFound = words.join(" ").toLowerCase().includes(app.filter.text.trim().toLowerCase());
  return isFound && !(done && app.filter.onlyOpen);
}

/** Open the next recording that is not done, among those that the list's filter shows. */
export async function toNextRecording(name) {
  await loadListing();
  const visits = app.listing.visits.filter((one) => passesFilter(one) || one.clips.includes(name));
  const names = visits.flatMap((visit) => visit.clips);
  const place = names.indexOf(name);
  const done = new Set(app.listing.recordings.filter((one) => one.done).map((one) => one.name));
  const next = [...names.slice(place + 1), ...names.slice(0, place)].find((one) => !done.has(one));
  if (next === undefined) toast("No other recording in the list is left to check.", "good");
  location.hash = link(next === undefined ? {} : { name: next });
}

export async function askCoder() {
  const known = [...new Set(app.listing.visits.flatMap((visit) => visit.coders))];
  const name = { required: true, pattern: ".*\\S.*", value: app.coder ?? app.launch.user };
  do {
    const body = [
      "Your name is saved with each of your edits.",
      field("Name or initials", "coder", name, known),
    ];
    const answer = await ask({ title: "Who is coding?", body, action: "Start" });
    app.coder = answer?.coder.trim() ?? app.coder;
  } while (!app.coder);
  sessionStorage.setItem(CODER, app.coder);
}

export function coderButton() {
  const change = () => askCoder().then(() => dispatchEvent(new Event("hashchange")));
  return el("button.coder", { title: "Change coder", onclick: change }, app.coder);
}

/** Show a page under the header. `tab` is the page's name, if it is one of the open folder's. */
export function showPage(tab, ...content) {
  const brand = [el("img", { src: "icon.svg", alt: "" }), "lookwise"];
  const home = el(app.launch?.is_app ? "a.brand" : "span.brand", { href: "#" }, brand);
  const tabs = Object.entries({ Recordings: {}, "Tables and report": { view: "tables" } }).map(
    ([label, place]) =>
      el("a", { href: link(place), ariaCurrent: label === tab ? "page" : null }, label),
  );
  const study = tab && [
    el("h1", {}, app.listing.folder),
    el("nav.tabs", {}, tabs),
    el(".gap"),
    coderButton(),
  ];
  fill(app.root, el(".page", {}, el("header", {}, home, study), el("main", {}, content)));
}
