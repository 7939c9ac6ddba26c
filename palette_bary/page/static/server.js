// Requests to the server. Addresses are relative, so they carry the secret in the page's own.

export class Refusal extends Error {
  constructor(kind, message) {
    super(message);
    this.kind = kind; // "stopped", "superseded", "exists" or "refused".
  }
}

async function request(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Refusal("stopped", "The server has stopped");
  }
  if (response.ok) return response;
  if (response.status === 403) throw new Refusal("stopped", "Another server has taken its place");
  if (response.status !== 409) throw new Refusal("refused", `the server says ${response.status}`);
  const { kind, error } = await response.json();
  throw new Refusal(kind, error);
}

export async function ask(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method, headers, body: JSON.stringify(body) })).json();
}

// A browser has six connections, and some must stay free for the controls.
const MOST_DOWNLOADS = 3;
let downloads = 0;
const waiting = [];

// Gives null if `isWanted` says no by the time that its turn comes.
async function download(number, what, query, isWanted, read) {
  if (downloads < MOST_DOWNLOADS) downloads++;
  else await new Promise((resolve) => waiting.push(resolve));
  try {
    if (!isWanted()) return null;
    return await read(await request(`images/${number}/${what}?${new URLSearchParams(query)}`));
  } finally {
    if (waiting.length) waiting.shift()();
    else downloads--;
  }
}

export function getPicture(number, side, query, isWanted) {
  return download(number, side, query, isWanted, async (response) => ({
    bitmap: await createImageBitmap(await response.blob()),
    fullSize: response.headers.get("Full-Size").split(",").map(Number),
  }));
}

export function getTable(number, way, query, isWanted) {
  const read = async (response) => new Float32Array(await response.arrayBuffer());
  return download(number, way, query, isWanted, read);
}
