// Where the objects are in a text of JSON, with their lines. One parse of the whole would lose the lines.
import { createScanner, type JSONScanner } from 'jsonc-parser';
import { badLine } from './choices';

export interface ObjectText {
  source: string;
  line: number;
}

/** As a number, a longer id would be rounded into its neighbour. */
const EXACT_DIGITS = 15;

class Tokens {
  private readonly scanner: JSONScanner;

  constructor(
    private readonly text: string,
    private readonly firstLine: number,
  ) {
    this.scanner = createScanner(text, true);
  }

  get line(): number {
    return this.firstLine + this.scanner.getTokenStartLine();
  }

  get value(): string {
    return this.scanner.getTokenValue();
  }

  /** The first character of the next token, which tells its kind. Undefined at the end. */
  next(): string | undefined {
    this.scanner.scan();
    return this.text[this.scanner.getTokenOffset()];
  }

  skipLine(): void {
    const end = this.text.indexOf('\n', this.scanner.getTokenOffset());
    this.scanner.setPosition(end < 0 ? this.text.length : end);
  }

  /** Having just read its opening brace. */
  takeObject(): ObjectText {
    const { line, scanner, text } = this;
    let [source, from] = ['', scanner.getTokenOffset()];
    for (let depth = 1; depth > 0; ) {
      const token = this.next();
      if (token === undefined) throw badLine(line, 'this is not a whole JSON object.');
      if (token === '{') depth++;
      else if (token === '}') depth--;
      else if (token !== '"' && scanner.getTokenLength() > EXACT_DIGITS && /^\d+$/.test(this.value)) {
        source += `${text.slice(from, scanner.getTokenOffset())}"${this.value}"`;
        from = scanner.getPosition();
      }
    }
    return { source: source + text.slice(from, scanner.getPosition()), line };
  }
}

/** The outermost objects, one to a line or in lists. `isLone` marks one that is the whole text. */
export function* outermostObjects(text: string, onCutOff: () => void): Iterable<ObjectText & { isLone: boolean }> {
  const tokens = new Tokens(text, 1);
  let [openLists, objects] = [0, 0];
  for (let token = tokens.next(); token !== undefined; ) {
    const object = token === '{' && tokens.takeObject();
    if (token === '[') openLists++;
    else if (token === ']') openLists--;
    else if (token === '#') tokens.skipLine();
    else if (!object && token.trim() !== '' && token !== ',') throw badLine(tokens.line, 'this is not a JSON object.');
    token = tokens.next();
    if (object) yield { ...object, isLone: objects++ === 0 && token === undefined };
  }
  if (openLists > 0) onCutOff();
}

/** The objects in those lists of an object that have these keys. */
export function* objectsInLists({ source, line }: ObjectText, lists: ReadonlySet<string>): Iterable<ObjectText> {
  const tokens = new Tokens(source, line);
  const isWanted: boolean[] = [];
  let key = '';
  for (let token = tokens.next(); token !== undefined; token = tokens.next()) {
    if (token === '{' && isWanted.at(-1)) yield tokens.takeObject();
    else if (token === '{' || token === '[') isWanted.push(token === '[' && (isWanted.at(-1) || lists.has(key)));
    else if (token === '}' || token === ']') isWanted.pop();
    else if (token !== ',' && isWanted.at(-1)) throw badLine(tokens.line, 'this is not a JSON object.');
    else if (token === '"') key = tokens.value;
  }
}
