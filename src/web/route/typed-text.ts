import { DEFENCES } from '../../defences/catalogue';
import { CONTROLS } from '../../defences/controls';
import { BUILT_INS } from '../../scenario/built-ins';
import { CANARY_MODES, FAULT_TIMINGS, PAGE_TAG_MODES, REJECTIONS, VERDICTS } from '../../scenario/names';
import type { Route } from './route';

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

const OUR_TEXT = new Set(
  stringsIn([
    ...BUILT_INS.values(),
    REJECTIONS,
    VERDICTS,
    CANARY_MODES,
    PAGE_TAG_MODES,
    Object.keys(FAULT_TIMINGS),
    DEFENCES,
    CONTROLS,
    ['', '.', 'defended', 'undefended'],
  ]),
);

/** The text in a link to this place that did not come with the product. */
export function typedText(route: Route): string[] {
  if (route.view === 'story') return route.secret === null ? [] : [route.secret];
  return route.view !== 'sandbox' || typeof route.scenario === 'string'
    ? []
    : stringsIn(route.scenario).filter((text) => !OUR_TEXT.has(text));
}
