import { unpack } from '../../../scenario/link';
import type { Progress } from '../../../tools/workshop/schema';
import { isLearnersEdition } from '../../shell/edition';

export type BuiltInClass = Pick<Progress, 'classCode' | 'pack'>;

/** The name of the meta tag that holds it. */
export const CLASS_TAG = 'kvlab-class';

const packed = document.querySelector<HTMLMetaElement>(`meta[name=${CLASS_TAG}]`)?.content;

/** The class code and challenges that a learners' edition was made with. */
export const builtInClass = isLearnersEdition && packed ? (unpack(packed) as BuiltInClass) : null;
