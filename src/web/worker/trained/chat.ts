// A trained model's run, as its chapter shows it. It holds words and no token ids, so it can be shown without the model.

import type { RequestResult } from '../../../audit/results';

/** What a position of a request's page table held. */
export interface ChatSlot {
  text: string;
  /** The request that it was written for, and which part of that. Null for zeros. */
  writer: number | null;
  part: 'message' | 'template' | 'reply' | 'placeholder' | 'zeros';
}

/** A reply under way. */
export interface ChatStream {
  arrived: boolean;
  text: string;
  status: number | null;
}

export interface ChatReply
  extends Pick<RequestResult, 'status' | 'verdict' | 'pieces' | 'quotes' | 'promptTokens' | 'pagesTransferred'> {
  explanation: string;
  /** It ran out of tokens, and the model had not ended it. */
  cutOff: boolean;
  error: string | null;
  /** For each token, the positions that it drew on most, each with its share of the credit in per cent. */
  drewOn: [position: number, share: number][][];
  /** Decode's page table, and what lay behind it for the last token. */
  pages: number[];
  slots: ChatSlot[];
}

export interface ChatRun {
  model: string;
  backend: string;
  pageTokens: number;
  requests: { tenant: string; message: string; fillerTokens: number }[];
  /** For each lane, a reply to each request. */
  lanes: ChatReply[][];
}
