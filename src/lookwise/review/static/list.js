// The recordings, the worst first, and the state of blind coding.

import { json } from "./api.js";
import { ask, el, field, fill, meter, percent, toast } from "./dom.js";

const isDone = (row, goal) => Boolean(row.excluded) || row.checked >= goal;

export function showList(app) {
  const { folder, recordings, goal, notes } = app.listing;
  const links = recordings.map((row) => rowOf(app, row, goal));
  const screens = recordings.filter((row) => row.command !== "room");
  const done = screens.filter((row) => isDone(row, goal)).length;
  const filter = el("input", { type: "search", placeholder: "Filter by name, verdict or coder" });
  filter.oninput = () => {
    const wanted = filter.value.toLowerCase();
    for (const link of links) link.hidden = !`${link.textContent} ${link.firstChild.title}`.toLowerCase().includes(wanted);
  };
  const titles = ["Recording", "Quality", "Why", "Checked", "By"];
  const head = el(".row.head", {}, titles.map((title) => el("span", {}, title)));
  const table = el(".table", {}, head, links);
  const blind = el("section.card", { id: "blind" });
  const aim = `Check the most doubtful ${percent(goal)} of each recording. The worst come first.`;
  const main = el("main", { onkeydown: (event) => move(event, links) });
  fill(main, notes.map((note) => el("p.note", {}, note)), el(".tools", {}, filter, aim), table);
  const count = screens.length > 0 && el("span.dim", {}, `${done} of ${screens.length} done`);
  const header = el("header", {}, el("h1", {}, folder), count, el(".gap"), app.coderButton());
  fill(app.root, el(".list", {}, header, main, el("aside", {}, screens.length > 0 && blind)));
  links[Math.max(0, recordings.findIndex((row) => !isDone(row, goal)))]?.focus();
  if (screens.length) showBlind(app, blind).catch((error) => toast(error.message, "bad"));
}

function move(event, links) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const shown = links.filter((link) => !link.hidden);
  shown[shown.indexOf(document.activeElement) + step]?.focus();
}

function rowOf(app, row, goal) {
  const verdict = row.excluded ? "excluded" : row.verdict;
  const why = row.excluded || row.reasons.join("; ");
  const progress = row.command !== "room" && [meter(row.checked / goal), percent(row.checked)];
  return el(
    "a.row",
    { href: app.link(row.name) },
    el("span.name", { title: row.name }, el("bdi", {}, row.label)),
    el("span", {}, el(`span.badge.${verdict || "plain"}`, {}, verdict || row.command)),
    el("span.dim", { title: why }, why),
    el("span.progress", {}, progress),
    el("span.dim", {}, row.coders.join(", ")),
  );
}

async function showBlind(app, card) {
  const { coders, left, notes } = await json("blind", { coder: app.coder });
  const score = el("div", { id: "agreement" });
  const draw = el("button", { onclick: () => drawSample(app, card) }, "Draw a sample");
  const start = left.length > 0 && el("a.button.primary", { href: app.link(left[0], true) }, "Code blind");
  const about = "Code a random sample of trials without seeing the machine's codes, and get the "
    + "agreement figure for your methods section.";
  fill(
    card,
    el("h2", {}, "Blind coding"),
    el("p.dim", {}, about),
    coders.map(([name, done, all]) =>
      el("p.progress", {}, el("b", {}, name), meter(done / all), `${done} of ${all} trials`)),
    el(".buttons", {}, start, draw),
    notes.map((note) => el("p.note", {}, note)),
    score,
  );
  if (!coders.some(([, done]) => done)) return;
  fill(score, (await json("agreement")).map((sentence) => el("blockquote", {}, sentence)));
}

async function drawSample(app, card) {
  const about = "The present codes of the sample are frozen now, and hidden from these coders "
    + "until they have coded it. Recordings without trials are cut into stretches of 10 s. "
    + "A draw cannot be taken back.";
  const body = [
    el("p", {}, about),
    field("Coder", "first", { required: true, value: app.coder }),
    field("Second coder, if any", "second"),
    field("Percent of the trials", "share", { type: "number", required: true, min: 1, max: 100, value: 20 }),
  ];
  const answer = await ask("Draw a blind sample", body, "Draw");
  if (!answer) return;
  const coders = [answer.first, answer.second].filter((name) => name.trim());
  try {
    toast("Drawing…");
    const { drawn } = await json("blind", { coder: app.coder }, { coders, share: answer.share / 100 });
    toast(`Trials drawn: ${drawn}`);
    await showBlind(app, card);
  } catch (error) {
    toast(error.message, "bad");
  }
}
