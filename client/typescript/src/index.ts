export { Client, type CallOptions, type Init } from "./client.js";
export type { ConnectionOptions } from "./connection.js";
export { fromColumns, fromCSR, fromRows, type Labels } from "./data.js";
export { PerceptronError } from "./error.js";
export { loadModel, saveModel } from "./model.js";
export { unpack, type Snapshot } from "./snapshots.js";
export * from "./messages.js";
