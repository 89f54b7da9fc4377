import { randomBytes } from "node:crypto";
import { fingerprint } from "../../model/fingerprint.ts";
import type { Cache } from "./cache.ts";

const PREFIX = "vectors-";
const DIGEST_BYTES = 16;
/** What a killed run loses at most. */
const SAVE_EVERY = 1024;
const MOST_FILES = 32;

/** One byte a dimension: a quarter of the bytes to load, and a cosine does not depend on the scale. */
export function quantized(vector: number[]): Int8Array {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0) || 1;
  const bytes = new Int8Array(vector.length);
  for (let place = 0; place < bytes.length; place++)
    bytes[place] = Math.round(((vector[place] ?? 0) / largest) * 127);
  return bytes;
}

/** The cosine, times the length of `query`, which is the same for all that are compared. */
export function closeness(query: Int8Array, vector: Int8Array): number {
  let product = 0;
  let squares = 0;
  for (let place = 0, end = vector.length; place < end; place++) {
    const value = vector[place] as number;
    // Kept to 32-bit integers, which spares the hottest loop its overflow checks.
    product = (product + Math.imul(value, query[place] as number)) | 0;
    squares = (squares + Math.imul(value, value)) | 0;
  }
  return squares && product / Math.sqrt(squares);
}

/** One model's vectors by the digest of their text. Each run adds files of its own, so that two can run at once. */
export class Vectors {
  private readonly known = new Map<string, Int8Array>();
  private readonly stem: string;
  private readonly files: string[];
  private unsaved: string[] = [];

  constructor(
    private readonly cache: Cache,
    model: string,
    private readonly dimensions: number,
  ) {
    this.stem = `${PREFIX}${fingerprint(model)}-${dimensions}-`;
    this.files = cache.names().filter((name) => name.startsWith(this.stem));
    for (const name of this.files) this.load(cache.read(name) ?? Buffer.alloc(0));
  }

  get(digest: string): Int8Array | undefined {
    return this.known.get(digest);
  }

  add(digest: string, vector: Int8Array): void {
    this.known.set(digest, vector);
    if (this.unsaved.push(digest) >= SAVE_EVERY) this.save();
  }

  save(): void {
    this.write(this.unsaved);
    this.unsaved = [];
  }

  /** Merges the files once they are many or mostly of texts that are gone, and drops other models' files. */
  tidy(inUse: Set<string>): void {
    for (const name of this.cache.names())
      if (name.startsWith(PREFIX) && !name.startsWith(this.stem)) this.cache.remove(name);
    if (this.files.length <= MOST_FILES && this.known.size <= 2 * inUse.size + SAVE_EVERY) return;
    const merged = this.files.splice(0);
    this.write([...inUse].filter((digest) => this.known.has(digest)));
    for (const name of merged) this.cache.remove(name);
  }

  private load(bytes: Buffer): void {
    const size = DIGEST_BYTES + this.dimensions;
    for (let at = 0; at + size <= bytes.length; at += size) {
      const vector = new Int8Array(bytes.buffer, bytes.byteOffset + at + DIGEST_BYTES, this.dimensions);
      this.known.set(bytes.toString("latin1", at, at + DIGEST_BYTES), vector);
    }
  }

  private write(digests: string[]): void {
    if (digests.length === 0) return;
    const size = DIGEST_BYTES + this.dimensions;
    const bytes = Buffer.alloc(digests.length * size);
    for (const [place, digest] of digests.entries()) {
      bytes.write(digest, place * size, "latin1");
      bytes.set(this.known.get(digest) ?? [], place * size + DIGEST_BYTES);
    }
    const name = this.stem + randomBytes(6).toString("hex");
    this.cache.write(name, bytes);
    this.files.push(name);
  }
}
