import './transport.css';
import { scaleLinear } from 'd3';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { count } from '../../base/format';
import { useKeys } from '../shell/hooks/use-keys';
import { Legend } from './legend';
import { usePosition } from './moment';
import type { Playback } from './playback/playback';
import { tint } from './playback/tenants';
import type { Player } from './use-player';

const MAX_BARS = 400;
const MAX_ROWS = 3;

const ICONS = {
  play: 'M5 3v10l8-5z',
  pause: 'M4 3h3v10H4zM9 3h3v10H9z',
  back: 'M4 3h2v10H4zM12.5 3v10L6.5 8z',
  forward: 'M10 3h2v10h-2zM3.5 3v10l6-5z',
};

interface TransportProps {
  playback: Playback;
  player: Player;
  /** It goes no further, so that a prediction's answer stays hidden. */
  lastFrame: number;
  mark?: number;
  presenting: boolean;
  /** Moves, and stops any playing. */
  seek(position: number): void;
}

export function Transport({ playback, player, lastFrame, mark, presenting, seek }: TransportProps): JSX.Element {
  const position = Math.min(usePosition(player.moment), playback.lastFrame);
  const toggle = (): void =>
    player.playing ? player.pause() : player.play(position >= lastFrame ? 0 : position, lastFrame);
  const [back, forward] = [() => seek(Math.ceil(position) - 1), () => seek(Math.floor(position) + 1)];
  // In front of a room the other keys belong to the clicker.
  useKeys(
    presenting
      ? { k: toggle }
      : { ' ': toggle, k: toggle, ',': back, '.': forward, Home: () => seek(0), End: () => seek(lastFrame) },
  );
  const [bars, legend] = useMemo(
    () => [<RequestBars key="bars" playback={playback} />, <Legend key="legend" playback={playback} />],
    [playback],
  );
  const time = describeTime(playback.timeAt(position));
  return (
    <section class="transport" aria-label="Playback">
      <IconButton label="Step back" icon="back" onClick={back} />
      <IconButton label={player.playing ? 'Pause' : 'Play'} icon={player.playing ? 'pause' : 'play'} onClick={toggle} />
      <IconButton label="Step forward" icon="forward" onClick={forward} />
      <div class="timeline">
        {bars}
        {mark !== undefined && <i class="mark" style={{ '--at': mark / playback.lastFrame }} />}
        <input
          type="range"
          aria-label="Moment in the simulation"
          aria-valuetext={`${Math.floor(position)} of ${playback.lastFrame}, at ${time}`}
          min={0}
          max={playback.lastFrame}
          step={0.01}
          value={position}
          onInput={(event) => seek(event.currentTarget.valueAsNumber)}
          onKeyDown={(event) => {
            const move = { ArrowLeft: back, ArrowDown: back, ArrowRight: forward, ArrowUp: forward }[event.key];
            if (move) event.preventDefault();
            move?.();
          }}
        />
      </div>
      <span class="clock" title="Simulated time. The durations are illustrative.">
        {time}
      </span>
      {legend}
    </section>
  );
}

function describeTime(ms: number): string {
  return `${count(ms < 1_000 ? Math.round(10 * ms) / 10 : Math.round(ms))} ms`;
}

function IconButton({
  label,
  icon,
  onClick,
}: {
  label: string;
  icon: keyof typeof ICONS;
  onClick(): void;
}): JSX.Element {
  return (
    <button type="button" class="icon" aria-label={label} title={label} onClick={onClick}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={ICONS[icon]} />
      </svg>
    </button>
  );
}

/** One bar a request, stacked where they overlap. */
function RequestBars({ playback }: { playback: Playback }): JSX.Element {
  const percent = scaleLinear([0, playback.lastFrame], [0, 100]);
  const rowEnds: number[] = [];
  const every = Math.ceil(playback.spans.length / MAX_BARS);
  const bars = playback.spans.flatMap((span, request) => {
    if (!span || (request % every > 0 && request !== playback.featured)) return [];
    const free = rowEnds.findIndex((end) => end < span[0]);
    const row = free >= 0 ? free : rowEnds.length < MAX_ROWS ? rowEnds.length : request % MAX_ROWS;
    rowEnds[row] = span[1];
    return [{ request, row, left: percent(span[0] - 0.5), width: percent(span[1] - span[0] + 0.5) }];
  });
  const height = 100 / rowEnds.length;
  return (
    <div class="bars" aria-hidden="true">
      {bars.map(({ request, row, left, width }) => (
        <span
          key={request}
          style={{
            ...tint(playback, request),
            left: `${left}%`,
            width: `${width}%`,
            top: `${row * height}%`,
            height: `${height}%`,
          }}
        >
          {rowEnds.length < MAX_ROWS && <b>{playback.requestAt(request).tenant}</b>}
        </span>
      ))}
    </div>
  );
}
