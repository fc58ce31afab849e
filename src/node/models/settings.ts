// Where the hub is and who we are there, found as huggingface_hub finds them. The JavaScript library reads neither.

import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { HUB_URL, type Hub } from '../../models/hub/request';
import { reasonFor } from '../files';
import { announce } from '../progress';

const isOn = (name: string): boolean => /^(?:1|on|yes|true)$/i.test(process.env[name] ?? '');

export const isOffline = (): boolean => isOn('HF_HUB_OFFLINE');

export async function usersHub(): Promise<Hub> {
  return {
    hubUrl: (process.env.HF_ENDPOINT || HUB_URL).replace(/\/+$/, ''),
    token: isOffline() || isOn('HF_HUB_DISABLE_IMPLICIT_TOKEN') ? undefined : await findToken(),
    onWait: announce,
  };
}

async function findToken(): Promise<Hub['token']> {
  const given = (name: string) => tokenIn(process.env[name], name);
  return given('HF_TOKEN') ?? given('HUGGING_FACE_HUB_TOKEN') ?? savedToken();
}

/** What `hf auth login` saved. */
async function savedToken(): Promise<Hub['token']> {
  const { HF_TOKEN_PATH, HF_HOME, XDG_CACHE_HOME } = process.env;
  const home = HF_HOME || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'huggingface');
  const path = HF_TOKEN_PATH || join(home, 'token');
  try {
    return tokenIn(await readFile(path, 'utf8'), path);
  } catch (error) {
    // Most models need no token.
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT')
      announce(`Going on without the token in ${path}: ${reasonFor(error)}.`);
    return undefined;
  }
}

/** A pasted token often has line breaks. */
function tokenIn(text: string | undefined, source: string): Hub['token'] {
  const value = text?.replace(/[\r\n]/g, '').trim();
  return value ? { value, source } : undefined;
}
