import './sequence-diagram.css';
import { scalePoint } from 'd3';
import type { JSX } from 'preact';
import { capitalise } from '../../../base/format';
import type { Pair, Party } from '../../../protocol/workers';
import type { Line } from './sequence';

interface DiagramProps {
  pair: Pair;
  lines: Line[];
  /** The frames that get a row, each with how many lines it needs room for. Shared, so that lanes line up. */
  rows: [frame: number, height: number][];
  frame: number;
  difference: number | undefined;
  seek(frame: number): void;
}

export function SequenceDiagram({ pair, lines, rows, frame, difference, seek }: DiagramProps): JSX.Element {
  const parties: Party[] = ['router', pair.prefill, pair.decode];
  const columns = scalePoint(parties, [0, 100]).padding(0.5);
  const now = rows.findLast(([rowFrame]) => rowFrame <= frame)?.[0];
  const differing = difference === undefined ? undefined : rows.find(([rowFrame]) => rowFrame >= difference)?.[0];
  return (
    <div class="sequence">
      <p class="parties">
        {parties.map((party) => (
          <b key={party}>{capitalise(party)}</b>
        ))}
      </p>
      {rows.map(([rowFrame, height]) => {
        const own = lines.filter((line) => line.frame === rowFrame);
        const props = {
          class: `moment ${rowFrame === now ? 'now' : ''} ${rowFrame === differing ? 'differs' : ''}`,
          style: { '--lines': height },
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
            {own.map((line) => (
              <LineView key={line.to + line.label} line={line} place={columns} />
            ))}
          </button>
        );
      })}
    </div>
  );
}

function LineView({ line, place }: { line: Line; place(party: Party): number | undefined }): JSX.Element {
  const [from = 0, to = 0] = [place(line.from), place(line.to)];
  const speaker = <span class="unseen">{from === to ? line.from : `${line.from} to ${line.to}:`} </span>;
  if (from === to)
    return (
      <span class="note" style={{ left: `${from}%` }}>
        {speaker}
        {line.label}
      </span>
    );
  const style = { left: `${Math.min(from, to)}%`, width: `${Math.abs(to - from)}%` };
  return (
    <span class={`arrow ${to > from ? 'rightward' : 'leftward'} ${line.pages ? 'pages' : ''}`} style={style}>
      {speaker}
      {line.label}
    </span>
  );
}
