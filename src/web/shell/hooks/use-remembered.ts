import { useState } from 'preact/hooks';

const remembered = new Map<string, unknown>();

/** State that outlives its view, in memory only: a reload forgets it. */
export function useRemembered<T>(key: string, initial: T): [T, (change: (before: T) => T) => void] {
  const current = (): T => (remembered.has(key) ? (remembered.get(key) as T) : initial);
  const [, redraw] = useState(0);
  return [
    current(),
    (change) => {
      remembered.set(key, change(current()));
      redraw((times) => times + 1);
    },
  ];
}
