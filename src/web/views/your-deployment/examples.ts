// Invented inputs, for a visitor who has none to hand. They go through the same readers as anyone's.
import { seededRandom } from '../../../base/random';

export function exampleLogs(): File[] {
  const log = (role: string, poolTokens: number): File =>
    new File(
      [
        `[2026-01-01 09:00:00] server_args=ServerArgs(model_path='/models/example', context_length=None, page_size=64, allow_auto_truncate=False, disaggregation_mode='${role}')\n`,
        `[2026-01-01 09:04:00 TP0] max_total_num_tokens=${poolTokens}, chunked_prefill_size=16384, context_len=131072, available_gpu_mem=9.00 GB\n`,
      ],
      `example-${role}.log`,
    );
  return [log('prefill', 85_120), log('decode', 400_000)];
}

export const EXAMPLE_SIZES = {
  contextTokens: '131,072',
  prefillPoolTokens: '85,120',
  decodePoolTokens: '400,000',
  pageTokens: '64',
};

/** Mostly short prompts. Only the law firm ever sends a very long one. */
export function exampleTrace(): File {
  const random = seededRandom(1, 0);
  const tenants = ['clinic', 'payments', 'law-firm', 'airline', 'retailer', 'insurer'];
  const rows = Array.from({ length: 900 }, (_, index) => {
    const tenant = tenants[random(tenants.length)];
    const long = tenant === 'law-firm' && random(14) === 0;
    return [
      2 * index + random(2),
      tenant,
      long ? 60_000 + random(65_000) : 500 + random(12_000),
      20 + random(300),
    ].join();
  });
  return new File([['time_s,tenant,prompt_tokens,output_tokens', ...rows].join('\n')], 'example-traffic.csv');
}
