import './flight-menu.css';
import type { JSX } from 'preact';
import { capitalise } from '../../../base/format';
import { Dialog } from '../../shell/dialog';
import type { Navigation } from '../../shell/route/route';
import { describeFlight } from '../machine/track';
import type { Playback } from '../playback/playback';
import { canFork, forkOf, type Meddling, type Picked } from './fork';

const CHOICES: [string, Meddling][] = [
  ['Lose it', { kind: 'lose' }],
  ['Delay it by 100 ms', { kind: 'delay', byMs: 100 }],
  ['Delay it by 40 s', { kind: 'delay', byMs: 40_000 }],
  ['Hang up its client', { kind: 'disconnect' }],
];

interface MenuProps {
  playback: Playback;
  picked: Picked;
  navigation: Navigation;
  onClose(): void;
}

export function FlightMenu({ playback, picked, navigation, onClose }: MenuProps): JSX.Element {
  const { lane, flight, position } = picked;
  const answered = (playback.lanes[lane]?.answeredAt.get(flight.request) ?? Number.POSITIVE_INFINITY) <= position;
  const fork = (meddling: Meddling): void => {
    onClose();
    const scenario = forkOf(playback, picked, meddling);
    navigation.go(
      { view: 'sandbox', present: false, scenario, step: null, follow: flight.request, inspect: null },
      { playFrom: position },
    );
  };
  return (
    <Dialog title="Change what happens next" onClose={onClose}>
      <p>
        <b>{capitalise(describeFlight(playback, flight))}.</b>
      </p>
      {canFork(playback, picked) ? (
        <>
          <p class="row choices">
            {CHOICES.map(([label, meddling]) => (
              <button
                key={label}
                type="button"
                disabled={meddling.kind === 'disconnect' ? answered : flight.lost}
                onClick={() => fork(meddling)}
              >
                {label}
              </button>
            ))}
          </p>
          <p class="quiet">
            Your choice becomes a fault of this request, and the run goes on from here in the sandbox. Every lane gets
            the fault, so one that is further ahead will have a different past. Undo takes it back.
          </p>
        </>
      ) : (
        <p>
          This request is part of the generated traffic, which cannot have faults. Pick something of a listed request.
        </p>
      )}
    </Dialog>
  );
}
