// The project as a tree of items with uses between them, and the questions that the page asks.
// The scripts of this folder are joined into one, in the order that src/page.rs gives.

/**
 * `Data` in src/page.rs. Numbers count through the files and then the symbols.
 * @typedef {[holder: number, line: number]} Site
 * @typedef {object} MapData
 * @property {string} root
 * @property {string[]} warnings
 * @property {string[]} files
 * @property {[parent: number, kind: string, name: string, label: string, line: number, signature: string][]} symbols
 * @property {[Site, number][]} resolved
 * @property {[Site[], number[]][]} possible
 * @property {[sub: number, base: number][]} overrides
 * @property {[prototype: number, definition: number][]} declarations
 */

/** @typedef {{from: Item, to: Item, line: number}} Use */
/** @typedef {{sites: {from: Item, line: number}[], targets: Item[]}} Doubt Uses that may mean any of the targets. */
/** @typedef {{item: Item, uses: Use[], isPossible: boolean}} Neighbour */

/** A folder, a file or a definition. */
class Item {
  /**
   * @param {string} kind
   * @param {string} name
   * @param {string} label Its path, or its qualified name.
   */
  constructor(kind, name, label) {
    this.kind = kind;
    this.name = name;
    this.label = label;
    this.line = 1;
    this.signature = "";
    /** The file that holds a definition; otherwise the item itself. @type {Item} */
    this.file = this;
    /** How many definitions it holds, at any depth. */
    this.size = 0;
    /** @type {Item | null} */ this.parent = null;
    /** @type {Item[]} */ this.children = [];
    /** @type {Use[]} */ this.incoming = [];
    /** @type {Use[]} */ this.outgoing = [];
    /** @type {Doubt[]} */ this.doubts = [];
    /** @type {Item[]} */ this.bases = [];
    /** @type {Item[]} */ this.implementations = [];
  }

  get isSymbol() {
    return this.file !== this;
  }

  get isType() {
    return ["class", "interface", "enum", "alias"].includes(this.kind);
  }

  /** What names it in the page's address. */
  get key() {
    return this.isSymbol ? `${this.file.label}:${this.line}:${this.label}` : this.label;
  }

  /** @param {Item} child */
  adopt(child) {
    child.parent = this;
    this.children.push(child);
    return child;
  }

  /** @returns {Item[]} Outermost first. */
  ancestors() {
    return this.parent ? [...this.parent.ancestors(), this.parent] : [];
  }

  /** Itself and all that it holds. */
  subtree() {
    /** @type {Item[]} */
    const items = [this];
    for (const item of items) for (const child of item.children) items.push(child);
    return items;
  }
}

/** @param {MapData} data @returns {Item} The root folder. */
function load(data) {
  const root = new Item("folder", data.root.split(/[\\/]/).at(-1) || data.root, "");
  const folders = new Map([["", root]]);
  /** @param {string} kind @param {string} path @returns {Item} */
  const place = (kind, path) => {
    const slash = path.lastIndexOf("/");
    const above = path.slice(0, Math.max(slash, 0));
    const parent = folders.get(above) ?? place("folder", above);
    folders.set(above, parent);
    return parent.adopt(new Item(kind, path.slice(slash + 1), path));
  };
  const items = data.files.map((path) => place("file", path));
  for (const folder of folders.values()) {
    folder.children.sort((a, b) => Number(b.kind === "folder") - Number(a.kind === "folder"));
  }

  const symbols = data.symbols.map(([, kind, name, label, line, signature]) =>
    Object.assign(new Item(kind, name, label), { line, signature }),
  );
  const all = items.concat(symbols);
  data.symbols.forEach(([parent], index) => all[parent].adopt(symbols[index]));
  for (const file of items) for (const item of file.subtree()) item.file = file;
  for (const symbol of symbols) for (const above of symbol.ancestors()) above.size += 1;

  for (const [[from, line], to] of data.resolved) {
    const use = { from: all[from], to: all[to], line };
    use.from.outgoing.push(use);
    use.to.incoming.push(use);
  }
  for (const [sites, targets] of data.possible) {
    const doubt = {
      sites: sites.map(([from, line]) => ({ from: all[from], line })),
      targets: targets.map((to) => all[to]),
    };
    for (const target of doubt.targets) target.doubts.push(doubt);
  }
  for (const [sub, base] of data.overrides) {
    all[sub].bases.push(all[base]);
    all[base].implementations.push(all[sub]);
  }
  for (const [prototype, definition] of data.declarations) {
    all[prototype].incoming = all[prototype].incoming.concat(all[definition].incoming);
    all[prototype].doubts = all[prototype].doubts.concat(all[definition].doubts);
  }
  return root;
}

/**
 * Groups uses by one of their ends, the busiest first.
 * @param {Use[]} uses @param {(use: Use) => Item} end @returns {Neighbour[]}
 */
function grouped(uses, end, isPossible = false) {
  /** @type {Map<Item, Neighbour>} */
  const groups = new Map();
  for (const use of uses) {
    const group = groups.get(end(use)) ?? { item: end(use), uses: [], isPossible };
    group.uses.push(use);
    groups.set(group.item, group);
  }
  // A definition's imports say less than its callers do.
  return [...groups.values()].sort(
    (a, b) => Number(b.item.isSymbol) - Number(a.item.isSymbol) || b.uses.length - a.uses.length,
  );
}

/** The uses of the methods that a method overrides. @param {Item} item */
function dispatchedUses(item) {
  return item.isType ? [] : item.bases.flatMap((base) => base.incoming);
}

/** A definition's neighbours are definitions; those of a file or a folder are files. @param {Item} item */
function neighbours(item) {
  const members = item.subtree();
  const inside = new Set(members);
  const targets = item.isSymbol ? [item] : members;
  /** @param {Item} other */
  const shown = (other) => (item.isSymbol ? other : other.file);
  /** @param {Use[]} uses @param {boolean} isPossible */
  const users = (uses, isPossible) =>
    grouped(
      uses.filter((use) => item.isSymbol || !inside.has(use.from)),
      (use) => shown(use.from),
      isPossible,
    );
  const incoming = targets.flatMap((target) => target.incoming);
  const doubts = [...new Set(targets.flatMap((target) => target.doubts))];
  const unbound = doubts.flatMap((doubt) => doubt.sites.map((site) => ({ ...site, to: item })));
  const outgoing = members
    .flatMap((member) => member.outgoing)
    .filter((use) => !inside.has(use.to));
  return {
    users: users(incoming, false),
    dispatched: users(targets.flatMap(dispatchedUses), true),
    possible: users(unbound, true),
    used: grouped(outgoing, (use) => shown(use.to)),
  };
}

/**
 * The users of an item, then their users, and so on. A use at a file's top level ends there.
 * @param {Item} item @returns {Item[][]} By distance.
 */
function impact(item) {
  let level = item.isSymbol ? [item] : item.subtree();
  const seen = new Set(level);
  const levels = [];
  for (;;) {
    const next = [];
    for (const { from } of level.flatMap((used) => used.incoming.concat(dispatchedUses(used)))) {
      if (!seen.has(from)) next.push(from);
      seen.add(from);
    }
    if (next.length === 0) return levels;
    levels.push(next);
    level = next.filter((user) => user.isSymbol);
  }
}
