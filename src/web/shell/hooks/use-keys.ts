import { useLayoutEffect, useRef } from 'preact/hooks';

/** Page-wide shortcuts. They yield to a field, a dialog, and a control that uses the key itself. */
export function useKeys(actions: Record<string, (() => void) | undefined>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const action = latest.current[event.key];
      if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof Element && keepsKey(event.target, event.key)) return;
      event.preventDefault();
      action();
    };
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  }, []);
}

export function isPresenting(): boolean {
  return document.documentElement.classList.contains('presenting');
}

function keepsKey(target: Element, key: string): boolean {
  if (target.closest('dialog')) return true;
  // A field of one line has no use for a clicker's keys.
  if (target.matches('input:not([type], [list])') && /^(Page|ArrowUp|ArrowDown)/.test(key)) return !isPresenting();
  if (target.matches('input[type=range]')) return /^(Arrow|Page|Home|End)/.test(key);
  if (target.matches('input, textarea, select')) return key !== 'Escape';
  return key === ' ' && target.matches('button, summary');
}
