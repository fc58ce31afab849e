// Test files share a worker and its modules, so what each needs afresh is made here.
import { afterAll } from 'vitest';
import { newScratch } from './command';

afterAll(newScratch());
