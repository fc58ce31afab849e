import type { JSX } from 'preact';
import { FRESH_STAGE, type Navigation, type Route } from '../../shell/route/route';
import type { Scene } from './scene';

/** One click from a simple picture to the full stage at the same moment, and from the stage to the sandbox. */
export function StageSwitch({ navigation, scene }: { navigation: Navigation; scene: Scene }): JSX.Element | null {
  const { route, go } = navigation;
  const hasOwnPicture = scene.lesson !== undefined || scene.id === 'scale';
  if (!hasOwnPicture && (!scene.staging || route.present)) return null;
  const [label, change]: [string, Partial<Route>] = hasOwnPicture
    ? [route.stage ? 'Simple view' : 'Full stage', { stage: !route.stage, step: route.step, length: route.length }]
    : ['Open in the sandbox', { view: 'sandbox', scenario: scene.scenario }];
  return (
    <button type="button" class="plain switch" onClick={() => go({ ...FRESH_STAGE, ...change }, { isKnown: true })}>
      {label}
    </button>
  );
}
