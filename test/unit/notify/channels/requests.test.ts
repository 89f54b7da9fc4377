import { expect, test } from "vitest";
import type { Channel } from "../../../../src/model/channel.ts";
import { addressOf } from "../../../../src/notify/channels/discord.ts";
import { sendThrough } from "../../../../src/notify/channels/index.ts";
import { message } from "./message.ts";
import { type Service, standIn } from "./stand-ins.ts";

test.each<[Service, RegExp]>([
  ["discord", /^DiscordBot \(heal, \d+\.\d+\.\d+\S*\)$/],
  ["slack", /^heal$/],
  ["webhook", /^heal$/],
])("%s is told who is calling", async (service, agent) => {
  const { channel, taken } = await standIn(service);
  await sendThrough(channel, message());
  expect(taken[0]?.headers["user-agent"]).toMatch(agent);
});

test.each([
  ["Content-Type", "application/json; charset=utf-8"],
  ["Authorization", "Bearer own"],
  ["User-Agent", "own"],
])("a policy's %s takes the place of heal's", async (name, value) => {
  const { channel, taken } = await standIn("webhook");
  const own = { ...channel, url: channel.url.replace("//", "//me:pass@"), headers: { [name]: value } };
  expect(await sendThrough(own as Channel, message())).toEqual({ kind: "delivered" });
  expect(taken[0]?.headers[name.toLowerCase()]).toBe(value);
});

test.each([
  ["https://discord.com/api/webhooks/1/t", "https://discord.com/api/v10/webhooks/1/t?wait=true"],
  [
    "https://ptb.discordapp.com/api/webhooks/1/t",
    "https://ptb.discordapp.com/api/v10/webhooks/1/t?wait=true",
  ],
  ["https://discord.com/api/v9/webhooks/1/t", "https://discord.com/api/v9/webhooks/1/t?wait=true"],
  ["https://relay.example/api/webhooks/1/t", "https://relay.example/api/webhooks/1/t?wait=true"],
])("Discord's %s is called as %s", (url, address) => {
  expect(addressOf(url)).toBe(address);
});
