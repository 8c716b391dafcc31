// A bare MCP client over Streamable HTTP, on one connection.
import { Agent, request } from "node:http";

export class HTTPClient {
  #lastId = 0;
  #agent = new Agent({ keepAlive: true, maxSockets: 1 });
  /** @type {Record<string, string>} */
  #headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };

  /**
   * @param {string} base
   * @param {string} [token]
   */
  constructor(base, token) {
    const { hostname, port } = new URL(base);
    this.place = { hostname, port, path: "/mcp", method: "POST", agent: this.#agent, headers: this.#headers };
    if (token) this.#headers.authorization = `Bearer ${token}`;
  }

  /**
   * @param {object} message
   * @returns {Promise<string>}
   */
  #post(message) {
    return new Promise((resolve, reject) => {
      const sent = request(this.place, (response) => {
        /** @type {Buffer[]} */
        const parts = [];
        const session = response.headers["mcp-session-id"];
        if (session) this.#headers["mcp-session-id"] = String(session);
        response.on("data", (part) => parts.push(part)).on("end", () => resolve(Buffer.concat(parts).toString()));
      });
      sent.on("error", reject).end(JSON.stringify({ jsonrpc: "2.0", ...message }));
    });
  }

  async open() {
    const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "scripts", version: "1" } };
    await this.#post({ id: 0, method: "initialize", params });
    this.#headers["mcp-protocol-version"] = params.protocolVersion;
    await this.#post({ method: "notifications/initialized" });
    return this;
  }

  /**
   * The text is the whole body, undecoded.
   * @param {string} name
   * @param {object} args
   */
  async call(name, args) {
    const start = performance.now();
    const text = await this.#post({ id: ++this.#lastId, method: "tools/call", params: { name, arguments: args } });
    const ms = performance.now() - start;
    return { text, ms, failed: !text.includes('"result":') || text.includes('"isError":true') };
  }

  close() {
    this.#agent.destroy();
  }
}
