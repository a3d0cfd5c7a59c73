// How jco joins a bot's files into one. That moves their lines, so a table of where each came from
// is added for error reports.

import { SourceMap } from "node:module";

/** @param {{code: string}} chunk */
function addOrigins(chunk) {
  const [code, encoded] = chunk.code.split(/^\/\/# sourceMappingURL=.*base64,/m);
  const map = new SourceMap(JSON.parse(atob(encoded)));
  const origins = code.split("\n").map((text, line) => {
    const entry = map.findEntry(line, text.length);
    if (!("originalSource" in entry)) return "";
    const file = entry.originalSource?.match(/components\/[^/]+\/(.+)/)?.[1];
    return file ? `${file}:${entry.originalLine + 1}` : "";
  });
  chunk.code = `${code}\nglobalThis.playcrewOrigins = ${JSON.stringify(origins)};\n`;
}

export default {
  external: [/^playcrew:/],
  output: { sourcemap: "inline" },
  plugins: [
    {
      name: "origins",
      generateBundle: (/** @type {unknown} */ _, /** @type {Record<string, {code: string}>} */ chunks) =>
        Object.values(chunks).forEach(addOrigins),
    },
  ],
};
