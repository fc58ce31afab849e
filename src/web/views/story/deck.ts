// The order of the whole story, across the views that tell it. Next, Back and a presenter's clicker all follow it.
import { FRESH_STAGE, type Navigation, type Route } from '../../shell/route/route';
import { SCENES } from './chapters';

interface Slide {
  title: string;
  place: Pick<Route, 'view'> & Partial<Pick<Route, 'scene' | 'table'>>;
}

const OPENING: Slide = { title: 'The opening', place: { view: 'story', scene: 'harm' } };
const CLOSING_TABLE: Slide = { title: 'Would this have saved me?', place: { view: 'defences', table: 'controls' } };
const REAL_MODEL: Slide = { title: 'Would a real model do this?', place: { view: 'model' } };

function slidesOf({ present }: Route): Slide[] {
  const scenes = SCENES.flatMap(({ id, title }): Slide[] => [
    { title, place: { view: 'story', scene: id } },
    ...(present && id === 'facts' ? [CLOSING_TABLE] : []),
  ]);
  return [OPENING, ...scenes, REAL_MODEL];
}

/** Undefined at either end. */
export function slideBeside(route: Route, way: -1 | 1): Slide | undefined {
  const slides = slidesOf(route);
  const here = slides.findIndex(
    ({ place }) => place.view === route.view && (route.view !== 'story' || place.scene === route.scene),
  );
  return slides[here + way];
}

export function turnTo({ go }: Navigation, place: Slide['place'], way: -1 | 1 = 1): void {
  go({ ...FRESH_STAGE, ...place }, { playFrom: 'scene', isKnown: way < 0 });
  scrollTo({ top: 0 });
}
