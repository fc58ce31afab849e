import { cpuBackend } from '../kv/cpu/backend';
import { runScenario } from '../run/scenario';
import { planScenario } from '../scenario/plan';
import { required } from '../trace/required';
import { CONTROLS, type Finding } from './controls';

export async function runControls(): Promise<({ control: string } & Finding)[]> {
  const findings = [];
  for (const { name, scenario, judge } of CONTROLS) {
    const { lanes } = await runScenario(planScenario(scenario), cpuBackend);
    findings.push({ control: name, ...judge(required(lanes[0], 'buggy lane').requests) });
  }
  return findings;
}
