import './chat.css';
import type { JSX } from 'preact';
import { isHarm } from '../../../../protocol/verdicts';
import { TenantBadge } from '../../../stage/lane/badge';
import { PromptText, ReplyText } from '../../../stage/lane/reply';
import type { PartProps } from '../scene';

/** What the followed customer sent. */
export function Asked({ picture: { playback, request } }: PartProps): JSX.Element {
  return (
    <div class="message">
      <p class="quiet">
        <TenantBadge playback={playback} name={request.tenant} /> sends
      </p>
      <p>
        <PromptText playback={playback} request={request.request} />
      </p>
    </div>
  );
}

export function Answer({ picture, point }: PartProps): JSX.Element {
  const { playback, request, progress } = picture;
  const isWrong = progress.tokenFrames.length > 0 && progress.started && isHarm(request.verdict);
  return (
    <div class={`message answer ${isWrong ? 'wrong' : ''}`}>
      <p class="quiet">
        <TenantBadge playback={playback} name={request.tenant} /> gets{' '}
        {progress.answered && <code class="status">HTTP {request.status}</code>}
      </p>
      <ReplyText picture={picture} onPoint={point} />
    </div>
  );
}

export function Chat(props: PartProps): JSX.Element {
  return (
    <div class="chat">
      <Asked {...props} />
      <Answer {...props} />
    </div>
  );
}
