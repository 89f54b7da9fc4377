// Runs inside a test host, and writes each webhook message where the test can read it.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

createServer(async (request, response) => {
  appendFileSync("/mnt/messages", `${await text(request)}\n`);
  response.writeHead(204).end();
}).listen(9900, "127.0.0.1");
