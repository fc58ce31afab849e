import { required } from '../../base/required';
import { cpuBackend } from '../../kv/host/store';
import { runScenario } from '../../run/scenario';
import { planScenario } from '../../scenario/plan';
import { CONTROLS, type Control, type ControlResult } from './controls';

export async function runControls(): Promise<({ control: string; basis: Control['basis'] } & ControlResult)[]> {
  const findings = [];
  for (const { name, basis, scenario, judge } of CONTROLS) {
    const { lanes } = await runScenario(planScenario(scenario), cpuBackend);
    findings.push({ control: name, basis, ...judge(required(lanes[0], 'buggy lane').requests) });
  }
  return findings;
}
