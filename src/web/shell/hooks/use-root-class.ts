import { useLayoutEffect } from 'preact/hooks';

/** For a mode that restyles the whole page. */
export function useRootClass(name: string, on: boolean): void {
  useLayoutEffect(() => void document.documentElement.classList.toggle(name, on), [on]);
}
