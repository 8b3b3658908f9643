// The study's tables, the settings that they are measured with, and the report.

import { address, json, request } from "./api.js";
import { app, showPage } from "./app.js";
import { field } from "./dialogs.js";
import { button, commandBox, el, fill, icon, note, toast } from "./dom.js";
import { fileField } from "./picker.js";

const ABOUT = {
  "trials.csv": "one row for each trial",
  "children.csv": "one row for each child and condition",
  "recordings.csv": "one row for each recording",
  "responses.csv": "one row for each Lookit response",
  "skipped.csv": "what was left out, and why",
  "timecourse.csv": "looking at the target over time",
  "targets.csv": "time on each target",
};
const STILL_BLIND =
  "You have blind trials left to code. The tables and the report would show you their codes.";
const REPORT =
  "Plots, each recording’s timeline, and a methods text for this study. It can be printed.";

export async function showTables(signal) {
  const sheet = el(".columns.even", {}, el("p.dim", {}, "Bringing the tables up to date…"));
  showPage("Tables and report", sheet);
  const make = async (changes) => {
    const made = await json("tables", {}, changes);
    if (!signal.aborted) fill(sheet, outputs(made), made.settings && settingsCard(made, make));
  };
  const { left } = await json("blind", { coder: app.coder });
  if (!left.length) return make({});
  fill(
    sheet,
    el(
      "section",
      {},
      note(STILL_BLIND),
      button("Show them anyway", () => make({})),
    ),
  );
}

async function download(file) {
  const href = URL.createObjectURL(await (await request("table", { file })).blob());
  el("a", { href, download: file.split("/").at(-1) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function outputs({ files, folder, problems }) {
  const line = (file) => {
    const name = file.split("/").at(-1);
    const words = el(
      "span.gap",
      {},
      el("b", {}, file.replace(/^measures\//, "")),
      el("span.dim", {}, ` ${ABOUT[name] ?? ""}`),
    );
    const save = Object.assign(
      button("Save a copy", () => download(file), ".small"),
      { ariaLabel: `Save ${name}` },
    );
    return el(".line", {}, icon("file"), words, save);
  };
  const report = el(
    "a.button.primary",
    { href: address("report"), target: "_blank" },
    "Open the report",
  );
  return el(
    "section",
    {},
    problems.map((problem) => note(problem)),
    el(".card.summary", {}, el("div", {}, el("h2", {}, "Report"), el("p.dim", {}, REPORT)), report),
    el(
      ".card",
      { id: "tables" },
      el("h2", {}, "Tables"),
      el("p.dim", {}, `They hold every edit, and lie in ${folder}`),
      files.map(line),
    ),
  );
}

function settingsCard({ settings, command, is_lookit: isLookit }, make) {
  const number = (label, name, value, more = {}) =>
    field(label, name, { type: "number", step: "any", value: value ?? "", ...more });
  const [from, to] = settings.window_ms ?? [];
  let trials;
  const onPick = (path) => {
    trials = path;
  };
  const form = el(
    "form.card",
    {},
    el("h2", {}, "How trials are measured"),
    el(
      ".pairs",
      {},
      number("A look away ends a trial after (ms)", "away", settings.look_away_ms[0], {
        required: true,
        min: 1,
      }),
      number("Exclude with less looking than (ms)", "looking", settings.min_looking_ms, {
        required: true,
        min: 0,
      }),
      number("Window for proportions, from (ms)", "from", from, { placeholder: "the usual" }),
      number("to (ms)", "to", to, { placeholder: "the usual" }),
      number(
        "Exclude with less coded than (%)",
        "coverage",
        Math.round(settings.min_coverage * 1e4) / 100,
        { required: true, min: 0, max: 100 },
      ),
      app.launch.is_app &&
        !isLookit &&
        fileField("Another table of trials", [".csv", ".tsv", ".txt", ".xlsx"], onPick),
    ),
    el(
      "p.dim",
      {},
      "A window counts from the word, if trials have one, and else from their start. The usual one is 300 to 1800 ms after the word, or else the whole trial.",
    ),
    el(".buttons", {}, el("button", {}, "Measure again")),
    el("details", {}, el("summary", {}, "The command that does the same"), commandBox([command])),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const { away, looking, from, to, coverage } = Object.fromEntries(new FormData(form));
    if (!from !== !to) return toast("Give both ends of the window, or neither.", "bad");
    const changes = {
      trials,
      look_away_ms: [Number(away), ...settings.look_away_ms.slice(1)],
      min_looking_ms: Number(looking),
      window_ms: from ? [Number(from), Number(to)] : null,
      min_coverage: Number(coverage) / 100,
    };
    make(changes).then(
      () => toast("The tables are measured again.", "good"),
      (error) => toast(error.message, "bad"),
    );
  };
  return form;
}
