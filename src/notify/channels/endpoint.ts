/** `path` under `base`, which may have a prefix, credentials and a query, or end in that path already. */
export function endpoint(base: string, path: string): string {
  const url = new URL(base);
  const prefix = url.pathname.replace(/\/+$/, "");
  url.pathname = prefix.endsWith(path) ? prefix : prefix + path;
  return url.href;
}
