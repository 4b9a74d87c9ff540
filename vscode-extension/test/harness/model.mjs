// The scripted model server, behind a relay that records what it is sent.

import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { modelServer, Program } from "./programs.mjs";

const ABSENT = "/absent";

export async function startModel(folder, script) {
  const [scriptFile, configFile] = ["script.json", "model.toml"].map((it) => path.join(folder, it));
  fs.writeFileSync(scriptFile, JSON.stringify(script));
  const server = new Program(modelServer, [scriptFile, configFile], {});
  const port = await server.printed(/^(\d+)\n/);

  const requests = [];
  const relay = http.createServer(async (request, response) => {
    // The relay is also the world's proxy, and as such lets nothing through.
    if (!request.url.startsWith("/") || request.url.startsWith(ABSENT))
      return response.writeHead(403).end();
    const { method, url, headers } = request;
    const body = await text(request).catch(() => "");
    if (method === "POST" && body) requests.push(JSON.parse(body));
    const onward = http.request({
      host: "127.0.0.1",
      port,
      method,
      path: url,
      headers,
      agent: false,
    });
    onward.on("response", (reply) => {
      pipeline(reply, response.writeHead(reply.statusCode, reply.headers), () => {});
    });
    onward.on("error", () => response.destroy()).end(body);
  });
  await once(relay.listen(0, "127.0.0.1").unref(), "listening");
  const address = `127.0.0.1:${relay.address().port}`;

  return {
    requests,
    proxy: `http://${address}`,
    /** Settings that keep setup from looking for local servers at their usual ports. */
    noLocalServers: ["ollama", "lm_studio", "llama_cpp"]
      .map((name) => `local.${name} = "http://${address}${ABSENT}"\n`)
      .join(""),
    config: fs.readFileSync(configFile, "utf8").replaceAll(`127.0.0.1:${port}`, address),
    /** Fails if the server refused a request, or has replies left. */
    async stop() {
      relay.close().closeAllConnections();
      server.child.stdin.end();
      await server.succeeded();
    },
  };
}
