// Choosing which lanes are on show, and on a narrow screen, which of the two.
import './lane-choice.css';
import type { JSX } from 'preact';
import { hasEnded, type Picture } from '../playback/picture';
import { standingsOf } from './verdict-counts';

interface NameProps {
  picture: Picture;
  column: number;
  onChoose(column: number, lane: number): void;
}

export function LaneName({ picture: { playback, lane }, column, onChoose }: NameProps): JSX.Element {
  if (playback.lanes.length <= 2) return <bdi>{lane.result.name}</bdi>;
  return (
    <select
      aria-label={`Lane on show, ${column + 1} of 2`}
      value={lane.index}
      onChange={(event) => onChoose(column, Number(event.currentTarget.value))}
    >
      {playback.lanes.map(({ index, result }) => (
        <option key={index} value={index}>
          {result.name}
        </option>
      ))}
    </select>
  );
}

interface TabsProps {
  pictures: Picture[];
  open: number;
  titles?: readonly string[];
  remarkOn?(picture: Picture): string | undefined;
  onOpen(column: number): void;
}

/** Each tab has its lane's outcome, so that both can be compared with only one open. */
export function LaneTabs({ pictures, open, titles, remarkOn, onOpen }: TabsProps): JSX.Element | null {
  if (pictures.length < 2) return null;
  return (
    <div class="lane-tabs">
      {pictures.map((picture, column) => {
        const { request, lane } = picture;
        const standings = standingsOf(picture);
        const own = standings.find((each) => each.request === request.request);
        const harmed = standings.filter((each) => each.harmed && each !== own).length;
        const ended = hasEnded(picture, request.request);
        return (
          <button
            key={lane.index}
            type="button"
            aria-current={column === open || undefined}
            onClick={() => onOpen(column)}
          >
            <b>{titles?.[lane.index] ?? lane.result.name}</b>
            <span class={harmed > 0 || own?.harmed ? 'bad' : ended ? 'good' : 'quiet'}>
              {ended
                ? [request.status, request.verdict].filter(Boolean).join(' ')
                : own?.harmed
                  ? own.word
                  : (remarkOn?.(picture) ?? 'no answer yet')}
              {harmed > 0 && `, ${harmed} more harmed`}
            </span>
          </button>
        );
      })}
    </div>
  );
}
