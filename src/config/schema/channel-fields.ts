import * as z from "zod/mini";
import { type Field, hinted, matching, nonEmptyList, parsed, text } from "./fields.ts";

function urlLike(pattern: RegExp, expected: string, cure: string): Field<string> {
  return parsed(
    (typed) => (pattern.test(typed.trim()) && URL.canParse(typed) ? typed.trim() : undefined),
    expected,
    cure,
  );
}

function oneOrList(item: Field<string>, expected: string, cure: string): Field<string | string[]> {
  return hinted(z.union([item, nonEmptyList(item, cure)]), expected, cure);
}

export const token = matching(
  /^[\w:.~+=-]+$/,
  "a token without spaces, slashes or line breaks",
  'Write it like `"${HEAL_TOKEN}"`, and check that the variable does not end in a line break.',
);

export const chatId = matching(
  /^(-?\d+|@\w+)$/,
  "a chat's number or a channel's @name",
  'Write it like `-1001234567890` or, in quotes, `"@shop_alerts"`.',
);

export const topicUrl = urlLike(
  /^https?:\/\/[^\s/?#]+(\/[^\s/?#]+)*\/[\w-]{1,64}\/?(\?\S*)?$/i,
  "an http:// or https:// URL that ends in the topic",
  "Write it like `https://ntfy.sh/TOPIC`, with up to 64 letters, digits, `-` and `_` in the topic.",
);

export const smtpUrl = urlLike(
  /^smtps?:\/\/[^\s/?#]+\/?$/i,
  "an smtp:// or smtps:// URL without a path or query",
  "Write it like `smtps://USER:PASSWORD@mail.example`, and percent-encode any `/ ? # %` in the password.",
);

const MAILBOX_CURE = "Write it like `ops@shop.example` or `Ops <ops@shop.example>`, and several as a list.";

export const mailbox = matching(
  /^([^\s<>@,;]+@[^\s<>@,;]+|[^\r\n<>@,;]*<[^\s<>@,;]+@[^\s<>@,;]+>)$/,
  "one e-mail address",
  MAILBOX_CURE,
);

export const mailboxes = oneOrList(mailbox, "an e-mail address or a list of them", MAILBOX_CURE);

const APPRISE_CURE = "Write it like `pover://USER@TOKEN`, and several as a list.";

export const appriseUrls = oneOrList(
  matching(/^\w+:\/\/.*$/, "an Apprise URL", APPRISE_CURE),
  "an Apprise URL or a list of them",
  APPRISE_CURE,
);

const labelName = matching(
  /^(?!(?:incident|service)$)[A-Za-z_]\w*$/,
  "a label name other than `incident` and `service`, which heal sets",
  "Use letters, digits and `_`, and do not start with a digit.",
);

export const labels = hinted(
  z.record(labelName, text),
  "a block of label names and values",
  "Write it like `labels: { team: shop }`.",
);
