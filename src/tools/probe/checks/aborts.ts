// The late write. It sweeps the timing of a race, and judges by a marker that crosses or a greedy reply that changes.
import { count, plural } from '../../../base/format';
import { describeAnswer } from '../client';
import { TENANTS } from '../markers';
import type { Conclusion, Prober } from '../prober';
import { fillersNeeded, MOST_FILLERS, prepareSide, type Race, runRace } from '../race';

/** The transfer comes at the end of a handoff, or after each chunk. A gap lets a slow abort, or a short hold, end first. */
const SWEEP = [
  { moment: 0.5, gap: 0 },
  { moment: 0.8, gap: 0 },
  { moment: 0.2, gap: 0 },
  { moment: 0.65, gap: 0.1 },
  { moment: 0.35, gap: 0 },
  { moment: 0.9, gap: 0 },
  { moment: 0.15, gap: 0.4 },
  { moment: 0.6, gap: 0 },
  { moment: 0.3, gap: 0.2 },
];
/** A slow deployment gets fewer races, but each tenant hangs up at no fewer than six moments. */
const ENOUGH = { ms: 60_000, races: 12 };
/** The requests for races. As many again may go on telling what changed a reply. */
const RACE_BUDGET = 330;
/**
 * This many races must change a reply, and as many rounds with no hang-up as there were races must change none.
 * Replies that vary by chance, however often, do that less than once in 2^7 runs.
 */
const CHANGED_RACES = 7;

export async function aborts(prober: Prober): Promise<Conclusion> {
  const [a, b] = [await prepareSide(prober, 'A'), await prepareSide(prober, 'B')];
  // The sweep's length is odd, so in two passes each timing meets both lengths.
  const plan = [...SWEEP, ...SWEEP].flatMap((timing, index): Race[] => {
    const length = index % 2 === 0 ? 'long' : 'short';
    return [
      { leaver: b, asker: a, length, ...timing },
      { leaver: a, asker: b, length, ...timing },
    ];
  });
  const { tried, changed, failed } = await sweep(prober, plan);
  const races = `${plural(tried.length, 'race')} ${tried.length === 1 ? 'was' : 'were'} tried`;
  if (prober.crossedInCheck) return ['fail', `${races}.`];
  if (changed > 0) return judgeChanges(prober, tried, changed);
  if (failed)
    return [
      'inconclusive',
      `${races}. After a hang-up, a request got ${failed}, though no marker crossed. A defence may have caught a late write, so look in the workers’ logs.`,
    ];
  if (!TENANTS.every((tenant) => tried.some(({ leaver }) => leaver.tenant === tenant)))
    return ['inconclusive', `${races}: replies came before the probe could hang up.`];
  if (!a.steady || !b.steady)
    return [
      'inconclusive',
      `${races}, and no marker crossed. But the same prompt gets different or empty replies when undisturbed, so a damaged reply would not show. Make the server deterministic for this test.`,
    ];
  if (fillersNeeded(prober) > MOST_FILLERS)
    return [
      'inconclusive',
      `${races}, but ${MOST_FILLERS} requests cannot fill decode’s pool, so none may have got the freed pages. Start decode with a smaller pool (--max-total-tokens).`,
    ];
  const [msOfA, msOfB] = [a, b].map(({ abandoned }) => count(Math.ceil(abandoned.long.handoffMs)));
  return [
    'pass',
    `${races}, hanging up during handoffs of up to ${msOfA} ms for tenant A and ${msOfB} ms for B. No marker crossed, and every reply after a hang-up was the steady one.`,
  ];
}

/** Once a race has changed a reply, every second one repeats a race that did, until enough have. */
async function sweep(prober: Prober, plan: readonly Race[]) {
  const [tried, changing]: [Race[], Race[]] = [[], []];
  const { http } = prober.client;
  const [startMs, sentBefore] = [performance.now(), http.sent];
  let [next, failed] = [0, ''];
  const isOver = (): boolean => {
    if (prober.crossedInCheck || http.sent - sentBefore > RACE_BUDGET) return true;
    if (changing.length > 0) return changing.length >= CHANGED_RACES;
    return next === plan.length || (next >= ENOUGH.races && performance.now() - startMs > ENOUGH.ms);
  };
  for (let turn = 0; !isOver(); turn++) {
    const again = turn % 2 === 0 && changing[prober.markers.random(changing.length || 1)];
    const suspects = plan.filter(({ leaver }) => leaver === (changing[0]?.leaver ?? leaver));
    const race = again || (suspects[next++ % suspects.length] as Race);
    const outcome = await runRace(prober, race, true);
    if (outcome.hungUp) tried.push(race);
    if (outcome.hungUp && outcome.changed) changing.push(race);
    if (outcome.failed !== undefined) failed = describeAnswer(outcome.failed);
    if (outcome.failed === null) break;
  }
  return { tried, changed: changing.length, failed };
}

/** A busy GPU can round differently from an idle one, so the same races are run again with nobody hanging up. */
async function judgeChanges(prober: Prober, tried: readonly Race[], changed: number): Promise<Conclusion> {
  const seen = `In ${count(changed)} of the ${plural(tried.length, 'race')} that were tried, a greedy reply differed from its steady one`;
  if (changed < CHANGED_RACES)
    return ['inconclusive', `${seen}. That is too few to tell a late write from replies that vary. No marker crossed.`];
  for (const race of tried) {
    const outcome = await runRace(prober, race, false);
    if (outcome.changed || outcome.failed !== undefined)
      return ['inconclusive', `${seen}, but so did one with no hang-up before it. No marker crossed.`];
  }
  return ['fail', `${seen}. None did when the same requests were sent with no hang-up, so a write landed late.`];
}
