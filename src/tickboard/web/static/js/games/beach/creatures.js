// While a round runs, its creatures come as the bytes of the game's state.

import { bytesOf } from "../../api.js";
import { times } from "../../paint.js";
import { DIRECTIONS } from "./motion.js";

/**
 * @import { Beach } from "./scene.js"
 * @typedef {{size: number, offsets: Record<string, number>, kinds: import("./art.js").CrabKind[]}} Layout
 * @param {[crabs: number, records: string]} packed the crabs come first
 * @param {Layout} layout
 * @returns {Pick<Beach, "crabs" | "gulls">}
 */
export function unpacked([crabs, records], { size, offsets, kinds }) {
  const { buffer } = bytesOf(records);
  const all = times(buffer.byteLength / size, (n) => {
    const record = new DataView(buffer, n * size, size);
    const byte = (/** @type {string} */ name) => record.getUint8(offsets[name]);
    /** @type {[tile: number, direction: string, progress: number, hand: string]} */
    const walk = [
      record.getUint16(offsets.tile, true),
      DIRECTIONS[byte("dir")],
      byte("progress"),
      "LR"[byte("hand")],
    ];
    return { id: record.getUint32(offsets.id, true), walk, byte };
  });
  return {
    crabs: all.slice(0, crabs).map(({ id, walk, byte }) => [id, kinds[byte("kind")], ...walk]),
    gulls: all.slice(crabs).map(({ id, walk, byte }) => [id, ...walk, byte("flight")]),
  };
}
