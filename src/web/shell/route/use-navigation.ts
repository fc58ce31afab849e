import { useEffect, useRef, useState } from 'preact/hooks';
import { InputError } from '../../../base/errors';
import { fromFragment, MAX_LINK_CHARACTERS, toFragment } from './fragment';
import { HOME, type Navigation, type Route } from './route';
import { typedText } from './typed-text';

/** Browsers limit how often a page may rewrite its address, and scrubbing would pass that limit. */
const WRITE_DELAY_MS = 250;

interface Place {
  route: Route;
  linkProblem: string | null;
}

function currentPlace(): Place {
  if (history.state?.route) return { route: { ...HOME, ...history.state.route }, linkProblem: null };
  try {
    return { route: fromFragment(location.hash), linkProblem: null };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { route: HOME, linkProblem: error.message };
  }
}

/** Typed text stays out of the address, as browsers sync their history. The tab's own state carries it. */
function write(method: 'pushState' | 'replaceState', route: Route): void {
  const whole = typedText(route).length === 0 ? toFragment(route, true) : null;
  history[method]({ route }, '', whole && whole.length <= MAX_LINK_CHARACTERS ? whole : toFragment(route, false));
}

export function useNavigation(): Navigation & Pick<Place, 'linkProblem'> {
  const [place, setPlace] = useState(currentPlace);
  const latest = useRef(place.route);
  const unwritten = useRef<ReturnType<typeof setTimeout> | null>(null);
  const show = (next: Place): void => {
    if (unwritten.current) clearTimeout(unwritten.current);
    unwritten.current = null;
    latest.current = next.route;
    setPlace(next);
  };
  const flush = (): void => {
    if (unwritten.current) write('replaceState', latest.current);
    unwritten.current = null;
  };
  useEffect(() => {
    addEventListener('popstate', () => show(currentPlace()));
    addEventListener('beforeunload', flush);
  }, []);
  return {
    ...place,
    go(change) {
      if (unwritten.current) write('replaceState', latest.current);
      show({ route: { ...latest.current, ...change }, linkProblem: null });
      write('pushState', latest.current);
    },
    amend(change) {
      show({ route: { ...latest.current, ...change }, linkProblem: null });
      unwritten.current = setTimeout(flush, WRITE_DELAY_MS);
    },
  };
}
