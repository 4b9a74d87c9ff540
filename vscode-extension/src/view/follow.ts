/** Keeps a growing list at its end, but only while the user is there. */
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Scrolling down to within this many pixels of the end counts as reaching it. */
const NEAR = 32;
/** Zoom makes scroll positions fractional. */
const ROUNDING = 2;

export interface Follow {
  following: boolean;
  follow: (on: boolean) => void;
}

export function useFollow(scroller: RefObject<HTMLElement | null>): Follow {
  const [following, setFollowing] = useState(true);
  const position = useRef({ following: true, top: 0 }).current;

  function follow(on: boolean) {
    position.following = on;
    setFollowing(on);
    if (!on || !scroller.current) return;
    scroller.current.scrollTop = scroller.current.scrollHeight;
    position.top = scroller.current.scrollTop;
  }

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    const gap = () => element.scrollHeight - element.clientHeight - element.scrollTop;
    element.onscroll = () => {
      const moved = element.scrollTop - position.top;
      position.top = element.scrollTop;
      if (moved < 0 && gap() > ROUNDING) follow(false);
      else if (moved > 0 && gap() < NEAR) follow(true);
    };
    const observer = new ResizeObserver(() => follow(position.following || gap() <= ROUNDING));
    for (const box of [element, ...element.children]) observer.observe(box);
    follow(true);
    return () => observer.disconnect();
  }, []);

  return { following, follow };
}
