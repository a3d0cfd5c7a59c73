// Proves to the server that this browser has the token, without sending it. The browser keeps it as a
// key that no script can read, and signs the server's challenge with it.

const STORE = "keys";
const encode = (/** @type {string} */ text) => new TextEncoder().encode(text);

/** It is good until the server restarts, and on this port only. */
export let pageToken = "";

/**
 * @template T
 * @param {IDBRequest<T>} dbRequest
 * @returns {Promise<T>}
 */
function resultOf(dbRequest) {
  return new Promise((resolve, reject) => {
    dbRequest.onsuccess = () => resolve(dbRequest.result);
    dbRequest.onerror = () => reject(dbRequest.error);
  });
}

/** @returns {Promise<IDBObjectStore>} */
async function store() {
  const opening = indexedDB.open("playcrew");
  opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
  return (await resultOf(opening)).transaction(STORE, "readwrite").objectStore(STORE);
}

/** @returns {Promise<CryptoKey | undefined>} The token in the page's address, if the server took it. */
async function keyFromAddress() {
  const token = new URLSearchParams(location.search).get("token");
  if (!token || document.querySelector("[data-blank]")) return undefined;
  const key = await crypto.subtle.importKey("raw", encode(token), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  // Where a browser stores nothing, this page still works until it is closed.
  await store().then((it) => resultOf(it.put(key, "token"))).catch(() => {});
  return key;
}

const addressKey = keyFromAddress();

/**
 * @param {string} challenge
 * @returns {Promise<string>}
 */
async function signChallenge(challenge) {
  const first = await addressKey;
  const key = (await store().then((it) => resultOf(it.get("token"))).catch(() => {})) ?? first;
  if (!key) return "";
  const signature = await crypto.subtle.sign("HMAC", key, encode(`${challenge} ${location.port || 80}`));
  return [...new Uint8Array(signature)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * As `fetch`, with the page token.
 * @param {string | URL} address
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
export async function request(address, options = {}) {
  const send = () => fetch(address, { ...options, headers: { ...options.headers, authorization: `Bearer ${pageToken}` } });
  const response = await send();
  if (response.status !== 401) return response;
  pageToken = await signChallenge(response.headers.get("playcrew-challenge") ?? "");
  return send();
}
