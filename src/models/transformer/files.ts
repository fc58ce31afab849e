import * as z from 'zod';
import { fieldName, inputError } from '../../base/errors';
import { count } from '../../base/format';

/** A model's folder, wherever it is kept. */
export interface ModelFiles {
  /** Where they are, for errors. */
  place: string;
  /** By name. This is known before any is fetched. */
  sizes: ReadonlyMap<string, number>;
  open(name: string): Promise<Blob>;
}

/** The largest tokenizers are about 35 MB. */
const MOST_TEXT_BYTES = 128 * 2 ** 20;

export function fileError({ place }: Pick<ModelFiles, 'place'>, name: string, message: string): Error {
  return inputError(`${name} ${message}`, place);
}

export function sizeOf(files: ModelFiles, name: string): number {
  const size = files.sizes.get(name);
  if (size === undefined) throw fileError(files, name, 'is missing.');
  return size;
}

export async function readText(files: ModelFiles, name: string): Promise<string> {
  if (sizeOf(files, name) > MOST_TEXT_BYTES)
    throw fileError(files, name, `is over the limit of ${count(MOST_TEXT_BYTES / 2 ** 20)} MiB.`);
  return (await files.open(name)).text();
}

export async function readJson<Schema extends z.ZodType>(
  files: ModelFiles,
  name: string,
  schema: Schema,
): Promise<z.output<Schema>> {
  return parseAs(files, name, await readText(files, name), schema);
}

export function parseAs<Schema extends z.ZodType>(
  files: ModelFiles,
  name: string,
  text: string,
  schema: Schema,
): z.output<Schema> {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw fileError(files, name, 'is damaged: it is not valid JSON.');
  }
  const result = schema.safeParse(value, { error: z.locales.en().localeError });
  if (result.success) return result.data;
  const [{ path, message }] = result.error.issues as [z.core.$ZodIssue];
  throw fileError(files, name, `cannot be used. ${path.length > 0 ? `${fieldName(path)}: ` : ''}${message}.`);
}
