import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { capitalise, count, quote } from '../../base/format';
import { CopyButton } from './copy-button';
import { sharesCodes } from './edition';
import { MAX_LINK_CHARACTERS, toFragment } from './route/fragment';
import type { Route } from './route/route';
import { typedText } from './route/typed-text';

const MAX_QUOTED = 3;

export function Share({ route, caveat }: { route: Route; caveat?: string }): JSX.Element {
  const [copied, setCopied] = useState('');
  const fragment = useMemo(() => toFragment(route, true), [route]);
  const [noun, link] = sharesCodes ? ['code', `kvlab${fragment}`] : ['link', new URL(fragment, location.href).href];
  const typed = typedText(route);
  if (fragment.length > MAX_LINK_CHARACTERS) {
    return (
      <p class="notice bad" role="alert">
        This scenario makes a link of {count(fragment.length)} characters, over the limit of{' '}
        {count(MAX_LINK_CHARACTERS)}. Save it as a file and send that.
      </p>
    );
  }
  return (
    <>
      <p>
        <b>{caveat ?? `This ${noun} reopens the same picture.`}</b>{' '}
        {sharesCodes
          ? 'Whoever gets it opens Share in their own copy, and pastes it below.'
          : 'It is all in the part after the #, which browsers never send to a server.'}
      </p>
      {typed.length > 0 && (
        <p class="notice warn" role="alert">
          <b>The {noun} carries text that you typed,</b> and anyone who gets it can read that text:{' '}
          {typed.slice(0, MAX_QUOTED).map(quote).join(', ')}
          {typed.length > MAX_QUOTED && ' and more'}.
        </p>
      )}
      {['127.0.0.1', 'localhost'].includes(location.hostname) && (
        <p class="quiet">
          This page is served from your own computer, so the link opens only where KV Leak Lab runs at the same address.
        </p>
      )}
      <div class="row">
        <input readOnly aria-label={capitalise(noun)} value={link} onFocus={(event) => event.currentTarget.select()} />
        <CopyButton noun={noun} text={link} onDone={setCopied} />
      </div>
      <p role="status">{copied}</p>
    </>
  );
}
