import type { JSX } from 'preact';
import { count, plural } from '../../../base/format';
import { promptLimit } from '../../../protocol/config';
import type { Picture } from '../playback/picture';

type Tone = 'ahead' | 'done' | 'warn' | 'bad' | 'good' | 'skipped';
type Station = [text: string, tone: Tone];

const TONE_MARKS: Partial<Record<Tone, string>> = { bad: '✗ ', good: '✓ ', warn: '! ' };

export function Pipeline({ picture }: { picture: Picture }): JSX.Element {
  const stations: [string, Station][] = [
    ['Context', context(picture)],
    ['Prefill’s limit', limit(picture)],
    ['Admission', admission(picture)],
    ['Prefill', prefill(picture)],
    ['Decode', decode(picture)],
  ];
  return (
    <ol class="pipeline" data-part="pipeline" aria-label="The request’s path">
      {stations.map(([name, [text, tone]]) => (
        <li key={name} class={tone}>
          <b>
            {TONE_MARKS[tone]}
            {name}
          </b>
          <span>{text}</span>
        </li>
      ))}
    </ol>
  );
}

function context({ progress, request, config }: Picture): Station {
  if (!progress.arrived) return [`holds ${count(config.contextTokens)}`, 'ahead'];
  const error = (progress.refused.prefill ?? progress.refused.decode)?.error;
  if (error?.code === 'over-context') return [`${count(error.tokens)} is too many`, 'good'];
  return [`${count(request.promptTokens)} of ${count(config.contextTokens)}`, 'done'];
}

function limit({ progress, config }: Picture): Station {
  const tokens = count(promptLimit(config, 'prefill'));
  const refusal = progress.refused.prefill;
  if (!progress.checked) return [`under ${tokens}`, 'ahead'];
  if (progress.truncated) return [`cut to ${tokens}`, 'warn'];
  if (!refusal) return [`under ${tokens}: fits`, 'done'];
  if (!refusal.pending) return ['not reached', 'skipped'];
  return [refusal.error.code === 'over-limit' ? `${tokens}+: rejected` : 'rejected', 'warn'];
}

function admission({ progress }: Picture): Station {
  if (progress.retired === 'admission') return ['turns it away', 'good'];
  if (!progress.admitted) return progress.answered ? ['not reached', 'skipped'] : ['waiting', 'ahead'];
  return progress.refused.prefill ? ['lets it in anyway', 'bad'] : ['lets it in', 'done'];
}

function prefill({ progress, config }: Picture): Station {
  const ran = plural(progress.prefilledTokens, 'token');
  if (progress.cachedPages > 0)
    return [
      `reuses ${count(progress.cachedPages * config.pageTokens)}, runs ${count(progress.prefilledTokens)}`,
      'done',
    ];
  if (progress.prefilledTokens === 0) {
    return progress.closed.prefill || progress.answered ? ['never runs', 'skipped'] : ['waiting', 'ahead'];
  }
  if (progress.retired) return [`${ran}, retired`, 'good'];
  return [`runs ${ran}`, progress.refused.prefill ? 'bad' : 'done'];
}

function decode({ progress, request }: Picture): Station {
  if (progress.refused.decode) return ['rejects it', 'good'];
  if (progress.alarm) return request.status === 500 ? ['a check stops it', 'good'] : ['logs, reads on', 'bad'];
  if (progress.readSlots > 0)
    return [`reads ${plural(progress.readSlots, 'slot')}`, request.badSlots > 0 ? 'bad' : 'done'];
  if (progress.closed.decode) return request.status === 200 ? ['ends at once', 'done'] : ['reads nothing', 'skipped'];
  return progress.handles > 0 ? [`holds ${plural(progress.handles, 'page')}`, 'done'] : ['waiting', 'ahead'];
}
