/** For files that show only to root, only on the engine's host, or only while a process lives. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
