import { statSync } from "node:fs";
import { messageOf } from "../model/error.ts";

export type Reading = { value: number } | { problem: string };

/** A file that does not exist yet is empty. */
export function readSize(path: string): Reading {
  try {
    return { value: statSync(path, { throwIfNoEntry: false })?.size ?? 0 };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}
