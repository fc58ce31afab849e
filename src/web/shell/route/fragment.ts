// Link format, version 1. Links that people saved must keep opening: see docs/links.md.

import { inputError } from '../../../base/errors';
import { count, quote } from '../../../base/format';
import { type PoolOwner, workerId } from '../../../protocol/workers';
import { BUILT_INS } from '../../../scenario/built-ins';
import { isEditable } from '../../../scenario/editable';
import { pack, unpack } from '../../../scenario/link';
import { DEFENCES } from '../../../tools/matrix/defences';
import { HOME, type Route, SCENE_IDS, SHEETS, TABLES, VIEWS } from './route';
import type { Selection, Zoom } from './selection';

const LINK_VERSION = '1';
export const MAX_LINK_CHARACTERS = 64_000;

/** Stands for a scenario that was kept out of the address bar. */
const UNSHARED = 'unshared';
const CUT = 'This link is cut short. Ask for it again, or for the scenario as a file.';
const DAMAGED = 'This link is damaged. Ask for it again, or for the scenario as a file.';

/** A link holds only what its view shows. Without `withOwnData` it has no secret or edited scenario. */
export function toFragment(route: Route, withOwnData: boolean): string {
  const fields = new URLSearchParams({ view: route.view });
  if (route.view === 'story') {
    fields.set('scene', route.scene);
    if (route.secret !== null && withOwnData) fields.set('secret', pack(route.secret));
    if (route.reply !== null && withOwnData) fields.set('reply', pack(route.reply));
    if (route.stage) fields.set('stage', '1');
    if (route.token !== null) fields.set('token', String(route.token));
    if (route.slot !== null) fields.set('slot', String(route.slot));
    if (route.length !== null) fields.set('length', String(route.length));
  } else if (route.view === 'workshop' || route.view === 'fix') {
    if (route.challenge !== null) fields.set('challenge', route.challenge);
    if (route.policy !== null && withOwnData) fields.set('policy', pack(route.policy));
  } else if (route.view === 'trainer') {
    fields.set('sheet', route.sheet);
  } else if (route.view === 'deployment') {
    fields.set('tool', route.tool);
  } else if (route.view === 'defences') {
    fields.set('table', route.table);
    if (route.defences.length > 0) fields.set('defences', route.defences.join('.'));
  } else if (route.view === 'sandbox') {
    if (typeof route.scenario === 'string') fields.set('scenario', route.scenario);
    else if (withOwnData) fields.set('data', pack(route.scenario));
    else fields.set('scenario', UNSHARED);
  }
  if (route.present) fields.set('present', '1');
  if (route.embed) fields.set('embed', '1');
  if (route.step !== null) fields.set('step', String(Math.floor(100 * route.step + 1e-6) / 100));
  if (route.follow !== null) fields.set('follow', String(route.follow));
  if (route.zoom) fields.set('zoom', [route.zoom.worker, route.zoom.lane, route.zoom.slot, route.zoom.scale].join('_'));
  if (route.lanes.join() !== HOME.lanes.join()) fields.set('lanes', route.lanes.join('-'));
  if (route.inspect) fields.set('inspect', selectionText(route.inspect));
  // The length comes first, so that a cut anywhere after it shows.
  return `#v=${LINK_VERSION}&n=${String(fields).length}&${fields}`;
}

