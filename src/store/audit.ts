import { constants, fsyncSync, ftruncateSync, writeSync } from "node:fs";
import type { AuditHead, AuditRecord } from "../model/audit.ts";
import { HEAD_LOST, intactEntry, retentionRecord, sealEntry } from "./audit-entry.ts";
import { findChainEnd, writeHeadFile } from "./audit-head.ts";
import { linesBackwards, listSegments, type Segment, segmentFrom, statSegment } from "./audit-segments.ts";
import type { StateDirectory } from "./directory.ts";
import { withFile } from "./directory-files.ts";

export interface AuditLimits {
  segmentBytes: number;
  segments: number;
}

const DEFAULT_LIMITS: AuditLimits = { segmentBytes: 5 * 1024 * 1024, segments: 40 };

/** The writing side of the hash-chained audit log. */
export class AuditLog {
  readonly #directory: StateDirectory;
  readonly #limits: AuditLimits;

  constructor(directory: StateDirectory, limits: AuditLimits = DEFAULT_LIMITS) {
    this.#directory = directory;
    this.#limits = limits;
  }

  /** Only reads. */
  head(): AuditHead | undefined {
    const { head } = findChainEnd(this.#directory);
    return head.seq > 0 ? head : undefined;
  }

  /** The records are on disk when this returns. If it throws, the first few of them may be. */
  append(records: AuditRecord[], nowMs: number): AuditHead {
    const directory = this.#directory;
    return directory.guarded(() => {
      const { head, damaged, headFileMissing } = findChainEnd(directory);
      if (records.length === 0) return head;
      // Written before the first entry, so that entries without a head file are never the work of a crash.
      if (headFileMissing && head.seq === 0) writeHeadFile(directory, head);
      const segments = listSegments(directory);
      const newest = segments.at(-1);
      if (newest) this.#mendTail(newest, damaged);
      const due = headFileMissing && head.seq > 0 ? [HEAD_LOST, ...records] : records;
      return this.#chain(due, head, segments, nowMs);
    });
  }

  #chain(records: AuditRecord[], after: AuditHead, segments: Segment[], nowMs: number): AuditHead {
    const dropped: Segment[] = [];
    let head = after;
    let segment = segments.at(-1) ?? this.#begin(head.seq + 1, segments);
    let size = statSegment(this.#directory, segment)?.size ?? 0;
    let pending: Buffer[] = [];
    const add = (sealed: { line: Buffer; head: AuditHead }): void => {
      pending.push(sealed.line);
      size += sealed.line.length;
      head = sealed.head;
    };

    for (const record of records) {
      let sealed = sealEntry(record, head, nowMs);
      if (size > 0 && size + sealed.line.length > this.#limits.segmentBytes) {
        this.#extend(segment, Buffer.concat(pending));
        // After damage a name may be ahead of the chain, and names must keep their order.
        segment = this.#begin(Math.max(head.seq, segment.firstSeq) + 1, segments);
        pending = [];
        size = 0;
        const old = segments.splice(0, segments.length - Math.max(1, this.#limits.segments));
        if (old.length > 0) {
          const names = old.map(({ name }) => name);
          add(sealEntry(retentionRecord(names, (segments[0] ?? segment).firstSeq), head, nowMs));
          dropped.push(...old);
          sealed = sealEntry(record, head, nowMs);
        }
      }
      add(sealed);
    }

    this.#extend(segment, Buffer.concat(pending));
    writeHeadFile(this.#directory, head);
    // Last, and oldest first: wherever a crash falls, what is left verifies.
    for (const { name } of dropped) this.#directory.remove(name);
    return head;
  }

  #begin(firstSeq: number, segments: Segment[]): Segment {
    const segment = segmentFrom(firstSeq);
    this.#directory.write(segment.name, "");
    segments.push(segment);
    return segment;
  }

  /** Cuts off a line that a crash tore. What is left of a finished entry stays, as evidence. */
  #mendTail(segment: Segment, damaged: boolean): void {
    const [last] = linesBackwards(this.#directory, segment);
    if (!last || last.ended) return;
    if (damaged || intactEntry(last.bytes)) this.#extend(segment, Buffer.from("\n"));
    else this.#change(segment, (fd) => this.#directory.withRoom(() => ftruncateSync(fd, last.offset)));
  }

  /** On a full disk it goes on from the byte it had reached: a follower may have seen the lines before it. */
  #extend(segment: Segment, bytes: Buffer): void {
    this.#change(segment, (fd) => {
      for (let done = 0; done < bytes.length; )
        done += this.#directory.withRoom(() => writeSync(fd, bytes, done));
    });
  }

  #change(segment: Segment, work: (fd: number) => void): void {
    const flags = constants.O_WRONLY | constants.O_APPEND | constants.O_NOFOLLOW;
    this.#directory.explaining(() =>
      withFile(this.#directory.path(segment.name), flags, (fd) => {
        work(fd);
        this.#directory.withRoom(() => fsyncSync(fd));
      }),
    );
  }
}
