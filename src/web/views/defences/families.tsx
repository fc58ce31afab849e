// The families of failure. Each picture and each count comes from a run.
import './families.css';
import { sort } from 'd3';
import type { JSX } from 'preact';
import { listNames } from '../../../base/format';
import { required } from '../../../base/required';
import { isHarm } from '../../../protocol/verdicts';
import { DEFENCES } from '../../../tools/matrix/defences';
import { FAMILIES, type Failure, failuresOf } from '../../../tools/matrix/failures';
import { cellOf } from '../../../tools/matrix/rows';
import { useAnswer } from '../../shell/hooks/use-answer';
import { PlaceLink } from '../../shell/place-link';
import type { Navigation, Route } from '../../shell/route/route';
import { lab } from '../../worker/client';
import { FamilyPicture } from './family-picture';
import { HALVES } from './matrix-table';
import { withCode } from './with-code';

interface Account {
  wrong: string;
  /** The built-in that is pictured, and the step where the story tells it. */
  scenario: string;
  scene: Route['scene'];
  /** The keys of the shipped defences that we would turn on. */
  turnOn: string[];
}

const ACCOUNTS: Record<Failure['family'], Account> = {
  'Pages never filled': {
    wrong: 'Decode starts on pages that the transfer never wrote, and reads what their last owners left.',
    scenario: 'leak',
    scene: 'limit',
    turnOn: ['at-admission', 'pool', 'checksum'],
  },
  'Late writes': {
    wrong: 'A request is cancelled while its pages are on their way. They land in the pages of the next one.',
    scenario: 'two-writers',
    scene: 'late-leaves',
    turnOn: ['deferred', 'bounded', 'drain'],
  },
  'Freed too soon': {
    wrong: 'Pages are given to another request while the first one still needs them.',
    scenario: 'early-release',
    scene: 'freed-early',
    turnOn: ['canary-raise', 'heartbeat'],
  },
  'The shared cache': {
    wrong:
      'Prompts share cached pages. A fast reply tells what a stranger sent, and a wrong key hands over their page.',
    scenario: 'cache-timing',
    scene: 'cache-shared',
    turnOn: ['salt', 'keys', 'canary-raise'],
  },
  'The host tier': {
    wrong:
      'Evicted pages go to host memory and come back. A copy is used too soon, or its pages change hands on the way.',
    scenario: 'early-read',
    scene: 'host-store',
    turnOn: ['host-salt', 'await-loads', 'canary-raise'],
  },
  'Incomplete keys': {
    wrong:
      'A key leaves out something that changes the page, such as the adapter or what an image shows. A salt confines that to one tenant.',
    scenario: 'image-id',
    scene: 'cache-adapter',
    turnOn: ['salt'],
  },
  'Work that lands late': {
    wrong: 'The GPU and the network do not wait for each other. One writes or reads a page at the wrong moment.',
    scenario: 'early-send',
    scene: 'late-zeroing',
    turnOn: ['fence', 'free-after', 'canary-raise'],
  },
};

export function Families({ navigation }: { navigation: Navigation }): JSX.Element {
  return (
    <div class="families">
      {FAMILIES.map((family) => (
        <Family key={family} family={family} navigation={navigation} />
      ))}
    </div>
  );
}

function Family({ family, navigation }: { family: Failure['family']; navigation: Navigation }): JSX.Element {
  const { wrong, scenario, scene, turnOn } = ACCOUNTS[family];
  const failures = failuresOf(family);
  const half = HALVES.find(({ families }) => families.includes(family));
  const chosen = DEFENCES.filter(({ key }) => turnOn.includes(key));
  const row = useAnswer(`row ${chosen.map(({ key }) => key)}`, () => lab.matrixRow(chosen));
  const through =
    row && !(row instanceof Error) && failures.filter((failure) => isHarm(cellOf(row, failure.scenario).verdict));
  return (
    <section class="card">
      <h2>{family}</h2>
      <FamilyPicture
        {...required(
          failures.find((failure) => failure.scenario === scenario),
          scenario,
        )}
      />
      <p>
        {wrong}{' '}
        <PlaceLink navigation={navigation} to={{ view: 'story', scene }}>
          Watch&nbsp;it
        </PlaceLink>
      </p>
      <div>
        <h3>What to turn on</h3>
        <ul>
          {sort(chosen, ({ key }) => turnOn.indexOf(key)).map((defence) => (
            <li key={defence.key}>
              <b>{defence.title}</b>
              <small>
                {defence.since}: {withCode(defence.turnOn ?? '')}
              </small>
              {defence.key === 'canary-raise' && <small class="warn">In SGLang it stops the whole server.</small>}
              {defence.missedTheModel && <small class="warn">It did not cover the incident’s model.</small>}
            </li>
          ))}
        </ul>
      </div>
      <p class="stopped">
        {row instanceof Error && <span class="bad">The runs failed: {row.message}</span>}
        {through && (
          <PlaceLink navigation={navigation} to={{ view: 'defences', table: half?.table, defences: turnOn }}>
            Together they stop {failures.length - through.length} of {failures.length} such runs
            {through.length > 0 && `, but not ${listNames(through.map(({ title }) => `“${title}”`))}`}
          </PlaceLink>
        )}
      </p>
    </section>
  );
}
