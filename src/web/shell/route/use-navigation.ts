import { useEffect, useRef, useState } from 'preact/hooks';
import { InputError } from '../../../base/errors';
import { isLearnersEdition } from '../edition';
import { fromFragment, MAX_LINK_CHARACTERS, toFragment } from './fragment';
import { type Arrival, HOME, type Navigation, type Route } from './route';
import { typedText } from './typed-text';

/** Browsers limit how often a page may rewrite its address, and scrubbing would pass that limit. */
const WRITE_DELAY_MS = 250;

interface Place {
  route: Route;
  linkProblem: string | null;
}

type Visit = Pick<Navigation, 'visit' | 'arrival'>;

function currentPlace(): Place {
  if (history.state?.route) return { route: { ...HOME, ...history.state.route }, linkProblem: null };
  if (isLearnersEdition && location.hash === '') return { route: { ...HOME, view: 'workshop' }, linkProblem: null };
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
  const [visit, setVisit] = useState<Visit>({ visit: 0, arrival: {} });
  const arrive = (arrival: Arrival = {}): void => setVisit((before) => ({ visit: before.visit + 1, arrival }));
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
    addEventListener('popstate', () => {
      const { route, linkProblem } = currentPlace();
      // A typed secret belongs to the whole visit, and not to one step of it. Only a link brings another.
      const secret = history.state?.route ? latest.current.secret : route.secret;
      show({ route: { ...route, secret }, linkProblem });
      if (secret !== route.secret) write('replaceState', latest.current);
      arrive();
    });
    addEventListener('beforeunload', flush);
  }, []);
  return {
    ...place,
    ...visit,
    go(change, arrival) {
      if (unwritten.current) write('replaceState', latest.current);
      const { view, scenario } = latest.current;
      show({ route: { ...latest.current, ...change }, linkProblem: null });
      write('pushState', latest.current);
      // Another view has put its scenario where the user's own was.
      const displaces = view !== 'sandbox' && change.scenario !== undefined && typeof scenario !== 'string';
      arrive(displaces ? { ...arrival, replaced: scenario } : arrival);
    },
    amend(change) {
      show({ route: { ...latest.current, ...change }, linkProblem: null });
      unwritten.current = setTimeout(flush, WRITE_DELAY_MS);
    },
  };
}
