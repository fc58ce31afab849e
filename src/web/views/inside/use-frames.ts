import { rgb, type ZoomTransform } from 'd3';
import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { tenantColour } from '../../stage/playback/tenants';
import { lab } from '../../worker/client';
import type { PoolFacts, PoolReply } from '../../worker/inside/session';
import type { Camera } from './use-camera';

/** More pixels than this cost more time than they add detail. */
const MOST_PIXELS = { webgpu: 4e6, cpu: 1.5e6 };

export interface Frame {
  transform: ZoomTransform;
  reply: PoolReply;
  token: number;
}

/** Asks the worker for one frame at a time, always the latest wanted. Gives the one on show, for labels to keep step with. */
export function useFrames(
  surface: RefObject<HTMLCanvasElement | null>,
  facts: PoolFacts,
  { size, layout, transform }: Camera,
  { reply, token }: Omit<Frame, 'transform'>,
  onFailure: (error: Error) => void,
): Frame | undefined {
  const [shown, setShown] = useState<Frame>();
  const state = useRef<{ next?: () => Promise<void>; isBusy?: boolean }>({});
  useEffect(() => {
    if (size.width === 0 || size.height === 0) return;
    const most = MOST_PIXELS[facts.backend === 'webgpu' ? 'webgpu' : 'cpu'];
    const scale = Math.min(devicePixelRatio, Math.sqrt(most / (size.width * size.height)));
    const view = {
      width: Math.round(scale * size.width),
      height: Math.round(scale * size.height),
      x: scale * transform.x,
      y: scale * transform.y,
      pageWidth: scale * transform.k * layout.page.width,
      pageHeight: scale * transform.k * layout.page.height,
      columns: layout.columns,
      slotColumns: layout.slotColumns,
    };
    const colours = facts.tenants
      .map((tenant) => rgb(tenantColour(facts, tenant)))
      .map(({ r, g, b }) => [r / 255, g / 255, b / 255] as const);
    const frames = state.current;
    frames.next = async () => {
      const bitmap = await lab.drawPool(view, token, colours);
      const canvas = surface.current;
      if (!canvas) return bitmap.close();
      if (canvas.width !== view.width || canvas.height !== view.height)
        Object.assign(canvas, { width: view.width, height: view.height });
      canvas.getContext('bitmaprenderer')?.transferFromImageBitmap(bitmap);
      setShown({ transform, reply, token });
    };
    const drawAll = async (): Promise<void> => {
      frames.isBusy = true;
      for (let draw = frames.next; draw && surface.current; draw = frames.next) {
        frames.next = undefined;
        await draw();
      }
      frames.isBusy = false;
    };
    if (!frames.isBusy) drawAll().catch((error: Error) => surface.current && onFailure(error));
  }, [layout, transform, reply, token]);
  return shown;
}
