import './record.css';
import type { JSX } from 'preact';
import { FactList } from '../../shell/facts';
import { PlaceLink } from '../../shell/place-link';
import type { Navigation, Route } from '../../shell/route/route';

const FACTS = [
  ['Service', 'GLM-5.3 on Cloudflare Workers AI, served by SGLang with prefill and decode on separate nodes.'],
  [
    'The gap',
    'A context of 1,048,576 tokens and a prefill pool of 681,280. This was known before launch; the engine was expected to refuse what did not fit.',
  ],
  ['Exposure', '155 responses (not customers), from 27 August to 9 September 2026, with no sign of deliberate use.'],
  ['Warning', 'Reported to SGLang on 6 July, and closed for inactivity on 5 September.'],
  [
    'Response',
    'Reported on 8 September, 23:11 UTC. The model went private at 14:00 the next day and was back at 19:40. Disclosed on 26 October.',
  ],
  [
    'The fix',
    'An engine that retires the rejected request, and a prefill pool of about 2.04 million tokens. The check at admission came in SGLang v0.5.21. Cloudflare advises v0.5.22 or later.',
  ],
  ['Not disclosed', 'How many customers, what kinds of data, and whether they were told.'],
];

const SGLANG = 'https://github.com/sgl-project/sglang';
const SOURCES = [
  ['Cloudflare’s report of 26 October 2026', 'https://blog.cloudflare.com/kv-cache-exposure-remediation'],
  ['SGLang’s write-up of the same day', 'https://lmsys.org/blog/2026-10-26-cf-security'],
  ['SGLang v0.5.18, the source modelled here', `${SGLANG}/tree/v0.5.18`],
  ['SGLang #30233, the early warning', `${SGLANG}/issues/30233`],
  ['SGLang #36988, the fix that ended the exposure', `${SGLANG}/pull/36988`],
  ['SGLang #38935, the fix at admission', `${SGLANG}/pull/38935`],
];

const LEFT_OUT = [
  'This story’s model only copies, and its attention picks one slot. A trained one blends many, and does not always quote.',
  'This chapter has one worker a side and no cache shared between prompts. Later ones add both. No request is paused for lack of room or timed out, and no model spans several GPUs.',
  'The story’s rules for pages are simple ones. The sandbox also has SGLang’s own, under which some lengths hang.',
  'Times are illustrative. The decode pool and the page size are assumed, and that the provider tested on fresh servers is inferred. All customers and secrets are invented.',
  'Our faulty check follows Cloudflare’s account. In the source of v0.5.18 the gate compares the length, by then 1, with the pool, to the same effect.',
  'This site reads no GPU memory that it did not write itself.',
];

const ONWARD: [string, Partial<Route>][] = [
  ['Write the fix yourself, and see if it holds', { view: 'fix', challenge: null }],
  ['What a customer can do, and what to ask a vendor', { view: 'customers' }],
  ['What an operator can turn on', { view: 'defences', table: 'families' }],
  ['Would a real model do this?', { view: 'model' }],
  ['Change the settings yourself, in the sandbox', { view: 'sandbox' }],
];

/** The story's last page. Unlike the rest, it comes from the sources and not from a run. */
export function IncidentRecord({ navigation }: { navigation: Navigation }): JSX.Element {
  return (
    <div class="record">
      <section class="card">
        <h2>The incident</h2>
        <FactList rows={FACTS} />
      </section>
      <section class="card">
        <h2>What the simulation leaves out</h2>
        <ul>
          {LEFT_OUT.map((line) => (
            <li key={line}>{line}</li>
          ))}
        </ul>
      </section>
      <section class="card">
        <h2>Sources</h2>
        <ul>
          {SOURCES.map(([name, address]) => (
            <li key={name}>
              <a href={address} target="_blank" rel="noreferrer">
                {name}
              </a>
            </li>
          ))}
        </ul>
      </section>
      <section class="card">
        <h2>Where to go from here</h2>
        <ul>
          {ONWARD.map(([name, to]) => (
            <li key={name}>
              <PlaceLink navigation={navigation} to={to}>
                {name}
              </PlaceLink>
            </li>
          ))}
        </ul>
      </section>
    </div>
  );
}
