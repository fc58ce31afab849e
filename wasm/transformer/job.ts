/** The running kernel's arguments lie here, where every thread can read them. threads.ts has the bytes before. */
export const JOB_AT: usize = 320;
