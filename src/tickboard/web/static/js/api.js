// Requests to the server, and what this browser remembers.

import { dialog, el, wait } from "./dom.js";

/** @typedef {{name: string, data: string}} Upload */

const PATIENCE_MS = 900;

/** @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function request(path, body) {
  const options = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("the server doesn't answer; is `tickboard serve` still running?");
  });
  const result = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(result.error);
  return result;
}

/**
 * Open a room and go there.
 * @param {string} kind
 * @param {object} [options]
 * @param {string[]} [players] "human" or a bot's name, for each seat
 */
export async function openRoom(kind, options = {}, players = ["human"]) {
  const from = location.hash;
  /** @type {HTMLDialogElement | undefined} */
  let waiting;
  const slow = setTimeout(() => {
    const why = "The first time, a game is compiled to machine code. After that it opens at once.";
    waiting = dialog("", [wait("Setting up the table…", why)]);
  }, PATIENCE_MS);
  try {
    const { key, token } = await request("rooms", { kind, options, players });
    seats.keep(key, token);
    const gaveUp = location.hash !== from || waiting?.open === false;
    if (!gaveUp) location.hash = `#/room/${key}`;
  } finally {
    clearTimeout(slow);
    waiting?.close();
  }
}

const SEATS_REMEMBERED = 500;

/** @returns {[string, string][]} */
const rememberedSeats = () => JSON.parse(localStorage.getItem("seats") ?? "[]");

/**
 * A tab keeps its own seat. The browser remembers only the first that it took in a room, which
 * another tab may take over while that one is away.
 */
export const seats = {
  /** @param {string} key @param {string} token */
  keep(key, token) {
    sessionStorage.setItem(key, token);
    if (sessionStorage.getItem(`guest ${key}`)) return;
    const all = new Map([...rememberedSeats(), [key, token]]);
    localStorage.setItem("seats", JSON.stringify([...all].slice(-SEATS_REMEMBERED)));
  },
  /** @param {string} key */
  claim(key) {
    const own = sessionStorage.getItem(key);
    return { token: own ?? seats.remembered().get(key) ?? "", if_away: own === null };
  },
  remembered: () => new Map(rememberedSeats()),
  /** Let this tab share the browser's seat, or be a second person. @param {string} key @param {boolean} isGuest */
  choose(key, isGuest) {
    if (isGuest) sessionStorage.setItem(`guest ${key}`, "yes");
    sessionStorage.setItem(key, isGuest ? "" : (seats.remembered().get(key) ?? ""));
  },
};

/**
 * @typedef {{kind: string, key: string, summary: string, time: number, names: string[], token: string | null, error?: string}} Kept
 * @returns {Promise<Kept[]>} the newest first
 */
export const inProgress = () => request("in-progress", { keys: [...seats.remembered().keys()] });

/** @param {Kept} room */
export function resume({ key, token }) {
  if (token && !seats.remembered().has(key)) seats.keep(key, token);
  location.hash = `#/room/${key}`;
}

export const playerName = {
  get: () => localStorage.getItem("name") ?? "",
  /** @param {string} name */
  set: (name) => localStorage.setItem("name", name),
};

/** @returns {Promise<Upload | null>} */
export async function chooseFile() {
  const input = el("input", { type: "file" });
  await new Promise((resolve) => {
    input.onchange = input.oncancel = resolve;
    input.click();
  });
  const file = input.files?.[0];
  if (!file) return null;
  const limit = (await request("limits")).upload_bytes;
  if (file.size > limit) {
    throw new Error(`${file.name}: it is larger than the limit of ${limit / 2 ** 20} MiB`);
  }
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.onload = resolve;
    reader.onerror = () => reject(new Error(`${file.name}: it can't be read`));
    reader.readAsDataURL(file);
  });
  return { name: file.name, data: String(reader.result).split(",")[1] ?? "" };
}

/** @param {string} kind of room to open with a file of the user's */
export async function openFile(kind) {
  const file = await chooseFile();
  if (file) await openRoom(kind, { file });
}

/** @param {string} base64 */
export const bytesOf = (base64) => Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));

/** @param {string} name @param {BlobPart} contents */
export function download(name, contents) {
  const href = URL.createObjectURL(new Blob([contents]));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
