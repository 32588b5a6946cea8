// Elements, and the address of the page. Log text only ever becomes a text node.

/** `spec` is a tag and its classes, as in "td.number". */
function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes.filter(Boolean));
  node.append(...children.flat().filter(Boolean));
  return node;
}

/** A sentence, in which backticks set off code. */
const prose = (text) =>
  text.split(/`([^`\n]+)`/).map((piece, place) => (place % 2 ? element("code", piece) : piece));

const address = () => new URLSearchParams(location.hash.slice(1));

/** Puts a table's state in the address, without a step for Back. An empty value is left out. */
function remember(name, value) {
  const now = address();
  value ? now.set(name, value) : now.delete(name);
  history.replaceState(history.state, "", `#${now}`);
}
