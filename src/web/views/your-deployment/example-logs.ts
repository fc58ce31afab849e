/** Invented, for a visitor who has none to hand. They go through the same readers as anyone's. */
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
