// Makes one tree like another with the fewest changes, so that focus, scroll and typing survive.

// A form that would do something else is another element, so it inherits no focus and no typing.
const keyOf = (node) => ["id", "data-given"].map((name) => node.getAttribute?.(name) ?? "").join(" ");
// These attributes belong to the user's side, so the server's page never changes them.
const KEPT = new Set(["open", "aria-busy", "aria-invalid", "data-unsaved"]);

export function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !KEPT.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !KEPT.has(name)) old.setAttribute(name, value);
  }
  if (!fresh.hasAttribute("data-own")) morphChildren(old, fresh);
}

function morphChildren(parent, fresh) {
  const kindOf = (node) => `${node.nodeName}#${keyOf(node)}`;
  const unmatched = Map.groupBy(parent.childNodes, kindOf);
  const pairs = [...fresh.childNodes].map((node) => [unmatched.get(kindOf(node))?.shift(), node]);
  for (const node of [...unmatched.values()].flat()) node.remove();
  let place = parent.firstChild;
  for (const [old, node] of pairs) {
    if (old && old === place) place = place.nextSibling;
    else parent.insertBefore(old ?? node, place);
    if (old) morph(old, node);
  }
}
