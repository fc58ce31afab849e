import { CANARY_MODES, PAGE_TAG_MODES, REJECTIONS, ROUTINGS, RULE_NAMES, TRANSFERS } from '../../../protocol/config';
import { FAULT_TIMINGS } from '../../../protocol/faults';
import { MESSAGE_KINDS } from '../../../protocol/messages';
import { VERDICTS } from '../../../protocol/verdicts';
import { ROLES } from '../../../protocol/workers';
import { BUILT_INS } from '../../../scenario/built-ins';
import { counterexampleTitle, editedTitle } from '../../../scenario/edited';
import { CONTROLS } from '../../../tools/matrix/controls';
import { DEFENCES } from '../../../tools/matrix/defences';
import type { Route } from './route';

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

const OUR_TEXT = new Set(
  stringsIn([
    ...BUILT_INS.values(),
    Array.from(BUILT_INS.values(), ({ title }) => [editedTitle(title), counterexampleTitle(title)]),
    MESSAGE_KINDS,
    ROLES,
    REJECTIONS,
    RULE_NAMES,
    ROUTINGS,
    TRANSFERS,
    VERDICTS,
    CANARY_MODES,
    PAGE_TAG_MODES,
    Object.keys(FAULT_TIMINGS),
    DEFENCES,
    CONTROLS,
    ['', '.', 'defended', 'undefended', 'lose', 'delay', 'pages', 'router'],
  ]),
);

/** The text in a link to this place that did not come with the product. */
export function typedText(route: Route): string[] {
  if (route.view === 'story') return [route.secret, route.reply].filter((text) => text !== null);
  if (route.policy !== null) return [route.policy];
  return route.view !== 'sandbox' || typeof route.scenario === 'string'
    ? []
    : stringsIn(route.scenario).filter((text) => !OUR_TEXT.has(text));
}
