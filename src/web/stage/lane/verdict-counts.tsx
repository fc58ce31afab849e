import './verdict-counts.css';
import { rollups } from 'd3';
import type { JSX } from 'preact';
import { wasTurnedAway } from '../../../audit/report';
import { count, cutTo } from '../../../base/format';
import { isHarm } from '../../../protocol/verdicts';
import { foreignTokensSoFar, hasEnded, type Picture } from '../playback/picture';
import type { Controls } from '../selection';

/** Past this many, the harmed requests are in a list to choose from. */
const MOST_BUTTONS = 3;
const MOST_LISTED = 500;

interface Standing {
  request: number;
  id: string;
  /** Its verdict, once it has ended. */
  word: string;
  harmed: boolean;
}

/** Each request that has begun. One that is giving out another tenant's text is harmed already. */
export function standingsOf(picture: Picture): Standing[] {
  const { lane, frame } = picture;
  return lane.result.requests.flatMap((result): Standing[] => {
    const { request, id, verdict } = result;
    if (hasEnded(picture, request) && wasTurnedAway(result))
      return [{ request, id, word: 'turned away', harmed: true }];
    if (hasEnded(picture, request))
      return [{ request, id, word: verdict === 'unsent' ? 'never sent' : verdict, harmed: isHarm(verdict) }];
    if ((lane.spanOf(request)?.[0] ?? frame + 1) > frame) return [];
    const harmed = foreignTokensSoFar(picture, result) > 0;
    return [{ request, id, word: harmed ? 'leaking' : 'under way', harmed }];
  });
}

/** All of a lane's requests so far, and not only the one that is followed. */
export function VerdictCounts({ picture, controls }: { picture: Picture; controls: Controls }): JSX.Element {
  const standings = standingsOf(picture);
  const harmed = standings.filter((each) => each.harmed);
  const countsOf = (some: Standing[]): string[] =>
    rollups(
      some,
      (alike) => alike.length,
      ({ word }) => word,
    ).map(([word, many]) => `${count(many)} ${word}`);
  const sound = countsOf(standings.filter((each) => !each.harmed));
  const follow = (request: number): void => controls.follow(picture.lane.index, request);
  return (
    <p class="verdict-counts">
      <span>{sound.join(' · ')}</span>
      {harmed.length <= MOST_BUTTONS ? (
        harmed.map(({ request, id, word }) => (
          <button key={request} type="button" title={`Go to ${id}`} onClick={() => follow(request)}>
            1 {word}: <bdi>{cutTo(id, 12)}</bdi>
          </button>
        ))
      ) : (
        <select
          aria-label="Go to a harmed request"
          value=""
          onChange={(event) => follow(Number(event.currentTarget.value))}
        >
          <option value="" disabled>
            {countsOf(harmed).join(' · ')}
          </option>
          {harmed.slice(0, MOST_LISTED).map(({ request, id, word }) => (
            <option key={request} value={request}>
              {id}: {word}
            </option>
          ))}
        </select>
      )}
    </p>
  );
}
