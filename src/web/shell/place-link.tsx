import type { ComponentChildren, JSX } from 'preact';
import { toFragment } from './route/fragment';
import { FRESH_STAGE, HOME, type Navigation, type Route } from './route/route';

interface LinkProps {
  navigation: Navigation;
  to: Partial<Route>;
  isCurrent?: boolean;
  class?: string;
  children: ComponentChildren;
}

/** A real link, which can be copied or opened in another tab. A plain click keeps this tab's work. */
export function PlaceLink({ navigation, to, isCurrent, class: kind, children }: LinkProps): JSX.Element {
  return (
    <a
      class={kind}
      href={toFragment({ ...HOME, scene: navigation.route.scene, ...to }, true)}
      aria-current={isCurrent ? 'page' : undefined}
      onClick={(event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        navigation.go({ ...FRESH_STAGE, present: false, ...to });
        scrollTo({ top: 0 });
      }}
    >
      {children}
    </a>
  );
}
