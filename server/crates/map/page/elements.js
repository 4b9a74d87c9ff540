// Small pieces of the page. Text only ever becomes a text node, never markup.

/** How many rows a list gains at a time. */
const PAGE = 50;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {(Node | string)[]} children
 */
function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @template {HTMLElement} T @param {string} id @param {new () => T} type */
function part(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`the page has no #${id}`);
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Item} item */
function address(item) {
  return `#${encodeURIComponent(item.key)}`;
}

/** @param {Item} item */
function badge(item) {
  const made = element("span", "badge", item.isSymbol ? item.kind[0] : "");
  made.dataset.kind = item.isType ? "type" : item.kind;
  made.title = item.kind;
  made.ariaHidden = "true";
  return made;
}

/** @param {Item} item @param {string} className @param {(Node | string)[]} children */
function link(item, className, ...children) {
  const made = element("a", className, ...children);
  made.href = address(item);
  made.title = item.isSymbol ? `${item.label} in ${item.file.label}` : item.label;
  return made;
}

/** An item's badge, name and place. @param {Item} item */
function caption(item) {
  const place = item.isSymbol ? item.file.label : (item.parent?.label ?? "");
  return [
    badge(item),
    element("span", "name", item.isSymbol ? item.label : item.name),
    element("span", "place", element("bdi", "", place)),
  ];
}

/**
 * A list that makes its rows only as they are asked for.
 * @template T @param {T[]} entries @param {(entry: T) => HTMLElement} row
 */
function paged(entries, row, first = PAGE) {
  const more = element("button", "more");
  const list = element("div", "list", more);
  let shown = 0;
  /** @param {number} count */
  const extend = (count) => {
    const rows = entries.slice(shown, shown + count).map(row);
    shown += rows.length;
    more.before(...rows);
    more.textContent = `Show more (${(entries.length - shown).toLocaleString("en")} left)`;
    if (shown === entries.length) more.remove();
    return rows;
  };
  more.addEventListener("click", () => extend(PAGE)[0].querySelector("a")?.focus());
  extend(first);
  return list;
}
