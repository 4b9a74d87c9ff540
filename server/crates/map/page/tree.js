// The folder tree. Only what is open has elements, and a long folder opens a stretch at a time.

const TREE_STRETCH = 200;

class Tree {
  /** @type {Set<Item>} */ #open = new Set();
  /** The children that a long folder shows. @type {Map<Item, [start: number, end: number]>} */
  #stretches = new Map();
  /** @type {Map<Item, HTMLElement>} */ #rows = new Map();
  /** @type {Item | null} */ #selected = null;
  #host;
  #root;

  /** @param {HTMLElement} host @param {Item} root */
  constructor(host, root) {
    this.#host = host;
    this.#root = root;
  }

  /** Opens the way to an item, and marks it. @param {Item} item */
  select(item) {
    this.#selected = item;
    for (const step of [...item.ancestors(), item]) {
      if (!step.parent) continue;
      this.#open.add(step.parent);
      const index = step.parent.children.indexOf(step);
      const [start, end] = this.#stretch(step.parent);
      const from = index - (index % TREE_STRETCH);
      if (index < start || index >= end)
        this.#stretches.set(step.parent, [from, from + TREE_STRETCH]);
    }
    this.#draw(item);
    if (!this.#host.contains(document.activeElement)) {
      this.#rows.get(item)?.scrollIntoView({ block: "center" });
    }
  }

  /** @param {Item} parent */
  #stretch(parent) {
    return this.#stretches.get(parent) ?? [0, TREE_STRETCH];
  }

  /** @param {Item} current The row that Tab reaches. */
  #draw(current) {
    const hadFocus = this.#host.contains(document.activeElement);
    this.#rows.clear();
    this.#host.replaceChildren(...this.#branch(this.#root, 1));
    const row = this.#rows.get(current) ?? this.#rows.values().next().value;
    if (!row) return;
    row.tabIndex = 0;
    row.scrollIntoView({ block: "nearest" });
    if (hadFocus) row.focus();
  }

  /** @param {Item} parent @param {number} level @returns {HTMLElement[]} */
  #branch(parent, level) {
    const [start, end] = this.#stretch(parent);
    /** @param {string} text @param {[number, number]} stretch @param {number} next */
    const more = (text, stretch, next) => {
      const row = this.#row(level, element("span", "rest", text));
      row.addEventListener("click", () => {
        this.#stretches.set(parent, stretch);
        this.#draw(parent.children[next]);
      });
      return row;
    };
    const rows = parent.children.slice(start, end).flatMap((item) => {
      const row = this.#itemRow(item, level);
      return this.#open.has(item) ? [row, ...this.#branch(item, level + 1)] : [row];
    });
    const rest = parent.children.length - end;
    if (start > 0) rows.unshift(more(`${start} earlier…`, [start - TREE_STRETCH, end], start - 1));
    if (rest > 0) rows.push(more(`${rest} more…`, [start, end + TREE_STRETCH], end));
    return rows;
  }

  /** @param {number} level @param {HTMLElement[]} children */
  #row(level, ...children) {
    const row = element("div", "", ...children);
    Object.assign(row, { role: "treeitem", ariaLevel: `${level}`, tabIndex: -1 });
    row.style.setProperty("--level", `${level}`);
    row.addEventListener("keydown", (event) => {
      const next = {
        ArrowDown: row.nextElementSibling,
        ArrowUp: row.previousElementSibling,
        Home: this.#host.firstElementChild,
        End: this.#host.lastElementChild,
      }[event.key];
      if (next instanceof HTMLElement) next.focus();
      else if (event.key === "Enter" || event.key === " ") row.click();
      else return;
      event.preventDefault();
    });
    return row;
  }

  /** @param {Item} item @param {number} level */
  #itemRow(item, level) {
    const [twisty, isOpen] = [element("span", "twisty"), this.#open.has(item)];
    const size = element("span", "count", item.size ? item.size.toLocaleString("en") : "");
    const row = this.#row(level, twisty, badge(item), element("span", "name", item.name), size);
    Object.assign(row, { ariaLabel: item.name, ariaSelected: `${item === this.#selected}` });
    if (item.children.length > 0) row.ariaExpanded = `${isOpen}`;
    const toggle = () => {
      if (!this.#open.delete(item) && item.children.length > 0) this.#open.add(item);
      this.#draw(item);
    };
    row.addEventListener("click", (event) => {
      if (event.target === twisty || item === this.#selected) return toggle();
      if (item.children.length > 0) this.#open.add(item);
      location.hash = address(item);
    });
    row.addEventListener("keydown", (event) => {
      if (event.key === (isOpen ? "ArrowLeft" : "ArrowRight")) toggle();
      else if (event.key === "ArrowRight") this.#rows.get(item.children[0])?.focus();
      else if (event.key === "ArrowLeft" && item.parent) this.#rows.get(item.parent)?.focus();
    });
    this.#rows.set(item, row);
    return row;
  }
}
