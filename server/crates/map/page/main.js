// Starts the page. Its address names the item on show, so Back, Forward and bookmarks work.

/** Keeps a choice between visits, where the browser allows it. @param {string} id @param {() => void} apply */
function remember(id, apply) {
  const select = part(id, HTMLSelectElement);
  select.addEventListener("change", apply);
  try {
    const stored = localStorage.getItem(`cowrite-${id}`);
    select.selectedIndex = Math.max(
      0,
      [...select.options].findIndex((option) => option.value === stored),
    );
    select.addEventListener("change", () => localStorage.setItem(`cowrite-${id}`, select.value));
  } catch {
    // The choice lasts for this visit.
  }
}

function start() {
  /** @type {MapData} */
  const data = JSON.parse(part("data", HTMLScriptElement).text);
  const root = load(data);
  const items = root.subtree();
  const byKey = new Map(items.map((item) => [item.key, item]));
  const tree = new Tree(part("tree", HTMLElement), root);
  const details = new Details(data, part("editor", HTMLSelectElement));
  const panel = part("details", HTMLElement);

  const addressed = () => {
    try {
      return byKey.get(decodeURIComponent(location.hash.slice(1))) ?? root;
    } catch {
      return root;
    }
  };
  const show = () => {
    const [item, hadFocus] = [addressed(), panel.contains(document.activeElement)];
    document.title = `${item.name} · code map`;
    panel.replaceChildren(...details.of(item));
    panel.scrollTop = 0;
    if (hadFocus) panel.focus();
    tree.select(item);
  };
  const paint = () => {
    document.documentElement.style.colorScheme = part("theme", HTMLSelectElement).value;
  };

  part("home", HTMLElement).textContent = root.name;
  remember("theme", paint);
  remember("editor", show);
  addEventListener("hashchange", show);
  startSearch(items.slice(1));
  paint();
  show();
}

start();
