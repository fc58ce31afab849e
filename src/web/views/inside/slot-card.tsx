import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { count } from '../../../base/format';
import { TenantBadge } from '../../stage/lane/badge';
import { lab } from '../../worker/client';
import type { PoolFacts, PoolReply, SlotFacts } from '../../worker/inside/session';

interface CardProps {
  facts: PoolFacts;
  slot: number;
  /** Each reply rewrites some slots. */
  reply: PoolReply;
  isSource: boolean;
  children: ComponentChildren;
}

/** One slot's word and bytes, as they are read back from the pool. */
export function SlotCard({ facts, slot, reply, isSource, children }: CardProps): JSX.Element {
  const [read, setRead] = useState<SlotFacts>();
  useEffect(() => {
    let isWanted = true;
    // The next frame meets the same failure, and deals with it.
    lab.describeSlot(slot).then(
      (answer) => isWanted && setRead(answer),
      () => undefined,
    );
    return () => {
      isWanted = false;
    };
  }, [slot, reply]);
  return (
    <section class="card slot-card" aria-label={isSource ? 'The source of the token' : 'The chosen slot'}>
      {read && (
        <>
          <p>
            Page {count(Math.floor(read.slot / facts.pageTokens))}, slot {read.slot % facts.pageTokens}:{' '}
            {read.tenant ? (
              <>
                {read.tenant === facts.tenant ? 'written by' : 'left by'}{' '}
                <TenantBadge playback={facts} name={read.tenant} />
              </>
            ) : (
              'never written'
            )}
          </p>
          <p class="around">
            {read.words[0]}
            <mark>{read.words[1]}</mark>
            {read.words[2]}
          </p>
          <small class="bytes">
            <code>{read.value}</code> Its value, read from{' '}
            {facts.backend === 'webgpu' ? 'the GPU’s buffer' : 'the CPU’s pool'}.
          </small>
        </>
      )}
      {children}
    </section>
  );
}
