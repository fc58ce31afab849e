import './stage.css';
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { required } from '../../base/required';
import { useKeys } from '../shell/hooks/use-keys';
import { lanesOnShow, type Navigation } from '../shell/route/route';
import { FlightMenu } from './hands-on/flight-menu';
import type { Picked } from './hands-on/fork';
import { Inspector } from './inspect/inspector';
import { firstDifference } from './inspect/sequence';
import { type LaneExtras, LaneView } from './lane/lane';
import { LaneName, LaneTabs } from './lane/lane-choice';
import { type Picture, pictureOf } from './playback/picture';
import type { Playback } from './playback/playback';
import { type Controls, validSelection } from './selection';
import { Transport } from './transport';
import { usePlayer } from './use-player';

export interface StageProps {
  playback: Playback;
  navigation: Navigation;
  /** The position on show until the user moves. */
  resting: number;
  /** Played, each time that this object changes, from there to the position on show. */
  intro?: { from: number };
  /** Nothing past the resting position is shown. */
  withholds?: boolean;
  /** The request to follow, where the view is about one, and the column that a phone opens on. */
  subject?: number;
  firstColumn?: number;
  hidesLimits?: boolean;
  /** Whether what is in flight can be picked, and the run forked from there. */
  forks?: boolean;
  /** By lane, in place of their names. */
  titles?: readonly string[];
  remarkOn?(picture: Picture): string | undefined;
  extrasOf?(picture: Picture, controls: Controls): LaneExtras;
  /** A frame to flag on the timeline. */
  mark?: number;
}

/** Two lanes side by side, their inspector, and the controls of time. */
export function Stage(props: StageProps): JSX.Element {
  const { playback, navigation, resting, intro, subject, firstColumn = 0 } = props;
  const { route, amend, go, visit } = navigation;
  const lastFrame = props.withholds ? resting : playback.lastFrame;
  const position = Math.min(route.step ?? resting, lastFrame);
  const player = usePlayer({ playback, position, intro, visit, onStop: (step) => amend({ step }) });
  const { frame, moment } = player;
  const [picked, setPicked] = useState<Picked | null>(null);
  const [openColumn, setOpenColumn] = useState(firstColumn);
  useLayoutEffect(() => setOpenColumn(firstColumn), [route.scene, firstColumn]);
  const selection = validSelection(playback, route.inspect);
  const controls: Controls = {
    selection,
    moment,
    zoom: route.zoom,
    hidesLimits: props.hidesLimits ?? false,
    select(inspect) {
      player.pause();
      // Opening it is a place of its own, so that Back closes it.
      (inspect && !route.inspect ? go : amend)({ inspect });
    },
    seek(step) {
      player.pause();
      amend({ step: Math.max(0, Math.min(lastFrame, step)) });
    },
    follow(lane, request) {
      controls.seek(playback.lanes[lane]?.answeredAt.get(request) ?? lastFrame);
      amend({ follow: request, inspect: null });
    },
    setZoom: (zoom) => amend({ zoom }),
  };
  if (props.forks) {
    controls.pick = (lane, flight) => {
      player.pause();
      setPicked({ lane, flight, position: moment.position });
    };
  }

  const chosen = selection && 'request' in selection ? selection.request : route.follow;
  const followed = chosen !== null && playback.requests[chosen] ? chosen : followedRequest(playback, frame, subject);
  const pictures = useMemo(() => {
    return lanesOnShow(route, playback.lanes.length).map((lane) => {
      const token = selection?.kind === 'token' && selection.lane === lane ? selection.index : undefined;
      return pictureOf(playback, required(playback.lanes[lane], 'lane'), frame, followed, token);
    });
  }, [playback, frame, followed, selection, route.lanes]);

  useKeys({
    r: () => controls.select({ kind: 'request', request: followed }),
    Escape: () => (selection ? controls.select(null) : amend({ follow: null })),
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
  const titleOf = (picture: Picture, column: number): ComponentChildren =>
    props.titles ? (
      [props.titles[picture.lane.index], props.remarkOn?.(picture)].filter(Boolean).join(': ')
    ) : (
      <LaneName picture={picture} column={column} onChoose={chooseLane} />
    );
  const open = Math.min(openColumn, pictures.length - 1);
  return (
    <>
      <LaneTabs
        pictures={pictures}
        open={open}
        titles={props.titles}
        remarkOn={props.remarkOn}
        onOpen={setOpenColumn}
      />
      <div class={`lanes count-${pictures.length} open-${open}`} data-picture>
        {pictures.map((picture, column) => (
          <LaneView
            key={column}
            picture={picture}
            controls={controls}
            title={titleOf(picture, column)}
            {...props.extrasOf?.(picture, controls)}
          />
        ))}
        {selection && <Inspector selection={selection} pictures={pictures} controls={controls} />}
      </div>
      <Transport
        playback={playback}
        player={player}
        lastFrame={lastFrame}
        mark={props.mark}
        presenting={route.present}
        seek={controls.seek}
      />
      {picked && (
        <FlightMenu playback={playback} picked={picked} navigation={navigation} onClose={() => setPicked(null)} />
      )}
    </>
  );
}

export function followedRequest(playback: Playback, frame: number, subject?: number): number {
  const [first, last] = playback.spans[subject ?? -1] ?? [0, -1];
  return subject !== undefined && frame >= first && frame <= last ? subject : playback.followedAt(frame);
}
