import { lazyView } from '../lazy';
import type { EditorProps } from './editor';

export const LazyEditor = lazyView<EditorProps>('editor', async () => (await import('./editor')).Editor, 'div');

/** The line that a policy's error names, if it names one. */
export function lineOf(error: string | null | undefined): number | undefined {
  return Number(error?.match(/\bline (\d+):/)?.[1]) || undefined;
}
