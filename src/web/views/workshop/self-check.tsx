import type { JSX } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { countFindings } from '../../../audit/results';
import { describeProblem } from '../../../base/errors';
import { BUILT_INS } from '../../../scenario/built-ins';
import { startingEntries } from '../../../tools/workshop/entries';
import { ComputeContext } from '../../shell/compute';
import { FactList } from '../../shell/facts';
import { lab, startJob } from '../../worker/client';
import type { ComputeChoice } from '../../worker/recording';

const LIMIT_MS = 10_000;
const ROOMY_PX = { width: 900, height: 600 };

/** `note`: it works, with something to know. */
type Outcome = [state: 'pass' | 'note' | 'fail', text: string];
const LOOKS = { pass: ['good', '✓'], note: ['quiet', '!'], fail: ['bad', '✗'] };

interface Laptop {
  saving: boolean;
  compute: ComputeChoice;
}

async function simulation({ compute }: Laptop): Promise<Outcome> {
  const scenario = BUILT_INS.get('leak');
  const answer = await startJob((job, onProgress) => lab.run(job, scenario, compute, onProgress)).answer;
  if ('problems' in answer) return ['fail', answer.problems.map(describeProblem).join(' ')];
  const { result } = answer.value;
  if (countFindings(result) > 0) return ['fail', 'The leak and its fix did not give the expected verdicts.'];
  if (result.backend !== 'webgpu')
    return ['pass', `The leak and its fix run on the CPU (${result.backendDetail}). The results are the same.`];
  const agrees = String(await lab.digestsOnCpu(scenario)) === String(result.lanes.map((lane) => lane.digest));
  return agrees
    ? ['pass', `The leak and its fix run on WebGPU (${result.backendDetail}), and the CPU agrees.`]
    : ['fail', 'WebGPU and the CPU disagree. Choose CPU in Settings.'];
}

async function judging(): Promise<Outcome> {
  const opened = await lab.openWorkshop(null, '');
  if ('problems' in opened) return ['fail', opened.problems.map(describeProblem).join(' ')];
  const { pack, variables } = opened.value;
  const [challenge] = pack.challenges;
  const judged = challenge && (await lab.judge(challenge, variables, startingEntries(challenge, variables)));
  return judged?.refusal
    ? ['pass', 'A challenge can be run and judged.']
    : ['fail', 'The first challenge could not be judged.'];
}

async function storage({ saving }: Laptop): Promise<Outcome> {
  if (!saving)
    return [
      'note',
      'Saved progress could not be read, so nothing is being saved. Export your progress before you reload.',
    ];
  try {
    localStorage.setItem('kv-leak-lab.check', 'x');
    localStorage.removeItem('kv-leak-lab.check');
    return ['pass', 'Progress survives a reload.'];
  } catch {
    return ['note', 'Storage is blocked. Export your progress before you reload.'];
  }
}

async function screenSize(): Promise<Outcome> {
  const roomy = innerWidth >= ROOMY_PX.width && innerHeight >= ROOMY_PX.height;
  return roomy
    ? ['pass', 'Both lanes fit.']
    : ['note', 'The window is small, so you will scroll. Enlarge it, or zoom out.'];
}

const CHECKS = Object.entries({ Simulation: simulation, Challenges: judging, Storage: storage, Screen: screenSize });

export function SelfCheck({ saving }: { saving: boolean }): JSX.Element {
  const compute = useContext(ComputeContext);
  const [outcomes, setOutcomes] = useState<Outcome[]>();
  useEffect(() => {
    const late = new Promise<Outcome>((resolve) =>
      setTimeout(resolve, LIMIT_MS, ['fail', 'It took over ten seconds.']),
    );
    const attempt = (check: (laptop: Laptop) => Promise<Outcome>) =>
      Promise.race([check({ saving, compute }).catch((error: Error): Outcome => ['fail', error.message]), late]);
    void Promise.all(CHECKS.map(([, check]) => attempt(check))).then(setOutcomes);
  }, [compute]);
  const ready = outcomes?.every(([state]) => state !== 'fail');
  return (
    <>
      <h1 aria-live="polite">
        {outcomes ? (ready ? 'This laptop is ready' : 'This laptop is not ready') : 'Checking this laptop…'}
      </h1>
      {outcomes && (
        <FactList
          rows={outcomes.map(([state, text], index) => [
            <b key="name" class={LOOKS[state][0]}>
              {LOOKS[state][1]} {CHECKS[index]?.[0]}
            </b>,
            text,
          ])}
        />
      )}
    </>
  );
}
