// Drives `bamboo acp` with the protocol's official client, which checks each message against the
// protocol's schema. It prints what it sees, a line each, for the Go test to judge.
//
//   node client.js BAMBOO WORKSPACE [FLAG...]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { client, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";

const [bamboo, cwd, ...flags] = process.argv.slice(2);

async function connect(work) {
  const child = spawn(bamboo, ["acp", ...flags], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const editor = { onCall() {} };
  await client({ name: "test" })
    .onNotification("session/update", ({ params: { update } }) => {
      console.log(update.sessionUpdate, update.status ?? "", JSON.stringify(update.content ?? update.title));
      if (update.sessionUpdate === "tool_call") editor.onCall();
    })
    .onRequest("session/request_permission", ({ params }) => {
      console.log("permission", params.options.map((o) => o.kind).join(), JSON.stringify(params.toolCall.content));
      return { outcome: { outcome: "selected", optionId: params.options[0].optionId } };
    })
    .connectWith(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (agent) => {
      const hello = await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
      console.log("initialized", hello.protocolVersion, hello.agentCapabilities.loadSession);
      await work(agent, editor);
    });
  child.stdin.end();
  console.log("exit", ...(await exited));
}

let sessionId;
async function prompt(agent, text) {
  const { stopReason } = await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  console.log("stop", stopReason);
}

await connect(async (agent, editor) => {
  ({ sessionId } = await agent.request("session/new", { cwd, mcpServers: [] }));
  await prompt(agent, "Write the note.");
  editor.onCall = () => agent.notify("session/cancel", { sessionId });
  await prompt(agent, "Wait.");
});
await connect(async (agent) => {
  await agent.request("session/load", { sessionId: "missing", cwd, mcpServers: [] }).catch((e) => console.log("refused", e.message));
  await agent.request("session/load", { sessionId, cwd, mcpServers: [] });
  await prompt(agent, "Go on.");
});
