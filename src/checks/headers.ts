import { withLowerCaseNames } from "../model/headers.ts";
import { basicAuthorization } from "../model/secrets.ts";

/** A check's headers and the login in its URL, for the checked host alone. */
export function ownHeaders(check: { url: string; headers: Record<string, string> }): Record<string, string> {
  const { username, password } = new URL(check.url);
  return { ...basicAuthorization(username, password), ...withLowerCaseNames(check.headers) };
}
