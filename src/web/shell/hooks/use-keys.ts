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
  // A clicker's keys turn the page, wherever the focus was left. They would otherwise change a menu or a slider.
  if (key.startsWith('Page') && target.matches('input, select'))
    return !target.closest('.story, .inside') && !isPresenting();
  if (isPresenting() && (target.matches('select') || (target.matches('input') && /^Arrow(Up|Down)/.test(key))))
    return false;
  if (target.matches('input[type=range]')) return /^(Arrow|Home|End)/.test(key);
  if (target.matches('input, textarea, select')) return key !== 'Escape';
  return key === ' ' && target.matches('button, summary');
}
