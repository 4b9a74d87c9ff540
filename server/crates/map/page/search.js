// The search box: every word must occur in an item's name, owners or path.

/**
 * Exact names first, then prefixes, then the rest; within each, code before keys and the most used first.
 * @param {Item[]} items @returns {(query: string) => Item[]}
 */
function searcher(items) {
  const entries = items
    .toSorted(
      (a, b) =>
        Number(a.kind === "key") - Number(b.kind === "key") ||
        b.incoming.length - a.incoming.length,
    )
    .map((item) => ({
      item,
      name: item.name.toLowerCase(),
      label: (item.isSymbol ? item.label : item.name).toLowerCase(),
      path: item.file.label.toLowerCase(),
    }));
  return (query) => {
    const words = query.toLowerCase().replaceAll("::", ".").split(/\s+/).filter(Boolean);
    /** @type {Item[][]} */
    const ranks = [[], [], [], []];
    for (const { item, name, label, path } of words.length > 0 ? entries : []) {
      if (!words.every((word) => label.includes(word) || path.includes(word))) continue;
      if (words.some((word) => word === name || word === label)) ranks[0].push(item);
      else if (words.some((word) => name.startsWith(word))) ranks[1].push(item);
      else if (words.some((word) => label.includes(word))) ranks[2].push(item);
      else if (!item.isSymbol) ranks[3].push(item);
    }
    return ranks.flat();
  };
}

/** @param {Item[]} items */
function startSearch(items) {
  const [input, results] = [part("search", HTMLInputElement), part("results", HTMLElement)];
  const find = searcher(items);
  /** @type {HTMLAnchorElement[]} */
  let options = [];
  let active = 0;

  /** @param {boolean} isOpen */
  const show = (isOpen) => {
    results.hidden = !isOpen;
    input.ariaExpanded = `${isOpen}`;
  };
  /** @param {number} index */
  const activate = (index) => {
    active = Math.max(0, Math.min(index, options.length - 1));
    options.forEach((option, at) => (option.ariaSelected = `${at === active}`));
    options[active]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
  };
  const update = () => {
    const found = find(input.value);
    options = found.slice(0, PAGE).map((item, index) =>
      Object.assign(link(item, "row", ...caption(item)), {
        role: "option",
        id: `match-${index}`,
        tabIndex: -1,
      }),
    );
    const total = counted(found.length, "result");
    const note = found.length > PAGE ? `The first ${PAGE} of ${total}` : total;
    results.replaceChildren(...options, element("p", "note", note));
    show(input.value.trim() !== "");
    activate(0);
  };

  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  input.addEventListener("blur", () => show(false));
  // The box keeps the focus, or the list would close under the pointer.
  results.addEventListener("mousedown", (event) => event.preventDefault());
  results.addEventListener("click", () => part("details", HTMLElement).focus());
  input.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown") activate(active + 1);
    else if (event.key === "ArrowUp") activate(active - 1);
    else if (event.key === "Enter") options[active]?.click();
    else if (event.key === "Escape") input.blur();
    else return;
    event.preventDefault();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input) return;
    event.preventDefault();
    input.focus();
    input.select();
  });
}
