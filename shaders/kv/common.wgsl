// In front of every kernel. The host puts that kernel's constants in front of this file.

// Every plane of a pool is an array of these.
alias Row = vec4<u32>;

// What the host asks of one dispatch. Each kernel documents its own layout, from word 1 on.
@group(0) @binding(0) var<storage, read> job: array<u32>;
// Answers for the host, zero until written. Word 0 of the job says where this job's begin.
@group(0) @binding(1) var<storage, read_write> results: array<atomic<u32>>;
// Page tables stay here from step to step. A job names one by where it starts.
@group(1) @binding(0) var<storage, read> tables: array<u32>;

// Where a sequence's row lies in a plane.
fn row_at(table: u32, index: u32, rows_per_page: u32) -> u32 {
  return tables[table + index / rows_per_page] * rows_per_page + index % rows_per_page;
}
