// The first page of `lookwise app`, and the page of a run.

import { json, repeat } from "./api.js";
import { app, showPage } from "./app.js";
import { button, commandBox, counted, el, icon, meter, note, percent, refill } from "./dom.js";
import { pickFolder } from "./picker.js";

const POLL_MS = 500;
const TITLES = {
  running: "Working on your study",
  stopping: "Stopping…",
  stopped: "Stopped",
  failed: "The run could not go on",
  done: "Your study is coded",
};

const setupLink = (source) => `#${new URLSearchParams({ view: "setup", source })}`;

async function openResults(path) {
  location.hash = `#folder=${await json("open", {}, { path })}`;
}

async function newStudy() {
  const check = async (path) => {
    const { videos, lookit_videos: lookit, json_files: keypoints } = await json("survey", { path });
    if (!videos && !lookit && !keypoints)
      throw new Error("This folder holds no videos. Open the one that does.");
  };
  const source = await pickFolder("Which folder holds the videos, or the Lookit download?", check);
  if (source) location.hash = setupLink(source);
}

export async function showStart(signal) {
  const run = await json("run");
  if (signal.aborted) return;
  const way = (title, about, action) =>
    button([el("h2", {}, title), el("span.dim", {}, about)], action, ".way-in");
  const opened = Object.entries(app.launch.folders).map(([key, path]) =>
    el("a.item", { href: `#folder=${key}` }, icon("folder"), path),
  );
  showPage(
    "",
    el(
      ".sheet.start",
      {},
      el("h1", {}, "Where do people look?"),
      el(
        "p.dim",
        {},
        "lookwise codes your videos, you check its doubts, and it writes the tables. Nothing leaves this computer.",
      ),
      el(
        ".pairs",
        {},
        way(
          "Code new videos",
          "A folder of webcam or room videos, or a Lookit download.",
          newStudy,
        ),
        way(
          "Open earlier results",
          "Check and correct them, code blind, and get tables and a report.",
          () => pickFolder("Which folder holds the results?", openResults),
        ),
      ),
      run &&
        el(
          "a.item",
          { href: "#view=run" },
          icon("play"),
          `${TITLES[run.state]}: ${run.plan.source}`,
        ),
      opened,
    ),
  );
}

export async function showRun(signal) {
  let run = await json("run");
  if (!run) return location.replace("#");
  const [title, steps, buttons, problems] = [el("h1"), el(".steps"), el(".buttons"), el("div")];
  const send = async (route, body) => {
    run = await json(route, {}, body);
    update();
  };
  const update = () => {
    const { state, plan, failures, warnings } = run;
    title.textContent =
      TITLES[state] +
      (state === "done" && failures.length ? `, but ${failures.length} failed` : "");
    refill(steps, run, () => run.steps.map((step, place) => stepLine(run, step.title, place)));
    about.hidden = state === "done" || state === "failed";
    const isOver = !["running", "stopping"].includes(state);
    refill(buttons, [state], () => [
      state === "running" && button("Stop", () => send("stop", {})),
      state === "stopped" && button("Go on", () => send("run", plan), ".primary"),
      isOver &&
        state !== "failed" &&
        button(
          state === "done" ? "Check the results" : "Check what is done",
          () => openResults(plan.out),
          state === "done" ? ".primary" : "",
        ),
      isOver && el("a.button", { href: setupLink(plan.source) }, "Change the settings"),
    ]);
    refill(problems, [failures, warnings], () => [
      failures.map((failure) => note(failure, "bad")),
      warnings.length > 0 &&
        el(
          "details",
          {},
          el("summary", {}, counted(warnings.length, "warning")),
          warnings.map((one) => note(one)),
        ),
    ]);
  };
  const about = el(
    "p.dim",
    {},
    "You can stop at any time. What is done is kept, also if the computer is turned off.",
  );
  const commands = el(
    "details",
    {},
    el("summary", {}, "The commands that repeat this run"),
    commandBox(run.steps.map((step) => step.command)),
  );
  if (signal.aborted) return;
  showPage("", el(".sheet", {}, title, about, el(".card", {}, steps, buttons), problems, commands));
  update();
  repeat(() => send("run"), POLL_MS, signal);
}

function stepLine({ step, share, name, left_s: left, state }, title, place) {
  if (place < step) return el(".step.done", {}, icon("done"), title);
  if (place > step) return el(".step.dim", {}, icon("less"), title);
  const time =
    left === null || state !== "running"
      ? ""
      : left < 60
        ? "under a minute left"
        : `about ${Math.round(left / 60)} min left`;
  const detail = [percent(share), time, name.split("/").at(-1)].filter(Boolean).join(" · ");
  return el(".step", {}, icon("on"), el("b", {}, title), meter(share), el("span.dim", {}, detail));
}
