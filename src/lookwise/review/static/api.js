// Talking to the server. Paths are relative, so each carries the launch's token.

const GONE = "lookwise is no longer running. Start it again, and open its new address.";
const PAUSED =
  "lookwise does not answer. If you pressed Ctrl+Z in its terminal, type fg there. Keep this " +
  "tab open: your last edits are waiting, and are saved as soon as it answers.";
const BEAT_MS = 1000;
const PATIENCE_MS = 4000;

export const server = {
  /** The key of the folder that this tab has open. */
  folder: "",
  /** Why nothing can be saved just now, or nothing. */
  trouble: "",
};

/** The server understood, and said no. */
export class Refusal extends Error {}

export const address = (route, query = {}) =>
  `api/${route}?${new URLSearchParams({ folder: server.folder, ...query })}`;

/** A request is never given up, since a paused server would still carry it out. */
export async function request(route, query = {}, body = undefined) {
  const post = { method: "POST", headers: { "content-type": "application/json" } };
  const options = body && { ...post, body: JSON.stringify(body) };
  const response = await fetch(address(route, query), options).catch(() => null);
  if (!response || response.status === 403) throw new Error(GONE);
  if (response.ok) return response;
  if (response.status >= 500) throw new Error("lookwise failed on that. Its terminal says why.");
  throw new Refusal((await response.json()).detail);
}

export const json = async (route, query = {}, body = undefined) =>
  (await request(route, query, body)).json();

/**
 * Read what `packing.py` wrote.
 * @returns {Promise<Codes>}
 */
export async function packed(route, query) {
  const buffer = await (await request(route, query)).arrayBuffer();
  let place = 4 + new DataView(buffer).getUint32(0, true);
  const about = JSON.parse(new TextDecoder().decode(buffer.slice(4, place)));
  for (const [name, size, length] of about.columns) {
    about[name] = new (size === 8 ? Float64Array : Float32Array)(buffer, place, length);
    place += size * length;
  }
  return about;
}

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Call `step` again and again until `signal` is aborted. `watchServer` reports a lost server. */
export async function repeat(step, pauseMs, signal) {
  for (await sleep(pauseMs); !signal.aborted; await sleep(pauseMs)) await step().catch(() => {});
}

/** Keep `server.trouble` true, and send the event `trouble` whenever it changes. */
export async function watchServer() {
  const say = (trouble) => {
    if (trouble === server.trouble) return;
    server.trouble = trouble;
    dispatchEvent(new Event("trouble"));
  };
  for (;;) {
    await sleep(BEAT_MS);
    const alarm = setTimeout(() => say(PAUSED), PATIENCE_MS);
    say(
      await json("launch").then(
        () => "",
        (error) => error.message,
      ),
    );
    clearTimeout(alarm);
  }
}
