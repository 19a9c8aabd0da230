import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { isIPv4 } from "node:net";
import { createClient, type Client } from "@connectrpc/connect";
import { createGrpcTransport, Http2SessionManager } from "@connectrpc/connect-node";
import { failure } from "./error.js";
import { PerceptronService } from "./messages.js";

export interface ConnectionOptions {
  /** Connect with TLS: `true` trusts the system's authorities. The strings are PEM. The default is plain text. */
  tls?: boolean | { ca?: string | Uint8Array; cert?: string | Uint8Array; key?: string | Uint8Array };
  /** A bearer token. It is never sent in the clear beyond loopback. */
  token?: string;
  /** The milliseconds for which a call waits for a server that it has lost. The default is 15,000, and 0 never retries. */
  patience?: number;
}

/** What all the calls to one server share. */
export class Connection {
  readonly rpc: Client<typeof PerceptronService>;
  readonly patience: number;
  /** Until a call has had an answer, a failure is more likely a wrong address than a passing fault. */
  reached = false;
  readonly closed = new AbortController();
  readonly #sessions: Http2SessionManager;
  readonly #affinity = randomUUID();
  readonly #token?: string;

  constructor(address: string, { tls, token, patience = 15_000 }: ConnectionOptions) {
    const baseUrl = `${tls ? "https" : "http"}://${address}`;
    if (!/^[^/@]+:\d+$/.test(address) || !URL.canParse(baseUrl)) throw failure(`${address} is not a host and a port`);
    const host = new URL(baseUrl).hostname;
    const isLoopback = host === "localhost" || host === "[::1]" || (isIPv4(host) && host.startsWith("127."));
    if (token && !tls && !isLoopback) throw failure("a token is never sent in the clear beyond loopback; use TLS");
    if (token && !/^[!-~]+$/.test(token)) throw failure("a token is one word of ASCII letters, digits and signs");
    const pems = Object.entries(typeof tls === "object" ? tls : {}).filter(([, pem]) => pem);
    const security = Object.fromEntries(pems.map(([name, pem]) => [name, Buffer.from(pem)]));
    const options = { ...security, settings: { initialWindowSize: 1 << 20 } };
    this.#sessions = new Http2SessionManager(baseUrl, { pingIntervalMs: 30_000 }, options);
    this.rpc = createClient(PerceptronService, createGrpcTransport({ baseUrl, sessionManager: this.#sessions }));
    this.patience = patience;
    this.#token = token;
    setMaxListeners(0, this.closed.signal); // Each call listens, and Node warns of more than ten.
  }

  /** With a name, a proxy can send a call to the replica that all clients use for it. */
  headers(name: string): Record<string, string> {
    const affinity = { "perceptron-affinity": encodeURIComponent(name) || this.#affinity };
    return this.#token ? { ...affinity, authorization: `Bearer ${this.#token}` } : affinity;
  }

  close(): void {
    this.closed.abort(new Error("the client is closed"));
    this.#sessions.abort();
  }
}
