const MOST_KEPT = 500;

/** Every state that something has had, with a place among them that undo and redo move. */
export class EditHistory<State> {
  private states: State[];
  private at = 0;
  private lastGesture: unknown;

  constructor(first: State) {
    this.states = [first];
  }

  get before(): State | undefined {
    return this.states[this.at - 1];
  }

  get after(): State | undefined {
    return this.states[this.at + 1];
  }

  /** Edits with the same `gesture` in a row, such as the letters of one word, are undone together. */
  note(state: State, gesture?: unknown): void {
    if (JSON.stringify(state) === JSON.stringify(this.states[this.at])) return;
    const continues = gesture !== undefined && gesture === this.lastGesture;
    this.states = [...this.states.slice(0, this.at + (continues ? 0 : 1)), state].slice(-MOST_KEPT);
    this.at = this.states.length - 1;
    this.lastGesture = gesture;
  }

  /** Undefined at either end. */
  move(way: -1 | 1): State | undefined {
    const state = this.states[this.at + way];
    if (state !== undefined) this.at += way;
    this.lastGesture = undefined;
    return state;
  }
}