export function fromFragment(fragment: string): Route {
  const text = fragment.replace(/^#/, '');
  if (text === '') return HOME;
  checkWhole(text);
  const fields = new URLSearchParams(text);
  const view = known(fields.get('view') ?? HOME.view, 'a view', VIEWS);
  const read = <T>(name: string, parse: (value: string) => T): T | undefined => {
    const value = fields.get(name);
    return value === null ? undefined : parse(value);
  };
  const whole = (value: string): number => Number(matchOrFail(value, /^\d{1,9}$/)[0]);
  const has = (...names: string[]): boolean => names.some((name) => fields.has(name));
  const isOfTheRun = view === 'story' && has('step', 'secret', 'embed', 'inspect', 'follow');
  const scene =
    read('scene', (id) => known(id, 'a step of the story', SCENE_IDS)) ?? (isOfTheRun ? 'outcome' : HOME.scene);
  const zoom = read('zoom', parseZoom) ?? null;
  // Only the full stage can show these. Inside the pool there is no timeline, and one map.
  const isOtherMap = zoom !== null && (zoom.worker !== 'decode' || zoom.lane > 0);
  const needsStage = has('inspect', 'follow', 'lanes') || (scene === 'scale' && (has('step') || isOtherMap));
  return {
    view,
    scene,
    stage: view === 'story' && (fields.get('stage') === '1' || needsStage),
    token: read('token', whole) ?? null,
    slot: read('slot', whole) ?? null,
    length: (scene === 'limit' && read('length', whole)) || null,
    reply: read('reply', (value) => unpackAs(value, isOneLine)) ?? null,
    policy: read('policy', (value) => unpackAs(value, isSource)) ?? null,
    present: fields.get('present') === '1',
    embed: fields.get('embed') === '1',
    challenge: fields.get('challenge'),
    sheet: read('sheet', (name) => known(name, 'a sheet', SHEETS)) ?? HOME.sheet,
    tool: read('tool', (name) => known(name, 'a tool', ['check', 'replay'] as const)) ?? HOME.tool,
    table: read('table', (name) => known(name, 'a table', TABLES)) ?? (fields.has('defences') ? 'matrix' : HOME.table),
    defences:
      read('defences', (keys) =>
        keys.split('.').map((key) =>
          known(
            key,
            'a defence',
            DEFENCES.map((each) => each.key),
          ),
        ),
      ) ?? [],
    secret: read('secret', (value) => unpackAs(value, isOneLine)) ?? null,
    scenario: read('data', (value) => unpackAs(value, isEditable)) ?? read('scenario', builtInName) ?? HOME.scenario,
    step: read('step', (value) => Number(matchOrFail(value, /^\d{1,9}(\.\d{1,2})?$/)[0])) ?? null,
    follow: read('follow', whole) ?? null,
    zoom,
    lanes:
      read(
        'lanes',
        (value) =>
          matchOrFail(value, /^(\d)-(\d)$/)
            .slice(1)
            .map(Number) as Route['lanes'],
      ) ?? HOME.lanes,
    inspect: read('inspect', parseSelection) ?? null,
  };
}

function checkWhole(text: string): void {
  if (text.length > MAX_LINK_CHARACTERS) {
    throw inputError(
      `This link is over the limit of ${count(MAX_LINK_CHARACTERS)} characters. Ask for the scenario as a file.`,
    );
  }
  const [, version, length, rest] = text.match(/^v=(\d+)(?:&n=(\d*))?&?(.*)$/s) ?? [];
  if (version === undefined) throw inputError('v='.startsWith(text) ? CUT : DAMAGED);
  if (version !== LINK_VERSION)
    throw inputError(`This link has format ${quote(version)}, and needs a later release of KV Leak Lab.`);
  if (!rest?.includes('=') || rest.length < Number(length ?? 0)) throw inputError(CUT);
}

function known<Name extends string>(name: string, what: string, names: readonly Name[]): Name {
  const found = names.find((candidate) => candidate === name);
  if (!found) throw inputError(`This link names ${what}, ${quote(name)}, that this release does not have.`);
  return found;
}

function builtInName(name: string): string {
  if (name !== UNSHARED) return known(name, 'a scenario', [...BUILT_INS.keys()]);
  throw inputError(
    'This address was copied from the address bar, which leaves out a scenario with typed text. Ask for the link from Share.',
  );
}

function unpackAs<T>(text: string, fits: (value: unknown) => value is T): T {
  try {
    const value = unpack(text);
    if (fits(value)) return value;
  } catch {
    // Reported below, like a value of the wrong shape.
  }
  throw inputError(DAMAGED);
}

function isSource(value: unknown): value is string {
  return typeof value === 'string' && value.length <= MAX_LINK_CHARACTERS;
}

function isOneLine(value: unknown): value is string {
  return typeof value === 'string' && !value.includes('\n');
}

function selectionText(selection: Selection): string {
  if (selection.kind === 'request') return `request-${selection.request}`;
  if (selection.kind === 'page') return `${selection.worker}-${selection.lane}-${selection.page}`;
  return `token-${selection.lane}-${selection.request}-${selection.index}`;
}

function parseSelection(text: string): Selection {
  const [kind, ...numbers] = matchOrFail(
    text,
    /^(request-\d+|(prefill|decode)(-\d+){2,3}|host-\d+-\d+|token-\d+-\d+-\d+)$/,
  )[0].split('-');
  const [first = 0, second = 0, third = 0] = numbers.map(Number);
  if (kind === 'request') return { kind, request: first };
  if (kind === 'token') return { kind, lane: first, request: second, index: third };
  if (kind === 'host') return { kind: 'page', worker: kind, lane: first, page: second };
  // A later worker's id brings a number of its own.
  const [worker, lane, page] = numbers.length === 3 ? [first, second, third] : [0, first, second];
  return { kind: 'page', worker: workerId(kind === 'prefill' ? 'prefill' : 'decode', worker), lane, page };
}

function parseZoom(text: string): Zoom {
  const [, worker, lane, slot, scale] = matchOrFail(
    text,
    /^((?:prefill|decode)(?:-\d{1,2})?|host)_(\d)_(\d{1,9})_(\d{1,9}(?:\.\d)?)$/,
  );
  return { worker: worker as PoolOwner, lane: Number(lane), slot: Number(slot), scale: Number(scale) };
}

function matchOrFail(text: string, pattern: RegExp): RegExpMatchArray {
  const match = text.match(pattern);
  if (!match) throw inputError(DAMAGED);
  return match;
}
