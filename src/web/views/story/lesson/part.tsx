import type { ComponentChildren, JSX } from 'preact';

interface FrameProps {
  /** The name of its colour in ui/tokens.css. */
  colour: string;
  name: string;
  caption?: ComponentChildren;
  class?: string;
  style?: Record<string, number | string>;
  children?: ComponentChildren;
}

export function Part({ colour, name, caption, class: kind = '', style, children }: FrameProps): JSX.Element {
  return (
    <div class={`part ${kind}`} style={{ ...style, '--part': `var(--${colour})` }}>
      <header>
        <b>{name}</b> <span>{caption}</span>
      </header>
      {children}
    </div>
  );
}
