import type { ComponentChildren, JSX } from 'preact';
import type { RequestResult } from '../../../audit/results';
import type { Role } from '../../../protocol/workers';
import type { Route } from '../../shell/route/route';
import type { Cast } from './cast';
import type { FigureProps } from './figures';

interface Staging {
  /** The one thing that the scene is about. */
  spotlight: Role | 'wire' | 'reply' | 'figure';
  figure?: { Figure(props: FigureProps): JSX.Element; covers: Role };
  /** The scene is about the second lane, so a phone opens on that. */
  aboutTheFix?: boolean;
  /** The request to follow, the position to rest on, and the position to play from, if any. */
  moment(cast: Cast): { subject: RequestResult; rest: number; from?: number };
}

export interface Scene {
  id: Route['scene'];
  /** A built-in, of which the first two lanes are shown, under these titles. */
  scenario: string;
  lanes?: [string, string];
  title: string;
  text(cast: Cast): ComponentChildren;
  /** For a presenter: what to ask before the outcome is shown, and what to say. */
  predict?: string;
  say: string;
  /** The incident's closing scene has none. */
  staging?: Staging;
}
