// The two drawings. Each has a bounded number of shapes, however large the project is.

const MAX_CARDS = 8;
const MAX_TILES = 36;
/** A smaller share of the treemap has no room for a name. */
const MIN_TILE_SHARE = 0.007;
/** The treemap's width over its height. */
const TREEMAP_RATIO = 2.8;
const SVG = "http://www.w3.org/2000/svg";

/**
 * Users on the left, the item in the middle, and what it uses on the right.
 * @param {Item} item @param {Neighbour[]} users @param {Neighbour[]} used
 */
function neighbourhood(item, users, used) {
  /** @param {Neighbour[]} side */
  const slots = (side) => Math.min(Math.max(side.length, 1), MAX_CARDS + 1);
  const height = Math.max(slots(users), slots(used));
  /** @param {Neighbour[]} side @param {string} emptiness */
  const column = (side, emptiness) => {
    /** @type {HTMLElement[]} */
    const cards = side
      .slice(0, MAX_CARDS)
      .map((one) =>
        link(one.item, one.isPossible ? "card possible" : "card", ...caption(one.item)),
      );
    const rest = side.length - cards.length;
    if (rest > 0)
      cards.push(element("p", "note", `and ${rest.toLocaleString("en")} more, listed below`));
    if (side.length === 0) cards.push(element("p", "note", emptiness));
    return element("div", "column", ...cards);
  };
  /** @param {Neighbour[]} side @param {boolean} isIncoming */
  const wires = (side, isIncoming) => {
    const drawing = document.createElementNS(SVG, "svg");
    drawing.setAttribute("viewBox", `0 0 1 ${height}`);
    drawing.setAttribute("preserveAspectRatio", "none");
    drawing.classList.add(isIncoming ? "incoming" : "outgoing");
    side.slice(0, MAX_CARDS).forEach(({ uses, isPossible }, index) => {
      const ends = [(height - slots(side) + 1) / 2 + index, height / 2];
      const [from, to] = isIncoming ? ends : ends.reverse();
      const wire = drawing.appendChild(document.createElementNS(SVG, "path"));
      wire.setAttribute("d", `M0 ${from}C.55 ${from} .45 ${to} 1 ${to}`);
      wire.setAttribute("stroke-width", `${Math.min(1.25 + Math.log2(uses.length) / 2, 4)}`);
      wire.classList.toggle("possible", isPossible);
    });
    return drawing;
  };
  const legend = users.slice(0, MAX_CARDS).some((one) => one.isPossible) ? "dashed: possible" : "";
  const figure = element(
    "figure",
    "neighbourhood",
    element("h2", "", "Used by", element("span", "count", legend)),
    element("h2", "", "Uses"),
    column(users, "No uses found"),
    wires(users, true),
    element("div", "column", element("div", "card subject", ...caption(item))),
    wires(used, false),
    column(used, "Nothing in the project"),
  );
  figure.style.setProperty("--slots", `${height}`);
  return figure;
}

/**
 * A folder's children, each with an area in proportion to its definitions.
 * @param {Item} folder @returns {HTMLElement}
 */
function treemap(folder) {
  // One tile would tell nothing.
  const only = folder.children.find((item) => item.size === folder.size);
  if (only?.kind === "folder") return treemap(only);
  const figure = element("figure", "treemap");
  figure.style.aspectRatio = `${TREEMAP_RATIO}`;
  const largest = folder.children.toSorted((a, b) => b.size - a.size).slice(0, MAX_TILES);
  /** @param {{size: number}[]} tiles */
  const sum = (tiles) => tiles.reduce((total, tile) => total + tile.size, 0);
  /** @type {{size: number, box: HTMLElement}[]} */
  const tiles = largest
    .filter((item) => item.size > sum(largest) * MIN_TILE_SHARE)
    .map((item) => {
      const size = element("span", "place", item.size.toLocaleString("en"));
      return {
        size: item.size,
        box: link(item, `tile ${item.kind}`, element("span", "name", item.name), size),
      };
    });
  const rest = folder.size - sum(tiles);
  if (rest > 0) {
    const text = element("span", "place", counted(folder.children.length - tiles.length, "other"));
    tiles.push({ size: rest, box: element("div", "tile", text) });
  }

  /**
   * Cuts the rectangle across its longer side, between two runs of about equal size.
   * @param {typeof tiles} run @param {number} x @param {number} y @param {number} width @param {number} height
   */
  const lay = (run, x, y, width, height) => {
    if (run.length === 1) {
      run[0].box.style.inset = [y, 100 - x - width, 100 - y - height, x]
        .map((side) => `${side}%`)
        .join(" ");
      return void figure.append(run[0].box);
    }
    let cut = 1;
    while (cut < run.length - 1 && sum(run.slice(0, cut)) + run[cut].size / 2 < sum(run) / 2)
      cut += 1;
    const [first, second] = [run.slice(0, cut), run.slice(cut)];
    const share = sum(first) / sum(run);
    // Names are wide, so tiles should be too.
    if (width * TREEMAP_RATIO > height * 1.8) {
      lay(first, x, y, width * share, height);
      lay(second, x + width * share, y, width * (1 - share), height);
    } else {
      lay(first, x, y, width, height * share);
      lay(second, x, y + height * share, width, height * (1 - share));
    }
  };
  lay(tiles, 0, 0, 100, 100);
  return figure;
}
