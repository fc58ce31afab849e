import { scalePoint } from 'd3';
import type { JSX } from 'preact';
import { capitalise } from '../../../base/format';
import type { Party } from '../../../protocol/messages';
import type { Mark } from './sequence';

const PARTIES: Party[] = ['router', 'prefill', 'decode'];
const place = scalePoint(PARTIES, [0, 100]).padding(0.5);

interface DiagramProps {
  marks: Mark[];
  /** The frames that get a row, each with how many marks it needs room for. Shared, so that lanes line up. */
  rows: [frame: number, height: number][];
  frame: number;
  difference: number | undefined;
  seek(frame: number): void;
}

export function SequenceDiagram({ marks, rows, frame, difference, seek }: DiagramProps): JSX.Element {
  const now = rows.findLast(([rowFrame]) => rowFrame <= frame)?.[0];
  const differing = difference === undefined ? undefined : rows.find(([rowFrame]) => rowFrame >= difference)?.[0];
  return (
    <div class="sequence">
      <p class="parties">
        {PARTIES.map((party) => (
          <b key={party}>{capitalise(party)}</b>
        ))}
      </p>
      {rows.map(([rowFrame, height]) => {
        const own = marks.filter((mark) => mark.frame === rowFrame);
        const props = {
          class: `moment ${rowFrame === now ? 'now' : ''} ${rowFrame === differing ? 'differs' : ''}`,
          style: { '--marks': height },
        };
        const flag = rowFrame === differing && <em>First difference</em>;
        if (own.length === 0)
          return (
            <div key={rowFrame} {...props}>
              {flag}
            </div>
          );
        return (
          <button key={rowFrame} type="button" {...props} onClick={() => seek(rowFrame)}>
            {flag}
            {own.map((mark) => (
              <MarkView key={mark.to + mark.label} mark={mark} />
            ))}
          </button>
        );
      })}
    </div>
  );
}

function MarkView({ mark }: { mark: Mark }): JSX.Element {
  const [from = 0, to = 0] = [place(mark.from), place(mark.to)];
  const speaker = <span class="unseen">{from === to ? mark.from : `${mark.from} to ${mark.to}:`} </span>;
  if (from === to)
    return (
      <span class="note" style={{ left: `${from}%` }}>
        {speaker}
        {mark.label}
      </span>
    );
  const style = { left: `${Math.min(from, to)}%`, width: `${Math.abs(to - from)}%` };
  return (
    <span class={`arrow ${to > from ? 'rightward' : 'leftward'} ${mark.pages ? 'pages' : ''}`} style={style}>
      {speaker}
      {mark.label}
    </span>
  );
}
