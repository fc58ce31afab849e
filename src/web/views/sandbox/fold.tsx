import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { useForm } from './fields';

interface FoldProps {
  title: ComponentChildren;
  /** Matches the fields inside. A problem with one of them opens the fold. */
  field: RegExp;
  /** Lets a list keep one fold open at a time. */
  state?: [open: boolean, setOpen: (open: boolean) => void];
  children: ComponentChildren;
}

export function Fold({ title, field, state, children }: FoldProps): JSX.Element {
  const own = useState(false);
  const [open, setOpen] = state ?? own;
  const { problems } = useForm();
  const expanded = open || problems.some((problem) => field.test(problem.field));
  return (
    <div class="fold">
      <button type="button" class="plain" aria-expanded={expanded} onClick={() => setOpen(!expanded)}>
        {title}
      </button>
      {/* Typing keeps it open, or mending the problem would close it under the user's hands. */}
      {expanded && <div onInput={() => setOpen(true)}>{children}</div>}
    </div>
  );
}
