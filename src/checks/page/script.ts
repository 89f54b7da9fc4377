/// <reference lib="dom" />
// These functions are sent to the page as source text, so each may use nothing from outside itself.

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** The kinds of element that change what a text inside them means. */
export type Place = "article" | "landmark" | "control" | "quote" | "entry";

/** Something that the page lays out for people to see. */
export interface Piece {
  kind: "text" | "field" | "graphic";
  box: Box;
  /** For a field, its type. */
  text: string;
  /** Pieces of one paragraph share this number. */
  block: number;
  places: Place[];
  /** It lies under an opaque layer that fills the viewport. */
  covered: boolean;
  spinning: boolean;
}

export interface Survey {
  parsed: boolean;
  title: string;
  contentType: string;
  /** The first `<?php` tag that reached the browser, and whether the document starts with it. */
  serverTag?: { leads: boolean };
  /** It is loading, or has a short timer running. */
  busy: boolean;
  /** A timer of any length, or a refresh, may still change it. */
  scheduled: boolean;
  pieces: Piece[];
  /** The required selectors that match nothing visible. */
  missing: string[];
  masks: Box[];
  /** URLs of scripts and stylesheets that the browser would not use. */
  refused: string[];
  /** URLs of scripts and stylesheets that the page waits for, unlike most analytics. */
  needed: string[];
}

/** `timers` holds the delay of each timer that is running. */
type Watch = { timers: Map<unknown, number>; refused: string[]; needed: Set<string> };

/** Runs before the page's own scripts. */
export function watchFromStart(): void {
  const watch: Watch = { timers: new Map(), refused: [], needed: new Set() };
  Object.defineProperty(window, "__heal", { value: watch });
  const later = window.setTimeout.bind(window);
  const spy = <Call extends object>(call: Call, note: (args: unknown[], id: unknown) => void): Call =>
    new Proxy(call, {
      apply(target, _self, args) {
        const id: unknown = Reflect.apply(target as () => unknown, window, args);
        note(args, id);
        return id;
      },
    });
  window.setTimeout = spy(window.setTimeout, ([, delay], id) => {
    const delayMs = Number(delay) || 0;
    watch.timers.set(id, delayMs);
    later(() => watch.timers.delete(id), delayMs);
  });
  window.setInterval = spy(window.setInterval, (_args, id) => watch.timers.set(id, Infinity));
  window.clearTimeout = spy(window.clearTimeout, ([id]) => watch.timers.delete(id));
  window.clearInterval = spy(window.clearInterval, ([id]) => watch.timers.delete(id));
  const noteRefusal = ({ target }: Event): void => {
    if (target instanceof HTMLScriptElement) watch.refused.push(target.src);
    if (target instanceof HTMLLinkElement && target.rel === "stylesheet") watch.refused.push(target.href);
  };
  window.addEventListener("error", noteRefusal, true);
  // As they arrive, since a page may later replace the part that holds them.
  const noteFiles = (): void => {
    for (const script of document.scripts) if (script.src && !script.async) watch.needed.add(script.src);
  };
  const parsing = new MutationObserver(noteFiles);
  parsing.observe(document, { childList: true, subtree: true });
  document.addEventListener("DOMContentLoaded", () => parsing.disconnect());
}

export function invalidSelector(selectors: string[]): string | undefined {
  return selectors.find((selector) => {
    try {
      document.querySelector(selector);
      return false;
    } catch {
      return true;
    }
  });
}

/** Makes two screenshots of one page alike. A constructed sheet gets past the page's CSP. */
export function holdStill(): void {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("* { caret-color: transparent !important }");
  const roots: (Document | ShadowRoot)[] = [document];
  for (const root of roots) {
    for (const { shadowRoot } of root.querySelectorAll("*")) if (shadowRoot) roots.push(shadowRoot);
    root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
    for (const animation of root.getAnimations()) {
      if (animation.timeline !== document.timeline || animation.playbackRate === 0) continue;
      if (animation.effect?.getComputedTiming().endTime !== Infinity) animation.finish();
      else {
        animation.pause();
        animation.currentTime = 0;
      }
    }
  }
}

