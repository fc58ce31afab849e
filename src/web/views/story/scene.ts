import type { ComponentChildren, JSX } from 'preact';
import type { RequestResult } from '../../../audit/results';
import type { Role } from '../../../protocol/workers';
import type { Route } from '../../shell/route/route';
import type { Moment } from '../../stage/moment';
import type { Picture } from '../../stage/playback/picture';
import type { Cast } from './cast';

interface Staging {
  /** The one thing on the full stage that the scene is about. */
  spotlight: Role | 'host' | 'wire' | 'reply';
  /** The scene is about the second lane, so a phone opens on that. */
  aboutTheFix?: boolean;
  /** The request to follow, the position to rest on, and the position to play from, if any. Links rely on `rest`. */
  moment(cast: Cast): { subject: RequestResult; rest: number; from?: number };
}

/** What each part of a lesson's picture is given. */
export interface PartProps {
  picture: Picture;
  moment: Moment;
  /** Chooses the token of the reply whose source is shown. */
  point(token: number): void;
  /** Runs the scene again with a long prompt of another length. */
  setLength(tokens: number): void;
}

/** A picture of only the parts that have been explained so far. */
export interface Lesson {
  Parts(props: PartProps): JSX.Element;
  /** The fixed lane is drawn beside the buggy one. */
  compares?: boolean;
  /** Buttons that each play up to a frame, from the frame of the one before. */
  beats?(cast: Cast): [label: string, frame: number][];
}

export interface Scene {
  id: Route['scene'];
  /** A built-in, of which the first two lanes are shown, under these titles. */
  scenario: string;
  lanes?: [string, string];
  title: string;
  text(cast: Cast): ComponentChildren;
  /** What the reader can do here. */
  tryIt?: string;
  asksSecret?: boolean;
  /** For a presenter: what to ask before the outcome is shown, and what to say. */
  predict?: string;
  say: string;
  /** The incident's closing scene has none. */
  staging?: Staging;
  /** Without one, the scene opens on the full stage. */
  lesson?: Lesson;
}
