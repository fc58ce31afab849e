import { required } from '../../../base/required';
import { SHARED_CACHE } from './chapters/cache';
import { FREED_TOO_SOON } from './chapters/freed';
import { HOST_TIER } from './chapters/host-tier';
import { INCIDENT } from './chapters/incident';
import { LATE_WRITE } from './chapters/late-write';
import { SMALL_NODE } from './chapters/small-node';
import type { Scene } from './scene';

export const CHAPTERS = [
  { title: 'The incident', scenes: INCIDENT },
  { title: 'The late write', scenes: LATE_WRITE },
  { title: 'Freed too soon', scenes: FREED_TOO_SOON },
  { title: 'The shared cache', scenes: SHARED_CACHE },
  { title: 'The host tier', scenes: HOST_TIER },
  { title: 'One small node', scenes: SMALL_NODE },
];

export const SCENES = CHAPTERS.flatMap(({ scenes }) => scenes);

export function sceneNamed(id: string): Scene {
  return SCENES.find((scene) => scene.id === id) ?? required(SCENES[0], 'scene');
}
