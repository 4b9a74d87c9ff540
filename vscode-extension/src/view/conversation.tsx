/** The scrolling conversation. A page of entries is first drawn when it comes near the screen. */
import type { ComponentChildren, VNode } from "preact";
import { memo } from "preact/compat";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Entry } from "../shared/messages";
import { awaitsApproval } from "./chat";
import { Icon } from "./controls";
import { EntryView } from "./entry";
import { focusRequest } from "./focus";
import { useFollow } from "./follow";

const PAGE_SIZE = 8;
const RECENT_PAGES = 2;

interface PageProps {
  entries: Entry[];
  /** Drawn wherever the user has scrolled to. */
  needed: boolean;
}

const Page = memo(
  ({ entries, needed }: PageProps) => {
    const element = useRef<HTMLDivElement>(null);
    const [seen, setSeen] = useState(needed);
    useEffect(() => {
      const page = element.current;
      if (seen || !page) return;
      if (needed) return setSeen(true);
      const observer = new IntersectionObserver(
        (changes) => changes.some((change) => change.isIntersecting) && setSeen(true),
        { root: page.closest(".scroller"), rootMargin: "600px 0px" },
      );
      observer.observe(page);
      return () => observer.disconnect();
    }, [seen, needed]);
    return (
      <div ref={element} class={needed ? "page" : seen ? "page earlier" : "page undrawn"}>
        {seen || needed ? (
          entries.map((entry) => <EntryView key={entry.id} entry={entry} />)
        ) : (
          // A screen reader moves without scrolling.
          <button class="unseen" tabIndex={-1} onClick={() => setSeen(true)}>
            Show earlier entries
          </button>
        )}
      </div>
    );
  },
  (before, after) =>
    before.needed === after.needed &&
    before.entries.length === after.entries.length &&
    before.entries.every((entry, index) => entry === after.entries[index]),
);

export function Conversation(props: {
  entries: Entry[];
  /** Whether an approval or a question waits. */
  waiting: boolean;
  /** Counts the prompts sent from this view. Each one brings the user back to the end. */
  sent: number;
  children: ComponentChildren;
}): VNode {
  const { entries, waiting, sent, children } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const { following, follow } = useFollow(scroller);
  useLayoutEffect(() => follow(true), [sent]);

  const pages = Array.from({ length: Math.ceil(entries.length / PAGE_SIZE) }, (_, index) =>
    entries.slice(index * PAGE_SIZE, (index + 1) * PAGE_SIZE),
  );

  // What the user unfolds should stay under the pointer.
  function stayForFold({ target }: MouseEvent) {
    if (target instanceof Element && target.closest('[aria-expanded="false"], .more'))
      follow(false);
  }

  return (
    <div class="conversation">
      <div class="scroller" ref={scroller} onClickCapture={stayForFold}>
        <div class="content">
          {/* The announcer speaks whole replies, where a live log would speak every fragment. */}
          <div role="log" aria-label="Conversation" aria-live="off" tabIndex={0}>
            {pages.map((page, index) => (
              <Page
                key={index}
                entries={page}
                needed={index >= pages.length - RECENT_PAGES || page.some(awaitsApproval)}
              />
            ))}
          </div>
          {children}
        </div>
      </div>
      {!following && (
        <button
          class={waiting ? "button jump primary" : "button jump"}
          onClick={() => {
            follow(true);
            focusRequest();
          }}
        >
          <Icon name="arrow-down" />
          {waiting ? "Waiting for you" : "Latest"}
        </button>
      )}
    </div>
  );
}
