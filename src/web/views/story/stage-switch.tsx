import type { JSX } from 'preact';
import { FRESH_STAGE, type Navigation, type Route } from '../../shell/route/route';
import type { Scene } from './scene';

interface SwitchProps {
  navigation: Navigation;
  scene: Scene;
  isStage: boolean;
}

/** One click from a step's own picture to the full stage at the same moment, and back. Other steps lead to the sandbox. */
export function StageSwitch({ navigation: { route, go }, scene, isStage }: SwitchProps): JSX.Element | null {
  const button = (label: string, change: Partial<Route>): JSX.Element => (
    <button type="button" class="plain switch" onClick={() => go({ ...FRESH_STAGE, ...change }, { isKnown: true })}>
      {label}
    </button>
  );
  const { length, step } = route;
  if (scene.lesson || scene.id === 'scale')
    return isStage ? button('Simple view', { length }) : button('Full stage', { stage: true, step, length });
  if (!scene.staging || route.present) return null;
  return button('Open in the sandbox', { view: 'sandbox', scenario: scene.scenario });
}
