import './attention-chart.css';
import { maxIndex, range, scaleBand, scalePow } from 'd3';
import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { count } from '../../../base/format';
import { MAX_SCORE } from '../../../models/copy/circuit';
import { useSize } from '../../shell/hooks/use-size';
import type { Playback } from '../playback/playback';
import { tint } from '../playback/tenants';

const HEIGHT = 130;
const MARGIN = { top: 18, bottom: 18, left: 48 };
const MIN_BAR_PX = 4;

interface ChartProps {
  playback: Playback;
  writerOf(page: number): number | undefined;
  table: readonly number[];
  scores: Int32Array;
  /** The index in the table of the page that won. */
  winner: number;
}

/** Each page's best score, in page-table order. Where pages outnumber bars, a bar shows the best of its pages. */
export function AttentionChart({ playback, writerOf, table, scores, winner }: ChartProps): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const width = Math.max(useSize(frame).width, 2 * MARGIN.left);
  const perBar = Math.ceil((scores.length * MIN_BAR_PX) / (width - MARGIN.left));
  const starts = range(0, scores.length, perBar);
  const x = scaleBand(starts, [MARGIN.left, width]).padding(0.15);
  // Near misses score highly too, so a power scale lets the exact matches stand out.
  const y = scalePow([0, MAX_SCORE], [HEIGHT - MARGIN.bottom, MARGIN.top])
    .exponent(4)
    .clamp(true);
  return (
    <div ref={frame}>
      <svg
        class="chart"
        width={width}
        height={HEIGHT}
        role="img"
        aria-label={`Attention over ${count(scores.length)} pages. Page ${table[winner]} won.`}
      >
        {[0, MAX_SCORE].map((score) => (
          <g key={score} transform={`translate(0 ${y(score)})`}>
            <line x1={MARGIN.left} x2={width} />
            <text x={MARGIN.left - 5} dy="0.3em" text-anchor="end">
              {score === 0 ? 'none' : 'exact'}
            </text>
          </g>
        ))}
        {starts.map((start) => {
          const won = winner >= start && winner < start + perBar;
          const index = won ? winner : start + maxIndex(scores.subarray(start, start + perBar));
          const [page = 0, score = 0] = [table[index], scores[index]];
          const middle = (x(start) ?? 0) + x.bandwidth() / 2;
          return (
            <g key={start} style={tint(playback, writerOf(page))}>
              <rect x={x(start)} y={y(score)} width={x.bandwidth()} height={y(0) - y(score)}>
                <title>{`Page ${page}: ${count(score)}`}</title>
              </rect>
              {won && (
                <text class="winner" x={middle} y={y(score) - 4} text-anchor="middle">
                  ▼
                </text>
              )}
              {x.step() > 16 && perBar === 1 && (
                <text x={middle} y={HEIGHT - 4} text-anchor="middle">
                  {page}
                </text>
              )}
            </g>
          );
        })}
        {perBar > 1 && (
          <text x={MARGIN.left} y={HEIGHT - 4}>
            Each bar is the best of {count(perBar)} pages
          </text>
        )}
      </svg>
    </div>
  );
}
