// The socket to one room. It comes back by itself after a break, to the same seat.

import { playerName, seats } from "./api.js";
import { sentence, toast } from "./dom.js";

/**
 * @typedef {{kind: string, seat: number | null, token: string | null, watch_key: string, seated_elsewhere: boolean}} Welcome
 * @typedef {object} Listener
 * @property {(welcome: Welcome) => void} welcome
 * @property {(state: any) => void} state
 * @property {(online: boolean) => void} online
 * @property {(reason: string) => void} closed
 */

const LONGEST_WAIT_MS = 4000;

export class Connection {
  /** @type {Map<number, PromiseWithResolvers<any>>} */
  #asked = new Map();
  #count = 0;
  #failures = 0;
  #ended = false;
  #state = {};
  #key;
  #listener;
  #socket;

  /** @param {string} key @param {Listener} listener @param {AbortSignal} signal */
  constructor(key, listener, signal) {
    this.#key = key;
    this.#listener = listener;
    this.#socket = this.#connect();
    signal.addEventListener("abort", () => {
      this.#ended = true;
      this.#socket.close();
    });
  }

  /** A command. If it is refused, the player is told. @param {string} command */
  send(command, args = {}) {
    this.#write({ do: command, args });
  }

  /** A command with an answer, which comes after the state it led to. @param {string} command */
  ask(command, args = {}) {
    const id = ++this.#count;
    if (!this.#write({ do: command, args, id })) return Promise.reject(new Error("not connected"));
    const answer = Promise.withResolvers();
    this.#asked.set(id, answer);
    return answer.promise;
  }

  /** Join again, to take another seat. */
  rejoin() {
    this.#socket.close();
  }

  /** @param {object} message */
  #write(message) {
    const open = this.#socket.readyState === WebSocket.OPEN;
    if (open) this.#socket.send(JSON.stringify(message));
    return open;
  }

  #connect() {
    const socket = new WebSocket(new URL("socket", location.href).href.replace("http", "ws"));
    const key = this.#key;
    socket.onopen = () => this.#write({ key, name: playerName.get(), ...seats.claim(key) });
    socket.onmessage = (event) => this.#ended || this.#receive(JSON.parse(event.data));
    socket.onclose = () => this.#ended || this.#retry();
    return socket;
  }

  #retry() {
    for (const { reject } of this.#asked.values()) reject(new Error("the connection was lost"));
    this.#asked.clear();
    this.#listener.online(this.#failures === 0);
    const wait = Math.min(100 * 2 ** this.#failures++, LONGEST_WAIT_MS);
    setTimeout(() => {
      if (!this.#ended) this.#socket = this.#connect();
    }, wait);
  }

  /** @param {any} message */
  #receive(message) {
    if (message.type === "state") {
      this.#state = { ...this.#state, ...message.changed };
      this.#listener.state(this.#state);
    } else if (message.type === "reply") {
      const asked = this.#asked.get(message.id);
      this.#asked.delete(message.id);
      if (!message.error) asked?.resolve(message.result);
      else if (asked) asked.reject(new Error(message.error));
      else toast(sentence(message.error), true);
    } else if (message.type === "welcome") {
      if (message.token) seats.keep(this.#key, message.token);
      this.#failures = 0;
      this.#state = {};
      this.#listener.online(true);
      this.#listener.welcome(message);
    } else {
      this.#ended = true;
      this.#listener.closed(message.reason);
    }
  }
}
