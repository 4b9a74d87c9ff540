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
import { inOwnFrame } from "./frames";

const PAGE_SIZE = 4;
/** Pages are grouped, since the browser does some work for each box in every frame. */
const CHAPTER_SIZE = 16 * PAGE_SIZE;
const RECENT_ENTRIES = 9;

interface PageProps {
  entries: Entry[];
  /** How many of the last entries are drawn wherever the user has scrolled to. */
  recent: number;
  /** A chapter is a page of pages. */
  isChapter: boolean;
}

function paginate(entries: Entry[], recent: number, size: number): VNode[] {
  return Array.from({ length: Math.ceil(entries.length / size) }, (_, index) => {
    const end = Math.min((index + 1) * size, entries.length);
    return (
      <Page
        key={index}
        entries={entries.slice(index * size, end)}
        recent={Math.max(0, recent - (entries.length - end))}
        isChapter={size === CHAPTER_SIZE}
      />
    );
  });
}

const Page = memo(
  ({ entries, recent, isChapter }: PageProps) => {
    const needed = recent > 0 || entries.some(awaitsApproval);
    const element = useRef<HTMLDivElement>(null);
    const [seen, setSeen] = useState(needed);
    useEffect(() => {
      const page = element.current;
      if (seen || !page) return;
      if (needed) return setSeen(true);
      let cancel: (() => void) | undefined;
      const observer = new IntersectionObserver(
        (changes) => {
          cancel?.();
          if (changes.at(-1)?.isIntersecting) cancel = inOwnFrame(() => setSeen(true));
        },
        { root: page.closest(".scroller"), rootMargin: "600px 0px" },
      );
      observer.observe(page);
      return () => {
        cancel?.();
        observer.disconnect();
      };
    }, [seen, needed]);
    // A chapter always draws its last page. Scrolling up into a blank one would anchor on its top.
    const content = () =>
      isChapter
        ? paginate(entries, Math.max(recent, 1), PAGE_SIZE)
        : entries.map((entry) => <EntryView key={entry.id} entry={entry} />);
    const state = needed ? "" : seen ? "earlier" : "undrawn";
    return (
      <div ref={element} class={`${isChapter ? "chapter" : "page"} ${state}`}>
        {seen || needed ? (
          content()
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
    before.recent === after.recent &&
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
            {paginate(entries, RECENT_ENTRIES, CHAPTER_SIZE)}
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
