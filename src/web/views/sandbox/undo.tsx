import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { draftOf } from '../../shell/route/draft';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';

const TYPED_IN = 'textarea, input:not([type=checkbox], [type=range], [type=file])';

/** The field that is being typed in or dragged. It is another gesture once the user has left it. */
export function gestureUnderWay(): object | undefined {
  const field = document.activeElement;
  if (!field?.matches(`${TYPED_IN}, input[type=range]`)) return undefined;
  if (!gestures.has(field)) {
    gestures.set(field, {});
    for (const end of ['blur', 'change']) field.addEventListener(end, () => gestures.delete(field), { once: true });
  }
  return gestures.get(field);
}

const gestures = new WeakMap<Element, object>();

/** Steps through every scenario that the sandbox has held, whether an edit, a file, a link or a search brought it. */
export function UndoButtons({ navigation: { route, edits, amend } }: { navigation: Navigation }): JSX.Element {
  const move = (way: -1 | 1): void => {
    const scenario = edits.move(way);
    if (scenario !== undefined) amend({ ...FRESH_STAGE, scenario });
  };
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const key = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : '';
      // A field undoes its own typing.
      if (!['z', 'y'].includes(key) || (event.target as Element).matches(TYPED_IN)) return;
      event.preventDefault();
      move(key === 'y' || event.shiftKey ? 1 : -1);
    };
    document.addEventListener('keydown', onKey);
    return () => document.removeEventListener('keydown', onKey);
  }, []);
  const { before, after } = edits;
  const replaced = typeof before === 'object' && before.title !== draftOf(route.scenario).title ? before : undefined;
  return (
    <p class="row undo">
      <button type="button" aria-disabled={before === undefined} onClick={() => move(-1)}>
        Undo
      </button>
      <button type="button" aria-disabled={after === undefined} onClick={() => move(1)}>
        Redo
      </button>
      <small role="status">{replaced && `Undo brings back “${replaced.title ?? 'untitled'}”.`}</small>
    </p>
  );
}
