// The blind sample: drawing it, adding a coder, and the agreement so far.

import { json, repeat } from "./api.js";
import { app, link } from "./app.js";
import { ask, field } from "./dialogs.js";
import { button, counted, el, fill, meter, note, refill, toast } from "./dom.js";

const POLL_MS = 10_000;
const ABOUT =
  "Code a random sample of trials without seeing the machine’s codes, and get the agreement " +
  "for your methods section.";

export function sampleCard(signal) {
  const card = el("section.card", { id: "blind" });
  const update = async () => {
    const progress = await json("blind", { coder: app.coder });
    refill(card, progress, () => contentOf(progress, update));
  };
  update().catch((error) => toast(error.message, "bad"));
  repeat(update, POLL_MS, signal);
  return card;
}

function contentOf({ coders, left, notes, is_coder: isCoder }, update) {
  const score = el("div", { id: "agreement" });
  if (coders.some(([, done]) => done)) {
    const quote = (sentence) => el("blockquote", {}, sentence);
    json("agreement").then(
      (sentences) => fill(score, sentences.map(quote)),
      (error) => fill(score, note(error.message)),
    );
  }
  const names = coders.map(([name]) => name).join(" and ");
  const outside = `The sample is for ${names}. As ${app.coder} you see the machine’s codes, and are then no longer blind to them.`;
  return [
    el("h2", {}, "Blind coding"),
    el("p.dim", {}, ABOUT),
    coders.map(([name, done, all]) =>
      el("p.progress", {}, el("b.gap", {}, name), meter(done / all), `${done} of ${all}`),
    ),
    !isCoder && coders.some(([, done, all]) => done < all) && note(outside),
    el(
      ".buttons",
      {},
      left.length > 0 &&
        el("a.button.primary", { href: link({ name: left[0], blind: true }) }, "Code blind"),
      button(coders.length ? "Draw more…" : "Draw a sample…", () => draw().then(update)),
      coders.length > 0 && button("Add a coder…", () => addCoder(isCoder).then(update)),
    ),
    notes.map((one) => note(one)),
    score,
  ];
}

function draw() {
  const body = [
    "The present codes of the sample are frozen now, and hidden from these coders until they have " +
      "coded it. Recordings without trials are cut into stretches of 10 s. A draw cannot be taken back.",
    field("Coder", "first", { required: true, value: app.coder }),
    field("Second coder, if any", "second"),
    field("Percent of the trials", "share", {
      type: "number",
      required: true,
      min: 1,
      max: 100,
      value: 20,
    }),
  ];
  const submit = async ({ first, second, share }) => {
    const coders = [first, second].filter((name) => name.trim());
    const { drawn } = await json("blind", { coder: app.coder }, { coders, share: share / 100 });
    toast(`${counted(drawn, "trial")} drawn.`);
  };
  return ask({ title: "Draw a blind sample", body, action: "Draw", submit });
}

function addCoder(isCoder) {
  const body = [
    "They get the same trials, and cannot be taken off again. They are blind only if they have not looked at these recordings here.",
    field("Coder", "name", { required: true, value: isCoder ? "" : app.coder }),
  ];
  const submit = (fields) => json("blind-coder", { coder: app.coder }, fields);
  return ask({ title: "Add a coder to the sample", body, action: "Add", submit });
}
