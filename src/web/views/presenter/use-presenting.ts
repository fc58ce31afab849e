import { useEffect } from 'preact/hooks';
import { useRootClass } from '../../shell/hooks/use-root-class';
import { closeNotes } from './notes-window';

/** Sets the whole page in large type, without its header. The notes last as long as that does, from slide to slide. */
export function usePresenting(on: boolean): void {
  useRootClass('presenting', on);
  useEffect(() => (on ? closeNotes : undefined), [on]);
}
