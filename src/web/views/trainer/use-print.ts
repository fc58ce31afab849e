import type { RefObject } from 'preact';
import { useEffect, useState } from 'preact/hooks';

/** Whether a print is waiting, and how to ask for one. It starts once nothing in the sheet is busy. */
export function usePrint(sheet: RefObject<HTMLElement | null>): [waiting: boolean, ask: () => void] {
  const [waiting, setWaiting] = useState(false);
  useEffect(() => {
    const node = sheet.current;
    if (!waiting || !node) return undefined;
    const printIfReady = (): void => {
      if (node.querySelector('[aria-busy=true]')) return;
      observer.disconnect();
      setWaiting(false);
      print();
    };
    const observer = new MutationObserver(printIfReady);
    observer.observe(node, { childList: true, subtree: true, attributes: true });
    printIfReady();
    return () => observer.disconnect();
  }, [waiting]);
  return [waiting, () => setWaiting(true)];
}
