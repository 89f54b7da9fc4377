import { text } from "node:stream/consumers";
import { SMTPServer, type SMTPServerOptions } from "smtp-server";
import { listen } from "../../../support/server.ts";

export interface Mail {
  to: string[];
  isEncrypted: boolean;
  head: string;
  body: string;
}

export const PASSWORD = "p@ss/w0rd-1";
export const LOGIN = `heal:${encodeURIComponent(PASSWORD)}`;

/** A real SMTP server. It rejects a recipient whose name is a status, such as 550@..., with that status. */
export async function mailServer(options: SMTPServerOptions = {}) {
  const mails: Mail[] = [];
  const logins: string[] = [];
  const smtp = new SMTPServer({
    allowInsecureAuth: true,
    disableReverseLookup: true,
    closeTimeout: 500,
    onAuth({ username = "", password }, _session, done) {
      logins.push(username);
      if (password === PASSWORD) done(null, { user: username });
      else done(new Error(`${password} is wrong`));
    },
    onRcptTo({ address }, _session, done) {
      const responseCode = Number.parseInt(address, 10);
      done(responseCode ? Object.assign(new Error("Not here"), { responseCode }) : undefined);
    },
    async onData(stream, { envelope, secure }, done) {
      const [head = "", ...body] = (await text(stream)).split("\r\n\r\n");
      const to = envelope.rcptTo.map(({ address }) => address);
      mails.push({ to, isEncrypted: secure, head, body: body.join("\n\n").replaceAll("=\r\n", "") });
      done();
    },
    ...options,
  });
  // A client that distrusts the certificate hangs up.
  smtp.on("error", () => {});
  const { port } = await listen(smtp.server);
  // Not `Listening.close`: destroying a socket beneath its failing TLS layer crashes Node 20.
  return { port, close: () => new Promise<void>((closed) => smtp.close(closed)), mails, logins };
}
