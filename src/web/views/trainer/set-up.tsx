import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { listNames, plural } from '../../../base/format';
import { ctfdCsv } from '../../../tools/workshop/ctfd';
import { withoutKey } from '../../../tools/workshop/without-key';
import { download, fileName } from '../../shell/download';
import { useRemembered } from '../../shell/hooks/use-remembered';
import { useSolutions } from './answer-key';
import { learnersEdition } from './learners-edition';
import type { SheetProps } from './sheet-parts';

export function SetUp({ workshop, classCode }: SheetProps): JSX.Element {
  const [hints, setHints] = useRemembered('edition hints', true);
  const [outcome, setOutcome] = useState<{ failed: boolean; words: string }>();
  const { pack } = workshop;
  const hasClass = workshop.classCode !== '';
  const makeEdition = async (): Promise<void> => {
    const name = fileName(`kv-leak-lab learners ${classCode}`, '.html');
    setOutcome({ failed: false, words: 'Making it…' });
    try {
      download(name, await learnersEdition({ classCode, pack: withoutKey(pack, { hints }) }), 'text/html');
      setOutcome({ failed: false, words: `Saved as ${name}. Open it once yourself, then hand it out.` });
    } catch (error) {
      setOutcome({ failed: true, words: `The edition was not made: ${(error as Error).message}.` });
    }
  };
  return (
    <>
      <h1>Set up {hasClass ? `class ${classCode}` : 'a class'}</h1>
      {hasClass ? (
        <p>
          {pack.title}: {plural(pack.challenges.length, 'challenge')}, each with its own flag for this class. Keep the
          class code: you need it to read the results.
        </p>
      ) : (
        <p class="notice warn">Enter a class code above, such as maple 7. It sets the flags, secrets and sizes.</p>
      )}
      {hasClass && workshop.revisions && <Flaws workshop={workshop} />}
      <h2>1. Hand out the learners’ edition</h2>
      <p>
        One file that works offline, with the class code and the challenges built in. It has no answer key and none of
        these pages.
      </p>
      <p class="row">
        <button type="button" class="primary" disabled={!hasClass} onClick={makeEdition}>
          Make the learners’ edition
        </button>
        <label>
          <input type="checkbox" checked={hints} onChange={() => setHints((before) => !before)} /> Include the hints.
          The last often gives the answer
        </label>
      </p>
      <p role="status" class={outcome?.failed ? 'bad' : 'good'}>
        {outcome?.words}
      </p>
      <h2>2. For a live scoreboard, use CTFd</h2>
      <p>
        Learners submit each flag as they earn it. In CTFd’s admin panel, find Import CSV under Config, and choose
        Challenges. The file holds every hint and flag, so keep it to yourself. CTFd only adds, so delete the old
        challenges before you import again.
      </p>
      <p>
        <button
          type="button"
          disabled={!hasClass}
          onClick={() => download(fileName(`ctfd challenges ${classCode}`, '.csv'), ctfdCsv(workshop), 'text/csv')}
        >
          Export for CTFd
        </button>
      </p>
      <h2>3. Collect the results</h2>
      <p>
        Learners send you their completion code, which carries their name, or a progress file. Put them all into Results
        at once.
      </p>
      <h2>What a determined learner can still do</h2>
      <ul>
        <li>Enter your class code in any full copy of KV Leak Lab, and read the key and flags of the standard set.</li>
        <li>
          Use the browser’s developer tools to get every secret, debrief and flag out of their own file, as the judge
          runs in it.
        </li>
        <li>
          Edit a progress file, forge a code, or pass a flag to a classmate: flags are the same for the whole class.
        </li>
      </ul>
      <p>So use the workshop to teach, and not to examine.</p>
    </>
  );
}

/** A trainer's own file may hold a challenge that nobody can solve, or that is solved from the start. */
function Flaws({ workshop }: Pick<SheetProps, 'workshop'>): JSX.Element | null {
  const solutions = useSolutions(workshop);
  if (!solutions) return <p class="quiet">Checking that each challenge can be solved…</p>;
  if (solutions instanceof Error) return <p class="notice warn">The challenges were not tried: {solutions.message}</p>;
  const flawed = solutions.flatMap(({ flaw }, index) => (flaw ? String(index + 1) : []));
  return flawed.length === 0 ? null : (
    <p class="notice bad">
      Something is wrong with challenge {listNames(flawed, flawed.length)}. See the answer key before you hand it out.
    </p>
  );
}
