import { useEffect, useState } from 'preact/hooks';
import type { Workshop } from '../../../tools/workshop/entries';
import type { Source } from '../../../tools/workshop/results';
import type { ClassResults } from '../../../tools/workshop/results';
import { bytesToLimit } from '../../shell/file-button';
import { useRemembered } from '../../shell/hooks/use-remembered';
import { lab } from '../../worker/client';

/** Waits out a burst of typing. */
const SETTLE_MS = 150;

export interface HandIns {
  pasted: string;
  files: Source[];
  /** Why some files that were given are not among those. */
  refusals: string[];
  /** Undefined while they are being read. */
  results: ClassResults | Error | undefined;
  paste(text: string): void;
  add(files: File[]): Promise<void>;
  clear(): void;
}

const NOTHING = { pasted: '', files: [] as Source[], refusals: [] as string[] };

/** What the class handed in. It outlives the sheet, and is read again for each class code and set of challenges. */
export function useHandIns(workshop: Workshop): HandIns {
  const [given, change] = useRemembered('hand-ins', NOTHING);
  const [read, setRead] = useState<{ given: typeof given; workshop: Workshop; results: ClassResults | Error }>();
  useEffect(() => {
    const pasted =
      given.pasted.trim() === '' ? [] : [{ name: 'Pasted', bytes: new TextEncoder().encode(given.pasted) }];
    const timer = setTimeout(async () => {
      const results = await lab.classResults(workshop, [...pasted, ...given.files]).catch((error: Error) => error);
      setRead({ given, workshop, results });
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [given, workshop]);
  return {
    ...given,
    results: read?.given === given && read.workshop === workshop ? read.results : undefined,
    paste: (pasted) => change((before) => ({ ...before, pasted })),
    clear: () => change(() => NOTHING),
    async add(chosen) {
      const opened = await Promise.all(chosen.map(sourceOf));
      change((before) => ({
        ...before,
        files: [...before.files, ...opened.filter((file) => typeof file !== 'string')],
        refusals: [...before.refusals, ...opened.filter((file) => typeof file === 'string')],
      }));
    },
  };
}

async function sourceOf(file: File): Promise<Source | string> {
  try {
    return { name: file.name, bytes: await bytesToLimit(file) };
  } catch {
    return `${file.name} could not be opened. If it is a folder, drop the files that are in it.`;
  }
}
