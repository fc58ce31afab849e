// A file given as a trace may hold keys, or be no trace at all. These decide what of it may be shown.
import { quote } from '../../../base/format';
import { sha256Hex } from '../../../base/hash';

const KEY = /\b((sk|pk|rk|hf|gsk|xai|nvapi|gh[ops])[-_](?=[\w-]*(\d|\w{20}))|AKIA|AIza|eyJ)[\w.-]{8}|\bBearer /;
const KEY_COLUMN = /(key|secret|token|password|authorization)$/i;
const NOT_A_NAME = /=|:\s|:\/\/|[A-Za-z\d]{40}|(?=[A-Za-z]{0,19}\d)[A-Za-z\d]{20}/;

/** A key still tells two tenants apart, as its hash. LiteLLM logs a hash already, unless it was set up not to. */
export function withoutSecret(text: string, column = ''): string {
  const isKey = KEY.test(text) || (KEY_COLUMN.test(column) && !(column === 'api_key' && /^[\da-f]{64}$/.test(text)));
  return isKey ? `key-${sha256Hex(text).slice(0, 12)}` : text;
}

export const mayShowName = (name: string): boolean => !NOT_A_NAME.test(name);
export const isFigures = (text: string): boolean => /^[\d\s.,:/+TZ-]{0,40}$/.test(text);

/** Such as `the time "25:61"`. A cell with letters in it goes by its line alone. */
export const describeCell = (what: string, text: string): string =>
  `the ${what}${isFigures(text) ? ` ${quote(text)}` : ''}`;
