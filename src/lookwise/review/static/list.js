// The visits, those that need a person most first, and beside them the state of blind coding.

import { repeat } from "./api.js";
import { app, link, loadListing, passesFilter, showPage } from "./app.js";
import { badge, button, el, icon, meter, note, percent, refill } from "./dom.js";
import { sampleCard } from "./sample.js";

const POLL_MS = 2000;
const MOST_LISTED = 200;
const ORDER =
  "Poor visits come first, then those to check, then the least sure. Check the most doubtful " +
  "fifth of each recording, and all of a poor one.";

export function showList(signal) {
  const [table, notes, summary] = [
    el(".table", { onkeydown: moveFocus }),
    el("div"),
    el(".summary"),
  ];
  const filter = el("input", {
    type: "search",
    placeholder: "Find a name, verdict or coder",
    value: app.filter.text,
  });
  const onlyOpen = el("input", { type: "checkbox", checked: app.filter.onlyOpen });
  let most = MOST_LISTED;
  const showAll = () => {
    most = Number.POSITIVE_INFINITY;
    update();
  };
  const update = () => {
    app.filter = { text: filter.value, onlyOpen: onlyOpen.checked };
    const { visits, recordings } = app.listing;
    const [shown, clips] = [
      visits.filter(passesFilter),
      new Map(recordings.map((clip) => [clip.name, clip])),
    ];
    const focused = document.activeElement.getAttribute("href");
    const listed = shown
      .slice(0, most)
      .map((visit) => ({ visit, own: visit.clips.map((name) => clips.get(name)) }));
    refill(table, [listed, shown.length], () => [
      el(
        ".row.head",
        {},
        ["Visit", "Quality", "Why", "Checked", "By"].map((title) => el("span", {}, title)),
      ),
      listed.map(({ visit, own }) => rowOf(visit, own)),
      shown.length > most && button(`Show all ${shown.length}`, showAll),
      !shown.length && el("p.empty", {}, "No visit fits the filter."),
    ]);
    if (focused)
      [...table.querySelectorAll("a")].find((one) => one.getAttribute("href") === focused)?.focus();
    refill(notes, app.listing.notes, () => app.listing.notes.map((one) => note(one)));
    const next = shown.flatMap((visit) => visit.clips).find((name) => !clips.get(name).done);
    const done = visits.filter((visit) => visit.done).length;
    refill(summary, [next, done, visits.length], () => [
      el("div", {}, el("h2", {}, `${done} of ${visits.length} done`), el("p.dim", {}, ORDER)),
      next &&
        el(
          "a.button.primary",
          { href: link({ name: next }) },
          done ? "Go on checking" : "Start checking",
        ),
    ]);
  };
  filter.oninput = update;
  onlyOpen.onchange = update;
  const tools = el(".filters", {}, filter, el("label.tick", {}, onlyOpen, "Only those not done"));
  showPage(
    "Recordings",
    el(".columns", {}, el("section", {}, notes, summary, tools, table), sampleCard(signal)),
  );
  update();
  repeat(() => loadListing().then(() => signal.aborted || update()), POLL_MS, signal);
}

function moveFocus(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const links = [...event.currentTarget.querySelectorAll("a.row")];
  links[links.indexOf(document.activeElement) + step]?.focus();
}

/**
 * @param {Visit} visit
 * @param {Clip[]} clips
 */
function rowOf(visit, clips) {
  const verdict = visit.excluded ? "excluded" : visit.verdict;
  const why = visit.excluded || visit.why;
  const { name } = clips.find((clip) => !clip.done) ?? clips[0];
  const progress = visit.done
    ? [icon("done"), "done"]
    : [meter(visit.progress), percent(visit.progress)];
  const row = el(
    "a.row",
    { href: link({ name }) },
    el("span.name", { title: visit.label }, el("bdi", {}, visit.label)),
    el("span", {}, badge(verdict || "plain", verdict || clips[0].command)),
    el("span.dim.why", { title: why }, why),
    el("span.progress", {}, progress),
    el("span.dim", {}, visit.coders.join(", ")),
  );
  const chip = (clip) =>
    el(
      "a.chip",
      { href: link({ name: clip.name }), title: clip.excluded || clip.reasons.join("; ") },
      clip.done && !clip.excluded && icon("done"),
      clip.clip,
      clip.excluded
        ? badge("excluded")
        : ["poor", "check"].includes(clip.verdict) && badge(clip.verdict),
    );
  return el(".visit", {}, row, clips.length > 1 && el(".chips", {}, clips.map(chip)));
}
