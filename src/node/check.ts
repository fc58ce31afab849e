import { inputError } from '../base/errors';
import { count, plural } from '../base/format';
import { BUILT_INS } from '../scenario/built-ins';
import { checkAgainst, object, text } from '../scenario/fields';
import { LIMITS } from '../scenario/limits';
import type { Assessment } from '../tools/check/assessment';
import type { Reading, Settings } from '../tools/check/facts';
import { assess } from '../tools/check/judge/assess';
import { roleOf, type Survey, withOverrides } from '../tools/check/node';
import { readFile } from '../tools/check/read/file';
import { readScenario } from '../tools/check/read/scenario';
import { survey } from '../tools/check/survey';
import type { CheckFile, CheckOptions, Scenario } from './contract';
import { chunksOf, loadScenario, withFileName } from './files';
import type { ReportProgress } from './progress';

/** Each has one value for all files, or one for each. */
export type Overrides = Pick<CheckOptions, 'decodePool' | 'accept'> & {
  [Name in Exclude<keyof CheckOptions, 'decodePool' | 'accept'>]?: (Exclude<
    CheckOptions[Name],
    readonly unknown[]
  > | null)[];
};

const fileInMemory = object({ name: text(1, 4_096), text: text(0, LIMITS.logBytes) });

export async function checkFiles(
  files: readonly CheckFile[],
  overrides: Overrides,
  progress: ReportProgress,
): Promise<Assessment> {
  const settings = files.map((_, index) => settingsFor(overrides, index, files.length));
  const readings: Reading[] = [];
  for (const file of files) {
    progress(() => `file ${count(readings.length + 1)} of ${count(files.length)}`);
    readings.push(await read(file));
  }
  return assess(withDecodePool(survey(readings, settings), overrides.decodePool), [overrides.accept ?? []].flat());
}

async function read(file: CheckFile): Promise<Reading> {
  if (typeof file === 'string') {
    // The error for a missing path would quote it, and a log may hold keys.
    if (file.includes('\n')) throw inputError('A path has a line break. Give a file’s contents as { name, text }.');
    if (BUILT_INS.has(file)) return readScenario(file, await loadScenario(file));
    return withFileName(file, () => readFile(file, chunksOf(file, LIMITS.logBytes)));
  }
  if ('lanes' in Object(file)) return readScenario('scenario', await loadScenario(file as Scenario));
  const { name, text } = checkAgainst(fileInMemory, file);
  return withFileName(name, () => readFile(name, [new TextEncoder().encode(text)]));
}

function withDecodePool(found: Survey, poolTokens: number | undefined): Survey {
  const nodes = found.nodes.map((node) =>
    poolTokens && roleOf(node) === 'decode' ? withOverrides(node, { poolTokens }) : node,
  );
  return { ...found, nodes, decodePoolTokens: poolTokens };
}

function settingsFor(overrides: Overrides, file: number, files: number): Partial<Settings> {
  const forFile = <Value>(flag: string, values: (Value | null)[] = []): Value | undefined => {
    if (values.length <= 1 || values.length === files) return values[values.length > 1 ? file : 0] ?? undefined;
    throw inputError(
      `is given ${values.length} times for ${plural(files, 'file')}. Give it once, or once for each.`,
      flag,
    );
  };
  return {
    role: forFile('--role', overrides.role),
    poolTokens: forFile('--pool', overrides.pool),
    contextTokens: forFile('--context', overrides.context),
    version: forFile('--engine-version', overrides.engineVersion),
    patch: forFile('--patched', overrides.patched),
    transferBackend: forFile('--transfer-backend', overrides.transferBackend),
    deferredRelease: forFile('--deferred-release', overrides.deferredRelease),
    autoTruncate: forFile('--auto-truncate', overrides.autoTruncate),
  };
}
