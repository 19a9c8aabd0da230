import { randomUUID } from "node:crypto";
import { constants } from "node:fs";
import { access, chmod, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { fromJson, toJson } from "@bufbuild/protobuf";
import { failure } from "./error.js";
import { ModelSchema, type Model } from "./messages.js";

const newestFormat = 4;

/** Reads a model file, of this library or of the CLI. */
export async function loadModel(path: string): Promise<Model> {
  const text = new TextDecoder().decode(await readFile(path));
  let version: number;
  try {
    const fields = JSON.parse(text);
    // The version comes first, since a newer file may differ in any other way.
    version = Number(fields.version ?? 0);
    if (!(version > newestFormat)) {
      const model = fromJson(ModelSchema, fields);
      if (version >= 1 && (model.featureNames.length || model.features) && model.classes.length > 1) return model;
      throw new Error("the version, the feature names or the classes are missing");
    }
  } catch (cause) {
    throw failure(`${path}: this is not a model, or it is damaged: ${(cause as Error).message}`);
  }
  throw failure(`${path}: the model has format version ${version}, and this library reads up to ${newestFormat}`);
}

/** Writes the JSON file that `loadModel` and the CLI read. A failure leaves an earlier file as it was. */
export async function saveModel(path: string, model: Model): Promise<void> {
  if (model.id) throw failure(`${path}: the model is only the id of an upload, and has no weights`);
  const keepingSigns = (_: string, value: unknown) => (Object.is(value, -0) ? "-0" : value);
  const isLarge = model.sparse ?? model.classWeights[0]?.sparse;
  const text = JSON.stringify(toJson(ModelSchema, model, { useProtoFieldName: true }), keepingSigns, isLarge ? 0 : 2);
  const target = await realpath(path).catch(() => path);
  const earlier = await stat(target).catch(() => undefined);
  if (earlier && !earlier.isFile()) throw failure(`${path} is not a regular file`);
  if (earlier) await access(target, constants.W_OK); // Replacing it would pass over its permissions.
  const draft = join(dirname(target), `.perceptron${randomUUID()}`);
  try {
    await writeFile(draft, text + "\n", { flag: "wx", mode: earlier?.mode, flush: true });
    if (earlier) await chmod(draft, earlier.mode);
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}
