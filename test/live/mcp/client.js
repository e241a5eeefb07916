// Drives `bamboo mcp serve` with the official client, and prints what happens.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
console.log("tools", (await client.listTools()).tools.map((tool) => tool.name).join());

async function run(args, signal, onprogress = (p) => console.log("progress", p.message)) {
  const result = await client.callTool({ name: "run", arguments: args }, { signal, onprogress });
  console.log("result", result.isError ?? false, result.structuredContent.status, result.content[0].text);
  return result.structuredContent.session;
}

const session = await run({ prompt: "Look." });
await run({ prompt: "Clean up.", session });
await run({ prompt: "Snoop.", session: "../other" });
const stop = new AbortController();
await run({ prompt: "Wait." }, stop.signal, (p) => p.message.includes("sleep") && stop.abort()).catch(() => console.log("cancelled"));
await run({ prompt: "Still there?" });
await client.close();
