// Invented traffic, for a visitor who has none to hand. It goes through the same reader as anyone's.
import { seededRandom } from '../../../base/random';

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
