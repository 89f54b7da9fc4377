// Pages that hold no error, and yet are not the application.
import { isIn, onlyWait, textOf } from "./content.ts";
import { hasProse, isPlain, type Screen, type View } from "./view.ts";

const LONGEST_DEFAULT_PAGE = 6000;

const SERVER =
  /\b(?:nginx|openresty|tengine|angie|apache2?|httpd|caddy|lighttpd|litespeed|tomcat|jetty|wildfly|IIS|(?:web|http) ?server)\b/i;
/** Any site may say "Welcome to", so that counts only before a server's name. */
const GREETING = new RegExp(
  `\\b(?:welcome to (?:\\S+ ){0,2}${SERVER.source}|(?:default|test|placeholder|welcome) (?:web )?(?:page|site)|works!|congratulations)|^Apache Tomcat\\b`,
  "i",
);
const TO_THE_ADMINISTRATOR =
  /successfully (?:installed|started)|(?:further|additional) configuration|replace this (?:file|page)|if you(?: can|'re| are)? (?:see|read)(?:ing)? this|server is (?:working|running)|has not (?:yet )?(?:been )?(?:configured|set up)/i;
const PLACEHOLDER_TITLE =
  /^(?:Index of \/|Directory listing for \/|listing directory \/|Files within |The install worked successfully|Ruby on Rails \d|(?:PHP [\d.]+\S* - )?phpinfo\(\))/;

export function source({ seen, lines, traits }: View): Screen | undefined {
  const { contentType, serverTag } = seen;
  const text = textOf(lines);
  if (contentType.includes("html")) {
    // A page that works may hold a stray tag, but then none of its code shows.
    const isStray = !serverTag?.leads && !/\?>|\$\w+\s?(?:=|->|\[)/.test(text);
    return serverTag && { found: "is PHP source that the server did not run", needsBaseline: isStray };
  }
  if (/^[<#].*<\?php\b|^<\?php\b/.test(text)) return { found: "is PHP source, served as text" };
  if (/^<(?:!doctype html|html)\b/i.test(text)) return { found: `is HTML source, served as ${contentType}` };
  const wasHtml = traits?.contentType.includes("html");
  return wasHtml ? { found: `is ${contentType}, and no longer a web page` } : undefined;
}

/** It greets, names a web server, and tells the administrator what to do next. */
export function defaultPage({ seen, lines, fresh }: View): Screen | undefined {
  const text = textOf(lines);
  const instructs =
    SERVER.test(`${seen.title} ${text}`) &&
    TO_THE_ADMINISTRATOR.test(textOf(lines.filter((line) => !isIn(line, "quote"))));
  const found = (name: string): string => `is a web server's default page: "${name}"`;

  const hasMenu = lines.filter((line) => isIn(line, "landmark") && isIn(line, "control")).length > 2;
  const isApplication =
    hasMenu || text.length > LONGEST_DEFAULT_PAGE || seen.shown.some(({ kind }) => kind === "field");
  const name = [seen.title, lines[0]?.text ?? ""].find(
    (each) => GREETING.test(each) || /^IIS Windows/.test(each),
  );
  const isBare = text === "It works!" || (text === "" && SERVER.test(seen.title));
  if (name && !isApplication && (instructs || isBare)) return { found: found(name) };

  // Behind a proxy that adds the header, it stands inside the application's frame.
  const heading = fresh.find((line) => isPlain(line) && GREETING.test(line.text) && SERVER.test(line.text));
  return heading && instructs && !hasProse(fresh)
    ? { found: found(heading.text), needsBaseline: true }
    : undefined;
}

export function placeholder({ seen }: View): Screen | undefined {
  const name = PLACEHOLDER_TITLE.exec(seen.title)?.[0].trim();
  return name
    ? { found: `is a directory listing or a placeholder: "${name}"`, needsBaseline: true }
    : undefined;
}

/** A server that dies halfway, and hides its errors, leaves the header and no closing tags. */
export function cutShort({ seen, traits, fresh, replaced }: View): Screen | undefined {
  const isCut = traits?.closed && seen.closed === false && replaced && fresh.length === 0;
  return isCut ? { found: "is cut short: its HTML ends before its content" } : undefined;
}

export function waiting({ seen, fresh, replaced }: View): Screen | undefined {
  const graphics = seen.shown.filter(
    (piece) => piece.kind === "graphic" && !isIn(piece, "landmark", "control"),
  );
  const spins = fresh.length === 0 && graphics.length > 0 && graphics.every(({ spinning }) => spinning);
  const asksToWait = onlyWait(fresh) && /\p{L}/u.test(textOf(fresh));
  if (!replaced || !(spins || asksToWait)) return undefined;
  return {
    found: `shows ${spins ? "a spinner" : `"${textOf(fresh)}"`} in place of its content`,
    mayPass: true,
  };
}
