// Saying what kind of study a folder holds. Each answer is a field of the server's `Plan`.

import { json } from "./api.js";
import { showPage } from "./app.js";
import { choice, field, tick } from "./dialogs.js";
import { button, commandBox, counted, el, fill, note } from "./dom.js";
import { fileField, pickFolder } from "./picker.js";
import { Preview } from "./preview.js";

const TABLES = [".csv", ".tsv", ".txt", ".xlsx"];
/** @type {Record<string, [string, string]>} */
const STUDIES = {
  sides: ["Two sides", "Preferential looking, or looking while listening: left, right or away."],
  single: ["One display", "Habituation, or violation of expectation: on the screen or away."],
  three: ["Three places", "Left, centre and right, or away."],
  room: ["A room", "Several people in a wide view: who looks at whom, and at what."],
};
/**
 * @typedef {object} Question It has `options`, the `endings` of a file, or an input's `type`.
 * @property {string} name
 * @property {string[]} kinds The kinds of study that take it.
 * @property {string} label
 * @property {[unknown, string][]} [options]
 * @property {string[] | null} [endings] With null, it is a folder.
 * @property {string} [type]
 */

/** @type {Question[]} */
const QUESTIONS = [
  {
    name: "mirrored",
    kinds: ["screen"],
    label: "Is the picture mirrored?",
    options: [
      [undefined, "I don’t know"],
      [false, "No"],
      [true, "Yes: writing reads backwards"],
    ],
  },
  {
    name: "camera",
    kinds: ["screen", "lookit"],
    label: "Where is the camera?",
    options: [
      [undefined, "I don’t know"],
      ["top", "Above the screen"],
      ["bottom", "Below the screen"],
      ["left", "On the participant’s left"],
      ["right", "On the participant’s right"],
      ["between", "Between two screens"],
    ],
  },
  {
    name: "participant",
    kinds: ["screen", "lookit"],
    label: "Who takes part?",
    options: [
      [undefined, "The youngest in view"],
      ["child", "A child"],
      ["adult", "An adult"],
    ],
  },
  {
    name: "sounds",
    kinds: ["screen", "lookit"],
    label: "The stimuli’s sounds, to time trials by",
    endings: null,
  },
  {
    name: "areas",
    kinds: ["screen", "lookit"],
    label: "Named areas of the screen, in place of sides",
    endings: [...TABLES, ".json"],
  },
  {
    name: "calibration",
    kinds: ["screen"],
    label: "A table of known targets, if any",
    endings: TABLES,
  },
  {
    name: "trials",
    kinds: ["screen"],
    label: "A table of trials (or mark them later)",
    endings: TABLES,
  },
  {
    name: "design",
    kinds: ["lookit"],
    label: "A table with each trial’s target and condition, if any",
    endings: TABLES,
  },
  {
    name: "regions",
    kinds: ["room"],
    label: "Regions from LabelMe (or draw them later)",
    endings: [".json"],
  },
  {
    name: "fps",
    kinds: ["room"],
    label: "Frames a second, for keypoint files only",
    type: "number",
  },
  {
    name: "visits",
    kinds: ["screen"],
    label: "Each folder’s videos are one visit",
    type: "checkbox",
  },
  {
    name: "join",
    kinds: ["room"],
    label: "Each folder’s files are one camera’s, in order",
    type: "checkbox",
  },
];

export async function showSetup(source, signal) {
  const [found, run] = await Promise.all([json("survey", { path: source }), json("run")]);
  if (signal.aborted) return;
  const isLookit = found.lookit_videos > 0;
  const guess = isLookit ? "lookit" : found.videos ? "screen" : "room";
  const answers =
    run?.plan.source === found.path
      ? run.plan
      : { kind: guess, layout: "sides", source: found.path, out: found.out };
  const [questions, commands, problem] = [el(".pairs"), el("div"), el("div")];
  const out = el("span.name.gap", {}, el("bdi"));
  const preview = found.videos && !isLookit ? new Preview(found, answers, () => update()) : null;

  const plan = () => {
    const others = QUESTIONS.filter(({ kinds }) => !kinds.includes(answers.kind)).map(
      ({ name }) => name,
    );
    if (answers.kind === "room") others.push("layout", "face", "crop");
    if (answers.areas) others.push("layout");
    return Object.fromEntries(Object.entries(answers).filter(([name]) => !others.includes(name)));
  };
  const update = async () => {
    out.firstChild.textContent = answers.out;
    preview?.draw();
    fill(
      commands,
      await json("commands", {}, plan()).then(commandBox, (error) => note(error.message, "bad")),
    );
  };
  const set = (changes) => {
    Object.assign(answers, changes);
    update();
  };
  const showQuestions = () => {
    const own = QUESTIONS.filter(({ kinds }) => kinds.includes(answers.kind));
    fill(
      questions,
      own.map((one) => lineFor(one, answers[one.name], (value) => set({ [one.name]: value }))),
    );
  };
  const card = ([study, [title, about]]) => {
    const checked = study === (answers.kind === "room" ? "room" : answers.layout);
    const onchange = () => {
      set(
        study === "room"
          ? { kind: "room" }
          : { kind: isLookit ? "lookit" : "screen", layout: study },
      );
      showQuestions();
    };
    return el(
      "label.option",
      {},
      el("input", { type: "radio", name: "study", checked, onchange }),
      el("b", {}, title),
      el("span.dim", {}, about),
    );
  };
  const changeOut = async () => {
    const path = await pickFolder("In which folder should the results go?");
    if (path) set({ out: path });
  };
  const start = async () => {
    try {
      await json("run", {}, plan());
      location.hash = "#view=run";
    } catch (error) {
      fill(problem, note(error.message, "bad"));
    }
  };
  const holds = isLookit
    ? `A Lookit download with ${counted(found.lookit_videos, "video")}`
    : counted(found.videos || found.json_files, found.videos ? "video" : "keypoint file");
  const form = el(
    "section",
    {},
    el("h1", {}, "What kind of study is it?"),
    el("p.dim", {}, `${holds}, in ${found.path}`),
    el(
      ".options",
      {},
      Object.entries(STUDIES)
        .filter(([study]) => !(isLookit && study === "room"))
        .map(card),
    ),
    questions,
    el(
      ".field",
      {},
      "The results go to",
      el(".line", {}, out, button("Change…", changeOut, ".small")),
    ),
    el("details", {}, el("summary", {}, "The commands that do the same"), commands),
  );
  const footer = el(
    ".buttons.pinned",
    {},
    problem,
    el("a.button", { href: "#" }, "Back"),
    button("Start coding", start, ".primary"),
  );
  showPage("", el(preview ? ".columns.even" : ".sheet", {}, form, preview?.element), footer);
  showQuestions();
  update();
}

/** @param {Question} question */
function lineFor({ name, label, options, endings, type }, value, set) {
  if (endings !== undefined) return fileField(label, endings, set, value);
  let line;
  if (options) {
    const place = Math.max(
      options.findIndex(([one]) => one === value),
      0,
    );
    line = choice(
      label,
      name,
      options.map(([, text], number) => [number, text]),
      place,
    );
    line.onchange = ({ target }) => set(options[target.value][0]);
  } else if (type === "checkbox") {
    line = tick(label, name, value);
    line.onchange = ({ target }) => set(target.checked || undefined);
  } else {
    line = field(label, name, { type, step: "any", value: value ?? "" });
    line.onchange = ({ target }) => set(Number(target.value) || undefined);
  }
  return line;
}
