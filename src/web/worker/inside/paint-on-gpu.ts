// One render pass over the buffers that the kernels read and write.
import source from '../../../../shaders/view/pool.wgsl?raw';
import { required } from '../../../base/required';
import { ROW_BYTES } from '../../../kv/layout';
import { declareConstants } from '../../../kv/webgpu/kernels';
import type { GpuStore } from '../../../kv/webgpu/store';
import { KEY_PLANE, KEY_ROWS, VALUE_PLANE } from '../../../models/copy/circuit';
import type { PoolId } from '../../../protocol/workers';
import { brightnessOf, LOOK, MOST_OWNERS, type Overlay, type Painter, type View } from './painter';

const FORMAT = 'rgba8unorm';
/** The words of `View` in pool.wgsl that come before its palette. */
const VIEW_WORDS = 12;
/** A texture is copied in rows of this many pixels. */
const ROW_ALIGN_PX = 64;

const LOOK_CONSTANTS = Object.entries(LOOK).map(([name, value]) => {
  if (typeof value === 'number') return `const ${name}: f32 = ${value};`;
  return `const ${name} = ${value.length > 4 ? `array<f32, ${value.length}>` : `vec${value.length}<f32>`}(${value});`;
});

/** A software adapter loses its device if it presents to a canvas, so without `presents` the pixels are read back. */
export function gpuPainter(store: GpuStore, pool: PoolId, presents: boolean): Painter {
  const { gpu } = store.queue;
  const { device } = gpu;
  const { pageTokens } = store.layout;
  const [keys, values] = [store.plane(pool, KEY_PLANE), store.plane(pool, VALUE_PLANE)];
  const slots = values.size / ROW_BYTES;
  const [owners, pages] = [gpu.createStorage(slots), gpu.createStorage((4 * slots) / pageTokens)];
  const uniform = device.createBuffer({
    size: 4 * (VIEW_WORDS + 4 * MOST_OWNERS),
    usage: GPUBufferUsage.UNIFORM | GPUBufferUsage.COPY_DST,
  });
  const { pipeline, buffers } = gpu.health.watch(() => {
    const constants = declareConstants({ PAGE_TOKENS: pageTokens, KEY_ROWS, MOST_OWNERS });
    const module = device.createShaderModule({
      label: 'pool',
      code: [constants, ...LOOK_CONSTANTS, source].join('\n'),
    });
    const pipeline = device.createRenderPipeline({
      layout: 'auto',
      vertex: { module },
      fragment: { module, targets: [{ format: FORMAT }] },
    });
    const entries = [uniform, keys, values, owners, pages].map((buffer, binding) => ({
      binding,
      resource: { buffer },
    }));
    return { pipeline, buffers: device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }) };
  });
  const canvas = presents ? new OffscreenCanvas(1, 1) : undefined;
  const context = canvas && required(canvas.getContext('webgpu'), 'WebGPU canvas');
  context?.configure({ device, format: FORMAT });

  let uploaded: Partial<Overlay> = {};
  const upload = (view: View, overlay: Overlay): void => {
    if (overlay.owners !== uploaded.owners) device.queue.writeBuffer(owners, 0, overlay.owners);
    if (overlay.pages !== uploaded.pages) device.queue.writeBuffer(pages, 0, overlay.pages);
    uploaded = overlay;
    const floats = new Float32Array(uniform.size / 4);
    floats.set([view.x, view.y, view.pageWidth, view.pageHeight]);
    new Uint32Array(floats.buffer).set([...overlay.query, view.columns, view.slotColumns, overlay.length], 4);
    floats.set([brightnessOf(view), ...overlay.palette.flatMap((colour) => [...colour, 1])], VIEW_WORDS - 1);
    device.queue.writeBuffer(uniform, 0, floats);
  };
  const draw = (encoder: GPUCommandEncoder, target: GPUTexture): void => {
    const pass = encoder.beginRenderPass({
      colorAttachments: [{ view: target.createView(), loadOp: 'clear', storeOp: 'store' }],
    });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, buffers);
    pass.draw(3);
    pass.end();
  };
  const readBack = async (bytes: number, fill: (encoder: GPUCommandEncoder, into: GPUBuffer) => void) => {
    const scratch = gpu.createStorage(bytes);
    return gpu.submitAndRead((encoder) => fill(encoder, scratch), scratch, bytes).finally(() => scratch.destroy());
  };

  return {
    async paint(view, overlay, onto) {
      const { width, height } = view;
      upload(view, overlay);
      if (canvas && context) {
        if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
        gpu.submit((encoder) => draw(encoder, context.getCurrentTexture()));
        onto.drawImage(canvas, 0, 0);
        return gpu.health.check();
      }
      const usage = GPUTextureUsage.RENDER_ATTACHMENT | GPUTextureUsage.COPY_SRC;
      const texture = device.createTexture({ size: [width, height], format: FORMAT, usage });
      const rowPixels = Math.ceil(width / ROW_ALIGN_PX) * ROW_ALIGN_PX;
      const pixels = await readBack(4 * rowPixels * height, (encoder, buffer) => {
        draw(encoder, texture);
        encoder.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 4 * rowPixels }, [width, height]);
      }).finally(() => texture.destroy());
      onto.putImageData(new ImageData(new Uint8ClampedArray(pixels), rowPixels), 0, 0);
    },

    async read(wanted) {
      const valueBytes = pageTokens * ROW_BYTES;
      const [keyBytes, pageBytes] = [KEY_ROWS * valueBytes, (KEY_ROWS + 1) * valueBytes];
      const all = await readBack(wanted.length * pageBytes, (encoder, buffer) => {
        for (const [index, page] of wanted.entries()) {
          encoder.copyBufferToBuffer(keys, page * keyBytes, buffer, index * pageBytes, keyBytes);
          encoder.copyBufferToBuffer(values, page * valueBytes, buffer, index * pageBytes + keyBytes, valueBytes);
        }
      });
      return wanted.map((_, index) => ({
        keys: new Uint8Array(all, index * pageBytes, keyBytes),
        values: new Uint8Array(all, index * pageBytes + keyBytes, valueBytes),
      }));
    },

    destroy() {
      for (const buffer of [owners, pages, uniform]) buffer.destroy();
    },
  };
}
