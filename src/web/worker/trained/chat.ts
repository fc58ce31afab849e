/** A reply of a trained model that is under way. */
export interface ChatStream {
  arrived: boolean;
  text: string;
  status: number | null;
}
