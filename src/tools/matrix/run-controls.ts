import { required } from '../../base/required';
import { cpuBackend } from '../../kv/host/store';
import { runScenario } from '../../run/scenario';
import { planScenario } from '../../scenario/plan';
import { CONTROLS, type ControlResult } from './controls';

export async function runControls(): Promise<({ control: string } & ControlResult)[]> {
  const findings = [];
  for (const { name, scenario, judge } of CONTROLS) {
    const { lanes } = await runScenario(planScenario(scenario), cpuBackend);
    findings.push({ control: name, ...judge(required(lanes[0], 'buggy lane').requests) });
  }
  return findings;
}
