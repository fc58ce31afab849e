import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import { required } from '../../base/required';
import { useKeys } from '../shell/hooks/use-keys';
import { lanesOnShow, type Navigation } from '../shell/route/route';
import { Inspector } from './inspect/inspector';
import { firstDifference } from './inspect/sequence';
import { ALL_PARTS, type LanePart, LaneView } from './lane/lane';
import { type Picture, pictureOf } from './playback/picture';
import type { Playback } from './playback/playback';
import { type Controls, validSelection } from './selection';
import { Transport } from './transport';
import { usePlayer } from './use-player';

const SCENE_PLAY_MS = 6_000;

export interface StageProps {
  playback: Playback;
  navigation: Navigation;
  /** The frame on show until the user moves. */
  restingFrame: number;
  /** Played, each time that this object changes, from here to the resting frame. */
  intro?: { fromFrame: number };
  /** The request to follow, where the view is about one. */
  subject?: number;
  parts?: readonly LanePart[];
  /** Shows fewer pages, so that they can be larger. */
  brief?: boolean;
  laneTitles?: readonly string[];
  figure?(picture: Picture, controls: Controls): ComponentChildren;
}

/** Two lanes side by side, their inspector, and the controls of time. */
export function Stage(props: StageProps): JSX.Element {
  const { playback, navigation, restingFrame, intro, subject } = props;
  const { route, amend } = navigation;
  const frame = Math.min(route.step ?? restingFrame, playback.lastFrame);
  const player = usePlayer(frame, (step) => amend({ step }));
  const selection = validSelection(playback, route.inspect);
  const controls: Controls = {
    selection,
    brief: props.brief ?? false,
    select(inspect) {
      player.pause();
      amend({ inspect });
    },
    seek(step) {
      player.pause();
      amend({ step: Math.max(0, Math.min(playback.lastFrame, step)) });
    },
  };

  useEffect(() => {
    if (!intro || matchMedia('(prefers-reduced-motion: reduce)').matches) return player.pause;
    amend({ step: intro.fromFrame });
    player.play(restingFrame, SCENE_PLAY_MS);
    return player.pause;
  }, [intro]);

  const followed = followedRequest(
    playback,
    frame,
    selection && 'request' in selection ? selection.request : undefined,
    subject,
  );
  const pictures = useMemo(() => {
    return lanesOnShow(route, playback.lanes.length).map((lane) => {
      const token = selection?.kind === 'token' && selection.lane === lane ? selection.index : undefined;
      return pictureOf(playback, required(playback.lanes[lane], 'lane'), frame, followed, token);
    });
  }, [playback, frame, followed, selection, route.lanes]);

  useKeys({
    r: () => controls.select({ kind: 'request', request: followed }),
    Escape: () => controls.select(null),
    d() {
      const lanes = pictures.map((picture) => picture.lane);
      const candidates = selection?.kind === 'request' ? [followed] : playback.requests.map((_, request) => request);
      const frames = candidates.flatMap((request) => firstDifference(lanes, request) ?? []);
      if (frames.length > 0) controls.seek(Math.min(...frames));
    },
  });

  const chooseLane = (column: number, lane: number): void => {
    const [own, other] = [column, 1 - column].map((at) => pictures[at]?.lane.index ?? 0) as [number, number];
    const beside = other === lane ? own : other;
    amend({ lanes: column === 0 ? [lane, beside] : [beside, lane], inspect: null });
  };
  return (
    <>
      <div class={`lanes count-${pictures.length}`}>
        {pictures.map((picture, column) => (
          <LaneView
            key={column}
            picture={picture}
            controls={controls}
            parts={props.parts ?? ALL_PARTS}
            figure={props.figure?.(picture, controls)}
            title={
              props.laneTitles?.[picture.lane.index] ?? (
                <LaneName picture={picture} column={column} onChoose={chooseLane} />
              )
            }
          />
        ))}
        {selection && <Inspector selection={selection} pictures={pictures} controls={controls} />}
      </div>
      <Transport playback={playback} frame={frame} player={player} brief={controls.brief} seek={controls.seek} />
    </>
  );
}

function followedRequest(playback: Playback, frame: number, inspected?: number, subject?: number): number {
  const [first, last] = playback.spans[subject ?? -1] ?? [0, -1];
  return inspected ?? (subject !== undefined && frame >= first && frame <= last ? subject : playback.followedAt(frame));
}

function LaneName({
  picture,
  column,
  onChoose,
}: {
  picture: Picture;
  column: number;
  onChoose(column: number, lane: number): void;
}) {
  const { playback, lane } = picture;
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
