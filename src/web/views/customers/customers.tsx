// One sheet for someone who buys a hosted model and runs no engine. The record is from the sources, the answers from runs.
import './customers.css';
import type { JSX } from 'preact';
import { CONTROLS } from '../../../tools/matrix/controls';
import { FactList } from '../../shell/facts';
import { useAnswer } from '../../shell/hooks/use-answer';
import { PlaceLink } from '../../shell/place-link';
import type { Navigation, Route } from '../../shell/route/route';
import { lab } from '../../worker/client';

const REPORT = 'blog.cloudflare.com/kv-cache-exposure-remediation';

const HAPPENED = [
  ['27 Aug to 9 Sep', '155 responses from GLM-5.3 on Cloudflare Workers AI could hold other customers’ text.'],
  ['The cause', 'A very long prompt was refused and then run anyway, on memory that earlier prompts had used.'],
  ['6 July', 'The bug was reported to the makers of the engine, SGLang. That report was closed on 5 September.'],
  [
    '8 to 9 Sep',
    'Cloudflare was told at 23:11 UTC. The next day it withdrew the model at 14:00, and restored it at 19:40.',
  ],
  ['26 October', 'It published its report.'],
];

const DID_NOT = [
  ['No known attack', 'Cloudflare found no sign that anyone used it on purpose.'],
  ['Not 155 customers', '155 counts responses. One response could read the prompts of many customers.'],
  ['Not stored data', 'The text came from working memory, and not from logs or training.'],
  ['Not disclosed', 'How many customers, what kinds of data, and whether they were told.'],
];

/** The control's name in the table of them all, and what its run shows in plain words. */
const OWN_CONTROLS: [control: string, why: string][] = [
  ['Zero retention, access control, encryption in transit', 'None reaches the GPU’s memory. This is our reasoning.'],
  ['Keep my own prompts short', 'Short prompts are the ones that leak. A stranger sends the long one.'],
  ['Scan replies for unfamiliar strings', 'Your text goes to someone else, so your scan never sees it.'],
  ['Mask secrets before sending', 'The secret is safe, but the text around it still leaks.'],
  ['Dedicated capacity', 'No stranger shares the memory. A long reply can still be wrong.'],
];
const SAVED = { yes: ['good', '✓ Yes'], partly: ['warn', '! Partly'], no: ['bad', '✗ No'] };

const inStory = (scene: Route['scene']): Partial<Route> => ({ view: 'story', scene });

const QUESTIONS: [ask: string, good: string, run: string, to: Partial<Route>][] = [
  [
    'Can every worker hold the longest prompt that you advertise?',
    'Yes, and a deployment fails if even one cannot.',
    'One small worker',
    inStory('node-small'),
  ],
  [
    'Which engine and version serves this model?',
    'A named release. For SGLang, Cloudflare advises 0.5.22 or later.',
    'The fix',
    inStory('fix'),
  ],
  [
    'Do your tests read the reply to a very long prompt?',
    'Yes, on a server that has carried traffic. Status and speed are not enough.',
    'Why tests passed',
    inStory('tests'),
  ],
  [
    'What happens to a cancelled request’s memory?',
    'It is held until every write to it has stopped.',
    'A late write',
    inStory('late-lands'),
  ],
  [
    'Which checks for corruption run on this model?',
    'They name one, it covers this model, and it stops the reply.',
    'A lost transfer',
    { view: 'sandbox', scenario: 'lost-transfer' },
  ],
  [
    'Is the prompt cache shared between customers?',
    'No. Each customer has a salt of their own, which the vendor sets.',
    'Guessing by speed',
    inStory('cache-guess'),
  ],
  [
    'Could you tell us whether our prompts were read?',
    'Yes, request by request, for those who supplied text as well as those who got it.',
    'One reply, many victims',
    inStory('scale'),
  ],
];

export function CustomersView({ navigation }: { navigation: Navigation }): JSX.Element {
  const results = useAnswer('controls', () => lab.runControls());
  return (
    <main class="paper customers">
      <div class="row tabs">
        <h1>If you use a hosted model</h1>
        <button type="button" class="screen-only" disabled={!results} onClick={() => print()}>
          Print
        </button>
      </div>
      <p class="lead">
        In 2026 a hosted model sent pieces of its customers’ prompts to other customers, in replies that looked normal.
        Only a vendor can mend such a fault, so your best tool is a good question.
      </p>
      <div class="pair">
        <section class="card">
          <h2>What happened, in 2026</h2>
          <FactList rows={HAPPENED} />
        </section>
        <section class="card">
          <h2>What did not, or is not known</h2>
          <FactList rows={DID_NOT} />
        </section>
      </div>
      <section class="card">
        <h2>Would your own controls have helped?</h2>
        {results instanceof Error && <p class="notice bad">The runs failed: {results.message}</p>}
        <table>
          <tbody>
            {OWN_CONTROLS.map(([name, why]) => {
              const index = CONTROLS.findIndex((control) => control.name === name);
              const saved = results instanceof Error ? undefined : results?.[index]?.saved;
              const [tone, answer] = saved ? SAVED[saved] : ['quiet', '…'];
              return (
                <tr key={name}>
                  <th scope="row">{name.replace('my own', 'your')}</th>
                  <td>
                    <b class={tone}>{answer}.</b> {why}
                  </td>
                  <td>
                    <PlaceLink navigation={navigation} to={{ view: 'sandbox', scenario: CONTROLS[index]?.scenario }}>
                      See the run<span class="unseen">: {name}</span>
                    </PlaceLink>
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </section>
      <section class="card">
        <h2>What to ask a vendor</h2>
        <table>
          <thead>
            <tr>
              <th scope="col">Ask</th>
              <th scope="col">A good answer</th>
              <th scope="col">The run that shows why</th>
            </tr>
          </thead>
          <tbody>
            {QUESTIONS.map(([ask, good, run, to]) => (
              <tr key={ask}>
                <th scope="row">{ask}</th>
                <td>{good}</td>
                <td>
                  <PlaceLink navigation={navigation} to={to}>
                    {run}
                  </PlaceLink>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </section>
      <small>
        The dates and counts are from Cloudflare’s report, at <a href={`https://${REPORT}`}>{REPORT}</a>, and from
        SGLang’s issue 30233. The questions and good answers are ours. The runs are simulations in KV Leak Lab, with
        invented customers.
      </small>
    </main>
  );
}