export function survey(selectors: { require: string[]; mask: string[] }): Survey {
  const longestShortTimerMs = 1000;
  const placeSelectors: [Place, string][] = [
    ["article", "article, [role=article]"],
    ["landmark", "header, nav, footer, aside, [role=banner], [role=navigation], [role=contentinfo]"],
    ["control", "a[href], button, label, summary"],
    ["quote", "code, samp, kbd, blockquote, q, figure, textarea, [contenteditable], [role=log], .highlight"],
    ["entry", "li, td, dd, [role=row], [role=listitem]"],
  ];
  const pieces: Piece[] = [];
  const masks: Box[] = [];
  const missing = new Set(selectors.require);
  const range = document.createRange();
  let blocks = 0;

  const boxOf = ({ x, y, width, height }: DOMRect): Box => ({ x, y, width, height });
  const contentBox = (node: Node): Box => {
    range.selectNodeContents(node);
    return boxOf(range.getBoundingClientRect());
  };
  const takesRoom = ({ x, y, width, height }: Box): boolean =>
    width > 1 && height > 1 && x + width + scrollX > 0 && y + height + scrollY > 0;
  const cover = document.elementsFromPoint(innerWidth / 2, innerHeight / 2).find((element) => {
    const { position, backgroundColor, opacity } = getComputedStyle(element);
    const { width, height } = element.getBoundingClientRect();
    const isOpaque = backgroundColor.startsWith("rgb(") && opacity === "1";
    return /fixed|absolute/.test(position) && isOpaque && width * height >= 0.95 * innerWidth * innerHeight;
  });
  const isCovered = (element: Element, { x, y, width, height }: Box): boolean => {
    if (!cover || y >= innerHeight || cover.contains(element)) return false;
    const stack = document.elementsFromPoint(x + width / 2, y + height / 2);
    return stack.includes(cover) && stack.indexOf(cover) < stack.indexOf(element);
  };
  const isSpinning = (element: Element): boolean =>
    element.querySelector("animate, animateTransform") !== null ||
    [...element.getAnimations({ subtree: true }), ...(element.parentElement?.getAnimations() ?? [])].some(
      ({ effect }) => effect?.getComputedTiming().endTime === Infinity,
    );
  const isGraphic = (element: Element, style: CSSStyleDeclaration): boolean => {
    if (element instanceof HTMLImageElement) return element.naturalWidth > 0 || !element.complete;
    if (element.matches("svg, canvas, video, audio, iframe, frame, embed, object")) return true;
    // A custom element may keep its content in a closed shadow root.
    if (!element.shadowRoot && element.localName.includes("-") && element.matches(":defined")) return true;
    return style.backgroundImage.includes("url(") && !element.matches("html, body");
  };
  const childrenOf = (element: Element): Iterable<Node> => {
    const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return slotted.length > 0 ? slotted : (element.shadowRoot ?? element).childNodes;
  };

  type Within = { block: number; places: Place[]; clipped: boolean; faded: boolean };
  const visit = (element: Element, outer: Within): void => {
    const style = getComputedStyle(element);
    if (style.display === "none" || (style.display !== "contents" && !element.checkVisibility())) return;
    const own = boxOf(element.getBoundingClientRect());
    const box = takesRoom(own) ? own : contentBox(element);
    const clips = style.overflow !== "visible" && !/^(inline|contents)$/.test(style.display);
    const within: Within = {
      block: /^(inline|contents)/.test(style.display) ? outer.block : ++blocks,
      places: placeSelectors
        .filter(([place, selector]) => outer.places.includes(place) || element.matches(selector))
        .map(([place]) => place),
      clipped:
        (outer.clipped && !/fixed|absolute/.test(style.position)) ||
        (clips && (own.width <= 1 || own.height <= 1) && !element.matches("html, body")),
      faded: outer.faded || style.opacity === "0",
    };
    const { block, places } = within;
    const isLaidOut = style.visibility === "visible" && !within.clipped;
    const add = (kind: Piece["kind"], at: Box, text = ""): void => {
      if (!isLaidOut || within.faded || !(takesRoom(at) || /^\s+$/.test(text))) return;
      const spinning = kind === "graphic" && isSpinning(element);
      pieces.push({ kind, box: at, text, block, places, spinning, covered: isCovered(element, at) });
    };

    if (isLaidOut && takesRoom(box)) {
      // Below the fold, many pages fade things in only as they are scrolled to.
      const shows = !within.faded || box.y >= innerHeight;
      for (const selector of missing) if (shows && element.matches(selector)) missing.delete(selector);
      if (selectors.mask.some((selector) => element.matches(selector))) masks.push(box);
    }
    if (element.matches("input, select, textarea")) add("field", own, element.getAttribute("type") ?? "");
    else if (isGraphic(element, style)) add("graphic", own);
    if (element.localName === "br") add("text", own, "\n");
    if (element.childNodes.length === 0) {
      for (const pseudo of ["::before", "::after"]) {
        const text = /^"(.*\p{L}.*)"$/u.exec(getComputedStyle(element, pseudo).content)?.[1];
        if (text) add("text", own, text);
      }
    }
    const isFolded = element.matches("details:not([open])") || style.contentVisibility === "hidden";
    for (const child of childrenOf(element)) {
      if (child instanceof Element) visit(child, within);
      else if (child instanceof Text && !isFolded) {
        const text = style.whiteSpace.startsWith("pre") ? child.data : child.data.replace(/\s+/g, " ");
        add("text", contentBox(child), text);
      }
    }
  };
  const root: Element | null = document.documentElement;
  if (root) visit(root, { block: 0, places: [], clipped: false, faded: false });

  // HTML has no such tag, so the browser keeps it as a comment or as a processing instruction.
  const asides = document.createNodeIterator(
    document,
    NodeFilter.SHOW_COMMENT | NodeFilter.SHOW_PROCESSING_INSTRUCTION,
  );
  let tag = asides.nextNode();
  while (tag && tag.nodeName !== "php" && !tag.nodeValue?.startsWith("?php")) tag = asides.nextNode();

  const watch = (window as Window & { __heal?: Watch }).__heal;
  const delays = [...(watch?.timers.values() ?? [])];
  const sheets = document.querySelectorAll<HTMLLinkElement>("link[rel=stylesheet]");
  return {
    parsed: document.readyState !== "loading",
    title: document.title,
    contentType: document.contentType,
    serverTag: tag ? { leads: tag === document.firstChild } : undefined,
    busy:
      document.readyState !== "complete" ||
      document.fonts.status === "loading" ||
      delays.some((delayMs) => delayMs <= longestShortTimerMs),
    scheduled: delays.length > 0 || document.querySelector("meta[http-equiv=refresh i]") !== null,
    pieces,
    missing: [...missing],
    masks,
    refused: watch?.refused ?? [],
    needed: [
      ...(watch?.needed ?? []),
      ...[...document.scripts].filter((script) => !script.async).map((script) => script.src),
      ...[...sheets].map((sheet) => sheet.href),
    ],
  };
}
