import './gate.css';
import type { JSX } from 'preact';
import { count, plural } from '../../../base/format';
import { promptLimit } from '../../../protocol/config';
import { Term } from '../../shell/glossary';
import { during } from '../playback/flights';
import type { Picture } from '../playback/picture';
import { tint } from '../playback/tenants';
import type { WorkerProps } from '../selection';
import type { Status } from './status';

const BARS = { shut: 'M4 2v22', open: 'M4 11L13 2' };

/** Prefill's admission queue, and the question that its gate asks. The bug is which question that is. */
export function Gate({ picture, worker, controls }: WorkerProps): JSX.Element {
  const { playback, lane, frame, progress, request, config, pair } = picture;
  const queued = during(lane.queued, frame).filter((stay) => stay.worker === worker);
  const waits = queued.some((stay) => stay.request === request.request);
  const others = queued.length - Number(waits);
  const here = worker === pair.prefill && progress.checked;
  const [answer, tone] = here ? answerOf(picture) : ['', ''];
  return (
    <div class={`gate ${tone}`}>
      <span class="quiet">
        <Term of="admission" inFigure>
          Admission queue
        </Term>
        {others > 0 && ` +${count(others)}`}
      </span>
      <div class="queue">
        <p>
          {here ? (
            <span class={`ticket ${progress.admitted ? 'passed' : ''}`} style={tint(playback, request.request)}>
              {ticketOf(picture)}
            </span>
          ) : (
            worker === pair.prefill &&
            !controls.hidesLimits && <span class="quiet">takes under {count(promptLimit(config, 'prefill'))}</span>
          )}
        </p>
        <svg viewBox="0 0 16 26" aria-hidden="true">
          <path d={here && progress.admitted ? BARS.open : BARS.shut} />
        </svg>
      </div>
      <b>
        {lane.result.decisions?.includes('shouldAdmit')
          ? 'Ask the policy'
          : config.rejection === 'at-admission'
            ? 'Ended or rejected?'
            : 'Has it ended?'}
      </b>
      <span>{answer}</span>
    </div>
  );
}

function ticketOf({ progress: { refused, retired, truncated }, request }: Picture): string {
  const tokens = count(request.promptTokens);
  if (retired === 'admission' || refused.prefill?.pending === false) return '✗ rejected';
  if (refused.prefill) return `${tokens} → 1`;
  return truncated === null ? plural(request.promptTokens, 'token') : `${tokens} → ${count(truncated)}`;
}

function answerOf({ request, progress: { refused, retired, admitted, closed } }: Picture): Status {
  if (refused.prefill?.pending === false) return ['Over the context', 'good'];
  if (admitted) return ['Let in', refused.prefill ? 'bad' : ''];
  return retired || closed.prefill ? ['Stopped', request.error?.code === 'declined' ? 'bad' : 'good'] : ['', ''];
}
