import { useMemo, useState } from 'preact/hooks';
import { InputError } from '../../../base/errors';
import { isLearnersEdition } from '../edition';
import { EditHistory } from './edit-history';
import { fromFragment, MAX_LINK_CHARACTERS, toFragment } from './fragment';
import { type Arrival, HOME, type Navigation, type Route } from './route';
import { typedText } from './typed-text';

/** Browsers limit how often a page may rewrite its address, and scrubbing would pass that limit. */
const WRITE_DELAY_MS = 250;

interface Place {
  route: Route;
  linkProblem: string | null;
  /** Places that were reached from one link are one trail, and share a secret. */
  trail: number;
}

/** Where the browser says that we are. Only a place that a link has just brought has no state. */
function browsersPlace(): Place {
  const { route, trail = 0 } = history.state ?? {};
  if (route) return { route: { ...HOME, ...route }, linkProblem: null, trail };
  const fresh = { route: HOME, linkProblem: null, trail: Date.now() };
  if (isLearnersEdition && location.hash === '') return { ...fresh, route: { ...HOME, view: 'workshop' } };
  try {
    return { ...fresh, route: fromFragment(location.hash) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...fresh, linkProblem: error.message };
  }
}

/** The tab's places, and the work that must outlast a move between them. */
class Navigator {
  place = browsersPlace();
  visit = 0;
  arrival: Arrival = {};
  readonly edits = new EditHistory(this.place.route.scenario);
  private readonly secrets = new Map<number, Route['secret']>();
  private unwritten: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly redraw: () => void) {
    this.show(this.place);
    this.mark();
    // At once, as an effect would wait for the first paint and miss a link that came before it.
    addEventListener('popstate', () => this.follow());
    addEventListener('beforeunload', () => this.flush());
  }

  go(change: Partial<Route>, arrival: Arrival = {}, trail = this.place.trail): void {
    this.flush();
    this.arrive({ route: { ...this.place.route, ...change }, linkProblem: null, trail }, arrival);
    this.write('pushState');
  }

  amend(change: Partial<Route>, gesture?: unknown): void {
    this.show({ ...this.place, route: { ...this.place.route, ...change }, linkProblem: null }, gesture);
    this.unwritten = setTimeout(() => this.flush(), WRITE_DELAY_MS);
  }

  /** After Back, Forward or a link. */
  private follow(): void {
    const { route, trail, linkProblem } = browsersPlace();
    const secret = this.secrets.has(trail) ? (this.secrets.get(trail) ?? null) : route.secret;
    this.arrive({ route: this.keepingScenario({ ...route, secret }), trail, linkProblem }, {});
    this.mark();
  }

  /** Only a place in the sandbox has a say in what the sandbox holds. */
  keepingScenario(route: Route): Route {
    return route.view === 'sandbox' ? route : { ...route, scenario: this.place.route.scenario };
  }

  private flush(): void {
    if (this.unwritten) this.write('replaceState');
    clearTimeout(this.unwritten);
    this.unwritten = undefined;
  }

  private arrive(place: Place, arrival: Arrival): void {
    this.visit++;
    this.arrival = arrival;
    this.show(place);
  }

  private show(place: Place, gesture?: unknown): void {
    clearTimeout(this.unwritten);
    this.unwritten = undefined;
    this.place = place;
    this.secrets.set(place.trail, place.route.secret);
    this.edits.note(place.route.scenario, gesture);
    this.redraw();
  }

  /** Tells this entry from a link when Back returns to it. The address stays as it was given. */
  private mark(): void {
    const { route, trail, linkProblem } = this.place;
    if (!linkProblem) history.replaceState({ route, trail }, '');
  }

  /** Typed text stays out of the address, as browsers sync their history. The tab's own state carries it. */
  private write(method: 'pushState' | 'replaceState'): void {
    const { route, trail } = this.place;
    const whole = typedText(route).length === 0 ? toFragment(route, true) : null;
    const address = whole && whole.length <= MAX_LINK_CHARACTERS ? whole : toFragment(route, false);
    history[method]({ route, trail }, '', address);
  }
}

export function useNavigation(): Navigation & Pick<Place, 'linkProblem'> {
  const [, setDraws] = useState(0);
  const tab = useMemo(() => new Navigator(() => setDraws((draws) => draws + 1)), []);
  const { place, visit, arrival, edits } = tab;
  return {
    ...place,
    visit,
    arrival,
    edits,
    go: (change, how) => tab.go(change, how),
    amend: (change, gesture) => tab.amend(change, gesture),
    open: (route) => tab.go(tab.keepingScenario(route), {}, Date.now()),
  };
}
