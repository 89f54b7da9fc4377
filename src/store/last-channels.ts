import type { Channel } from "../model/channel.ts";
import type { StateDirectory } from "./directory.ts";

const FILE = "channels.json";

/** Kept so that heal can still reach a person when the policy no longer loads. */
export function saveChannels(directory: StateDirectory, channels: Channel[]): void {
  const text = `${JSON.stringify({ v: 1, channels })}\n`;
  if (directory.read(FILE) !== text) directory.write(FILE, text);
}

export function lastChannels(directory: StateDirectory): Channel[] {
  try {
    const { channels } = JSON.parse(directory.read(FILE) ?? "{}");
    return Array.isArray(channels) ? channels : [];
  } catch {
    // The caller is already reporting a failure, and then does so on standard error.
    return [];
  }
}
