/// <reference lib="dom" />
import type { Tone } from "../shapes.ts";

type Child = Node | string | false | undefined;

/** Strings become text nodes, so nothing from the host is ever read as markup. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

export function find<T extends HTMLElement = HTMLElement>(selector: string): T {
  const element = document.querySelector<T>(selector);
  if (!element) throw new Error(`The page lacks ${selector}, so it is older than its script. Reload it.`);
  return element;
}

/** Leaves equal text alone, or a screen reader would announce it again. */
export function setText(element: HTMLElement, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

const TONES: Record<Tone, string[]> = {
  good: ["healthy", "healed", "goal-met", "succeeded", "pass", "finished", "closed", "known good"],
  info: ["starting", "held", "paused", "running", "ready", "intent", "current"],
  warn: [
    "degraded",
    "unknown",
    "emergency",
    "unverified",
    "orphaned",
    "review",
    "suspended",
    "ignored",
    "denied",
  ],
  bad: [
    "failing",
    "failed",
    "fail",
    "stuck",
    "limit",
    "lost",
    "needs-human",
    "budget-spent",
    "stalled",
    "opened",
    "escalated",
    "gone quiet",
    "rejected",
  ],
};

export function toneOf(word: string): string {
  return Object.entries(TONES).find(([, words]) => words.includes(word))?.[0] ?? "plain";
}

export function pill(word: string, tone = toneOf(word)): HTMLElement {
  return el("span", `pill ${tone}`, word);
}

const drawn = new WeakMap<Element, { key: string; json: string }>();
const FOCUSABLE = "a, button, summary";

/** Draws only the items that changed, and keeps the focus and what a person has unfolded. */
export function syncList<T>(
  parent: HTMLElement,
  items: T[],
  keyOf: (item: T) => string,
  draw: (item: T, index: number) => HTMLElement,
): void {
  const before = new Map([...parent.children].map((child) => [drawn.get(child)?.key, child]));
  let focus = document.activeElement;
  const wanted = items.map((item, index) => {
    const mark = { key: keyOf(item), json: JSON.stringify(item) };
    const old = before.get(mark.key);
    before.delete(mark.key);
    if (old && drawn.get(old)?.json === mark.json) return old;
    const fresh = draw(item, index);
    drawn.set(fresh, mark);
    if (!old) return fresh;
    const folds = old.querySelectorAll("details");
    for (const [at, fold] of fresh.querySelectorAll("details").entries())
      fold.open = folds[at]?.open ?? fold.open;
    if (focus && old.contains(focus))
      focus = fresh.querySelectorAll(FOCUSABLE)[[...old.querySelectorAll(FOCUSABLE)].indexOf(focus)] ?? null;
    return fresh;
  });
  const kept = new Set(wanted);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  for (const [index, child] of wanted.entries())
    if (parent.children[index] !== child) parent.insertBefore(child, parent.children[index] ?? null);
  if (focus instanceof HTMLElement && focus !== document.activeElement) focus.focus({ preventScroll: true });
}
