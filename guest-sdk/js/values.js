// Converts between JavaScript's values and the atoms that they cross the sandbox as.

/** @typedef {import("playcrew:guest/types@0.1.0").Atom} Atom */

/**
 * Reads a value, such as an event's payload.
 * @param {Atom[]} atoms
 * @returns {any}
 */
export function toPlain(atoms) {
  const rest = atoms.values();
  /** @returns {any} */
  const read = () => {
    const atom = rest.next().value ?? { tag: "none" };
    switch (atom.tag) {
      case "none":
        return null;
      case "items":
        return Array.from({ length: atom.val }, read);
      case "pairs":
        return Object.fromEntries(Array.from({ length: atom.val }, () => [read(), read()]));
      default:
        return atom.val;
    }
  };
  return read();
}

/**
 * @param {unknown} value
 * @returns {Atom[]}
 */
export function toAtoms(value) {
  if (typeof value === "boolean") return [{ tag: "boolean", val: value }];
  if (typeof value === "number") return [{ tag: "number", val: value }];
  if (typeof value === "string") return [{ tag: "text", val: value }];
  if (Array.isArray(value)) return [{ tag: "items", val: value.length }, ...value.flatMap(toAtoms)];
  if (!value) return [{ tag: "none" }];
  const pairs = Object.entries(value);
  return [{ tag: "pairs", val: pairs.length }, ...pairs.flat().flatMap(toAtoms)];
}
