import { useLayoutEffect, useState } from 'preact/hooks';

/** The exact position on the timeline. Only what moves between frames listens to it, so the rest is not redrawn. */
export class Moment extends EventTarget {
  position = 0;

  set(position: number): void {
    this.position = position;
    this.dispatchEvent(new Event('change'));
  }
}

export function usePosition(moment: Moment): number {
  const [, setSeen] = useState(moment.position);
  useLayoutEffect(() => {
    const follow = (): void => setSeen(moment.position);
    moment.addEventListener('change', follow);
    return () => moment.removeEventListener('change', follow);
  }, [moment]);
  return moment.position;
}
