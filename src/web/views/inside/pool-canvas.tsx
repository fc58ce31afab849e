import './pool-canvas.css';
import { pointer } from 'd3';
import type { JSX, RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { type Box, pageBox, pageUnder, slotUnder } from '../../stage/map/layout';
import type { PoolFacts, PoolReply } from '../../worker/inside/session';
import type { Camera } from './use-camera';
import { useFrames } from './use-frames';

const SMALLEST_RING_PX = 18;
const EXPLAINED_FROM_PX = 300;
const KEYS: Record<string, Parameters<Camera['nudge']>> = {
  '+': [3],
  '=': [3],
  '-': [1 / 3],
  ArrowLeft: [1, -0.2],
  ArrowRight: [1, 0.2],
  ArrowUp: [1, 0, -0.2],
  ArrowDown: [1, 0, 0.2],
};

interface CanvasProps {
  surface: RefObject<HTMLCanvasElement | null>;
  facts: PoolFacts;
  camera: Camera;
  reply: PoolReply;
  token: number;
  picked: number | null;
  onPick(slot: number): void;
  onFailure(error: Error): void;
}

/** The worker's frames, and the marks that must keep step with them. */
export function PoolCanvas(props: CanvasProps): JSX.Element {
  const { surface, facts, camera, reply, token, picked, onPick, onFailure } = props;
  const { layout, size, transform } = camera;
  const frame = useFrames(surface, facts, camera, { reply, token }, onFailure);
  const sourceSlot = frame?.reply.tokens[frame.token]?.slot;
  const source = frame && sourceSlot !== undefined ? ringed(camera.boxOf(sourceSlot, frame.transform)) : undefined;
  const isInView = ({ x, y, width, height }: Box): boolean =>
    x < size.width && y < size.height && x + width > 0 && y + height > 0;

  const line = useRef<SVGPathElement>(null);
  useLayoutEffect(() => {
    const origin = surface.current?.getBoundingClientRect();
    const word = document.querySelector('.inside .token.attended')?.getBoundingClientRect();
    if (!origin || !word || !source || !isInView(source)) return line.current?.setAttribute('d', '');
    const isAbove = word.y - origin.y < source.y;
    const [x, y] = [source.x + source.width / 2, source.y + (isAbove ? 0 : source.height)];
    const [toX, toY] = [word.x + word.width / 2 - origin.x, (isAbove ? word.bottom : word.top) - origin.y];
    line.current?.setAttribute('d', `M${x},${y}C${x},${(y + toY) / 2} ${toX},${(y + toY) / 2} ${toX},${toY}`);
  });

  const onKeyDown = (event: KeyboardEvent): void => {
    const nudge = KEYS[event.key];
    // On the whole pool there is nowhere to move to, so the arrows stay the story's.
    if (nudge && (transform.k > 1 || nudge[0] !== 1)) camera.nudge(...nudge);
    else if (event.key === 'Enter') onPick(slotUnder(layout, transform, camera.focus));
    else return;
    event.preventDefault();
  };
  return (
    <div class="pool-canvas" data-zoom={frame?.transform.k.toFixed(1)}>
      <canvas
        ref={surface}
        tabIndex={0}
        aria-label="Decode’s pool. Plus and minus zoom, the arrow keys move, and Enter reads the slot in the middle."
        onKeyDown={onKeyDown}
        onClick={(event) => {
          if (pageUnder(layout, transform, pointer(event)) !== undefined)
            onPick(slotUnder(layout, transform, pointer(event)));
        }}
      />
      <svg aria-hidden="true">
        <path ref={line} />
      </svg>
      {frame &&
        facts.writtenPages.map((page) => {
          const box = ringed(pageBox(layout, frame.transform, page));
          return (
            isInView(box) && (
              <span key={page} class={`ring written ${box.x > size.width / 2 ? 'rightmost' : ''}`} style={placed(box)}>
                <b>
                  The one page that prefill sent
                  {box.width > EXPLAINED_FROM_PX && '. Only ▸ is new: the rest was stale on prefill too'}
                </b>
              </span>
            )
          );
        })}
      {source && <span class="ring source" style={placed(source)} />}
      {frame && picked !== null && (
        <span class="ring picked" style={placed(ringed(camera.boxOf(picked, frame.transform)))} />
      )}
    </div>
  );
}

function ringed({ x, y, width, height }: Box): Box {
  const [across, down] = [Math.max(SMALLEST_RING_PX, width), Math.max(SMALLEST_RING_PX, height)];
  return { x: x + (width - across) / 2, y: y + (height - down) / 2, width: across, height: down };
}

const placed = ({ x, y, width, height }: Box) => ({
  left: `${x}px`,
  top: `${y}px`,
  width: `${width}px`,
  height: `${height}px`,
});
