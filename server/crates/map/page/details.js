// The main panel: all about one item.

const FIRST_ROWS = 12;
const MAX_LINES_IN_ROW = 3;

class Details {
  #showsImpact = false;
  #data;
  #editor;

  /** @param {MapData} data @param {HTMLSelectElement} editor Its value is the pattern of source links. */
  constructor(data, editor) {
    this.#data = data;
    this.#editor = editor;
  }

  /** @param {Item} item */
  of(item) {
    const warnings = this.#data.warnings.map((warning) => element("p", "warning", warning));
    return [
      ...warnings,
      ...this.#heading(item),
      ...(item.kind === "folder" ? this.#folder(item) : this.#tabs(item)),
    ];
  }

  /** @param {Item} item */
  #heading(item) {
    const trail = element(
      "div",
      "trail",
      ...item.ancestors().map((above) => link(above, "", above.name)),
    );
    const facts = element("p", "facts", element("span", "", item.kind));
    if (item.kind === "folder") {
      const files = item.subtree().filter((one) => one.kind === "file");
      facts.append(element("span", "", counted(files.length, "file")));
    }
    if (item.size > 0) facts.append(element("span", "", counted(item.size, "definition")));
    if (item.kind !== "folder")
      facts.append(this.#source(item, item.line, `${item.file.label}:${item.line}`));
    const title = element("h1", "", item.isSymbol ? item.label : item.name);
    return [trail, title, facts, ...(item.signature ? [element("pre", "", item.signature)] : [])];
  }

  /** @param {Item} item @param {number} line @param {string} text */
  #source(item, line, text) {
    const root = this.#data.root.replace(
      /^([A-Za-z]:.*)/,
      (windows) => `/${windows.replaceAll("\\", "/")}`,
    );
    const parts = `${root}/${item.file.label}`.split("/").map(encodeURIComponent);
    const path = parts.join("/").replace(/^(\/[A-Za-z])%3A/, "$1:");
    const made = element("a", "source", text);
    made.href = this.#editor.value.replace("{path}", () => path).replace("{line}", `${line}`);
    made.title = `Open ${item.file.label} at line ${line}`;
    if (made.protocol === "file:") made.target = "_blank";
    return made;
  }

  /** @param {Item} folder */
  #folder(folder) {
    if (folder.children.length === 0)
      return [element("p", "note", "The graph has no source files here.")];
    const { users, used } = neighbours(folder);
    const popular = folder.subtree().filter((item) => item.isSymbol && item.incoming.length > 0);
    popular.sort((a, b) => b.incoming.length - a.incoming.length);
    return [
      ...(folder.size > 0 ? [treemap(folder)] : []),
      ...(users.length + used.length > 0 ? [neighbourhood(folder, users, used)] : []),
      element(
        "div",
        "sections",
        ...this.#items("Most used", popular),
        ...this.#items("Contents", folder.children),
        ...this.#neighbours("Used by", users),
        ...this.#neighbours("Uses", used),
      ),
    ];
  }

  /** @param {Item} item */
  #tabs(item) {
    const panel = element("div");
    const buttons = ["Neighbours", "Impact"].map((text) => element("button", "", text));
    /** @param {boolean} showsImpact */
    const choose = (showsImpact) => {
      this.#showsImpact = showsImpact;
      buttons.forEach((button, index) => (button.ariaPressed = `${(index === 1) === showsImpact}`));
      panel.replaceChildren(...(showsImpact ? this.#impact(item) : this.#around(item)));
    };
    buttons.forEach((button, index) => button.addEventListener("click", () => choose(index === 1)));
    choose(this.#showsImpact);
    return [element("div", "tabs", ...buttons), panel];
  }

  /** @param {Item} item */
  #around(item) {
    const { users, dispatched, possible, used } = neighbours(item);
    return [
      neighbourhood(item, [...users, ...dispatched, ...possible], used),
      element(
        "div",
        "sections",
        ...this.#neighbours("Used by", users),
        ...this.#neighbours("Uses", used),
        ...this.#neighbours("May be reached through an overridden method", dispatched),
        ...this.#neighbours("Possible uses", possible),
        ...this.#items(item.isType ? "Supertypes" : "Overrides", item.bases),
        ...this.#items(item.isType ? "Subtypes" : "Overridden by", item.implementations),
        ...this.#items("Defines", item.children),
      ),
    ];
  }

  /** @param {Item} item */
  #impact(item) {
    const levels = impact(item);
    const reached = levels.flat();
    const symbols = counted(reached.filter((one) => one.isSymbol).length, "definition");
    const files = counted(new Set(reached.map((one) => one.file)).size, "file");
    const summary =
      levels.length > 0 ? `A change here can reach ${symbols} in ${files}.` : "No resolved uses.";
    const [direct = [], second = [], third = [], ...further] = levels;
    return [
      element("p", "summary", summary),
      element(
        "div",
        "sections",
        ...this.#items("Direct users", direct),
        ...this.#items("Two steps away", second),
        ...this.#items("Three steps away", third),
        ...this.#items("Further away", further.flat()),
        ...this.#neighbours("Possible uses", neighbours(item).possible),
      ),
    ];
  }

  /** @param {string} title @param {Item[]} items */
  #items(title, items) {
    return section(title, items, (item) => {
      const [count, noun] = item.isSymbol
        ? [item.incoming.length, "use"]
        : [item.size, "definition"];
      // "0 uses" would be a claim, and there may be possible ones.
      const note = count > 0 ? counted(count, noun) : "";
      return element(
        "div",
        "entry",
        link(item, "row", ...caption(item)),
        element("span", "count", note),
      );
    });
  }

  /** @param {string} title @param {Neighbour[]} all */
  #neighbours(title, all) {
    return section(title, all, ({ item, uses }) => {
      const places = [
        ...new Map(uses.map((use) => [`${use.from.file.label}:${use.line}`, use])).values(),
      ];
      places.sort((a, b) => a.line - b.line);
      const lines = element("span", "count");
      /** @param {number} limit */
      const list = (limit) =>
        lines.replaceChildren(
          ...places.slice(0, limit).map(({ from, line }) => this.#source(from, line, `:${line}`)),
        );
      list(MAX_LINES_IN_ROW);
      if (places.length > MAX_LINES_IN_ROW) {
        const rest = lines.appendChild(
          element("button", "", `+${places.length - MAX_LINES_IN_ROW}`),
        );
        rest.addEventListener("click", () => {
          list(places.length);
          lines.querySelectorAll("a")[MAX_LINES_IN_ROW].focus();
        });
      }
      return element("div", "entry", link(item, "row", ...caption(item)), lines);
    });
  }
}

/**
 * A titled list, or nothing if it is empty.
 * @template T @param {string} title @param {T[]} entries @param {(entry: T) => HTMLElement} row
 */
function section(title, entries, row) {
  if (entries.length === 0) return [];
  const heading = element(
    "h2",
    "",
    title,
    element("span", "count", entries.length.toLocaleString("en")),
  );
  return [
    Object.assign(element("section", "", heading, paged(entries, row, FIRST_ROWS)), {
      ariaLabel: title,
    }),
  ];
}
