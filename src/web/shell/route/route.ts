import type { ScenarioFile } from '../../../scenario/types';
import type { EditHistory } from './edit-history';
import type { Selection, Zoom } from './selection';

export const VIEWS = [
  'story',
  'model',
  'fix',
  'sandbox',
  'defences',
  'workshop',
  'trainer',
  'customers',
  'deployment',
] as const;
export const TABLES = ['families', 'matrix', 'more', 'controls'] as const;
export const SHEETS = ['class', 'results', 'own', 'guide', 'worksheet', 'key', 'handout', 'check'] as const;

/** Links hold these, so none is ever renamed. */
export const SCENE_IDS = [
  'harm',
  'notes',
  'wire',
  'fix',
  'outcome',
  'pages',
  'handoff',
  'freed',
  'limit',
  'placeholder',
  'admission',
  'handles',
  'attention',
  'verdict',
  'tests',
  'scale',
  'facts',
  'late-leaves',
  'late-lands',
  'late-hold',
  'late-stranded',
  'late-timer',
  'late-drain',
  'late-zeroing',
  'freed-early',
  'freed-read',
  'freed-twice',
  'freed-lease',
  'freed-pull',
  'cache-shared',
  'cache-guess',
  'cache-salt',
  'cache-stale',
  'cache-key',
  'cache-adapter',
  'host-store',
  'host-early',
  'host-quote',
  'host-salt',
  'node-fleet',
  'node-small',
  'node-again',
  'node-check',
] as const;

/** All that decides the picture. */
export interface Route {
  view: (typeof VIEWS)[number];
  /** The story's place. */
  scene: (typeof SCENE_IDS)[number];
  present: boolean;
  /** Only the stage and its controls, for a frame in another page. */
  embed: boolean;
  /** The victim's secret in the story, if the reader typed one. */
  secret: string | null;
  /** The sandbox's scenario: a built-in's name, or an edited one, which may not be valid yet. */
  scenario: string | ScenarioFile;
  /** Which table the Defences view shows, and the keys of the defences ticked there. */
  table: (typeof TABLES)[number];
  defences: string[];
  /** The workshop's open challenge, and the trainer's open sheet. */
  challenge: string | null;
  sheet: (typeof SHEETS)[number];
  /** Which half of the deployment view is open. What was given to it is never part of a route. */
  tool: 'check' | 'replay';
  /** The frame on show, or a place between two. Null leaves it to the view. */
  step: number | null;
  /** The request to follow. Null leaves that to the view, too. */
  follow: number | null;
  zoom: Zoom | null;
  /** Which two lanes are on show. */
  lanes: [number, number];
  inspect: Selection | null;
  /** The story shows the full stage, in place of its step's own picture. */
  stage: boolean;
  /** In a step's own picture: the token of the reply whose source is shown, and what the reader has changed. */
  token: number | null;
  /** Inside the pool, the slot that was clicked. */
  slot: number | null;
  length: number | null;
  reply: string | null;
  /** The code that a link brought to an exercise, until it is saved or dismissed. */
  policy: string | null;
}

/** Puts the stage back as a view opens it. */
export const FRESH_STAGE: Pick<
  Route,
  'step' | 'follow' | 'zoom' | 'lanes' | 'inspect' | 'stage' | 'token' | 'slot' | 'length' | 'reply' | 'policy'
> = {
  step: null,
  follow: null,
  zoom: null,
  lanes: [0, 1],
  inspect: null,
  stage: false,
  token: null,
  slot: null,
  length: null,
  reply: null,
  policy: null,
};

export const HOME: Route = {
  view: 'story',
  scene: 'harm',
  present: false,
  embed: false,
  challenge: null,
  sheet: 'guide',
  tool: 'check',
  secret: null,
  scenario: 'leak',
  table: 'families',
  defences: [],
  ...FRESH_STAGE,
};

export interface Arrival {
  /** The stage plays from this position, or from the beginning of its scene. */
  playFrom?: number | 'scene';
  /** The room has seen this step's answer, so it is not asked to predict it. */
  isKnown?: boolean;
}

export interface Navigation {
  route: Route;
  /** Counts arrivals at a place, by any way. */
  visit: number;
  /** How it came here. A link, a reload and the browser's Back bring nothing, and so show a still picture. */
  arrival: Arrival;
  /** Goes somewhere new: Back returns. */
  go(change: Partial<Route>, arrival?: Arrival): void;
  /** Changes the present place. Edits with one `gesture` are undone together. */
  amend(change: Partial<Route>, gesture?: unknown): void;
  /** Goes where someone else's link or code leads. */
  open(route: Route): void;
  /** Every scenario that the sandbox has held. */
  edits: EditHistory<Route['scenario']>;
}

/** The lanes that a route asks for, where the scenario has them. */
export function lanesOnShow({ lanes }: Route, laneCount: number): number[] {
  return [...new Set([...lanes, ...FRESH_STAGE.lanes])].filter((lane) => lane < laneCount).slice(0, 2);
}
