// Talking to the server. Paths are relative, so each carries the launch's token.

const GONE = "The server does not answer. Start lookwise review again, and open its new address.";

export async function request(route, query = {}, body = undefined) {
  const post = { method: "POST", headers: { "content-type": "application/json" } };
  const options = body && { ...post, body: JSON.stringify(body) };
  const response = await fetch(`api/${route}?${new URLSearchParams(query)}`, options).catch(() => {
    throw new Error(GONE);
  });
  if (response.ok) return response;
  if (response.status === 403) throw new Error(GONE);
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Error(typeof detail === "string" ? detail : detail[0].msg);
}

export const json = async (...what) => (await request(...what)).json();

/** Read what `packing.py` wrote. */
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
