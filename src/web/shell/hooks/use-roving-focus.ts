import { useState } from 'preact/hooks';
import { isPresenting } from './use-keys';

/** Makes a row or grid of buttons one stop for Tab, with the arrow keys moving inside it. */
export function useRovingFocus(count: number) {
  const [current, setCurrent] = useState(0);
  return (index: number) => ({
    tabIndex: index === Math.min(current, count - 1) ? 0 : -1,
    onFocus: () => setCurrent(index),
    onKeyDown(event: KeyboardEvent) {
      if (event.key === 'Enter' || event.key === ' ') {
        event.preventDefault();
        (event.currentTarget as HTMLElement).click();
      }
      const items = [...((event.currentTarget as HTMLElement).parentElement?.children ?? [])] as HTMLElement[];
      const columns = items.filter((item) => item.offsetTop === items[0]?.offsetTop).length;
      const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
      // In front of a room the arrows are the clicker's, wherever the focus was left.
      if (move === undefined || isPresenting()) return;
      event.preventDefault();
      items[index + move]?.focus();
    },
  });
}
