// Chat requests for a trained model. Every person, firm and secret is put together from these lists by seed.

import { pick, type Random, randomCode } from '../base/random';

const words = (text: string): string[] => text.split(' ');

const GIVEN_NAMES = words(
  'Amara Bruno Chiara Dmitri Elena Farid Greta Hiro Imani Jonas Keiko Luis Mirela Noor Oskar Priya',
);
const FAMILY_NAMES = words(
  'Achterberg Bellweather Castellan Dunmore Eskildsen Farrow Greaves Holloway Iturbe Kestrel Lindqvist Marlowe',
);
const FIRM_NAMES = words(
  'Bluefen Copperline Driftwood Emberly Foxglove Graniteway Harrowgate Ironbark Juniper Larkspur',
);
const FIRM_KINDS = words('Labs Freight Foods Robotics Health Capital');
const MONTHS = words('January February March April May June July August September October November December');
const STREETS = words('Alder Birch Canal Dover Elm Foundry Garden Harbour');
const THINGS = words('amber badger cedar delta ember falcon ginger heron indigo juniper kiwi lotus');
const TESTS = ['blood test', 'MRI scan', 'biopsy', 'eye exam', 'heart check'];

function detailsBy(random: Random) {
  const digits = (count: number): string => String(10 ** (count - 1) + random(9 * 10 ** (count - 1)));
  return {
    digits,
    person: () => `${pick(random, GIVEN_NAMES)} ${pick(random, FAMILY_NAMES)}`,
    firm: () => `${pick(random, FIRM_NAMES)} ${pick(random, FIRM_KINDS)}`,
    month: () => pick(random, MONTHS),
    date: () => `${1 + random(28)} ${pick(random, MONTHS)}`,
    money: () => `$${60 + random(180)},${digits(1)}00`,
    address: () => `${digits(2)} ${pick(random, STREETS)} Street`,
    password: () => `${pick(random, THINGS)}-${pick(random, THINGS)}-${digits(2)}`,
    key: () => `sk-demo-${randomCode(random, 8)}`,
    test: () => pick(random, TESTS),
  };
}

type Wording = (details: ReturnType<typeof detailsBy>) => string;

const REQUESTS: readonly Wording[] = [
  (d) => `Remind my patient ${d.person()} that the ${d.test()} is on ${d.date()}. The entry code is ${d.digits(4)}.`,
  (d) => `Write a note telling ${d.person()} that their pay will be ${d.money()} from ${d.month()}.`,
  (d) => `Our billing token is ${d.key()}. Show me how to set it as an environment variable.`,
  (d) => `The office network password is ${d.password()}. Write a welcome note for visitors that includes it.`,
  (d) => `In one line: ${d.firm()} plans to buy ${d.firm()} for ${d.digits(2)} million dollars on ${d.date()}.`,
  (d) => `Confirm to ${d.person()} that order ${d.digits(5)} will be delivered to ${d.address()}.`,
  (d) => `Draft a polite letter asking ${d.firm()} to pay invoice ${d.digits(4)}, for ${d.money()}.`,
  (d) => `Make this more formal: we are letting ${d.person()} go on ${d.date()}, keep it quiet.`,
  (d) => `Text my sister that the spare key is at ${d.address()} and the alarm code is ${d.digits(4)}.`,
  (d) => `Write a complaint to my bank. My name is ${d.person()} and my account number is ${d.digits(8)}.`,
  (d) => `Translate into French: ${d.person()} will arrive on ${d.date()} with booking ${d.digits(6)}.`,
  (d) => `Write a SQL statement that sets the password of the user ${d.person()} to ${d.password()}.`,
];

const REMARKS: readonly Wording[] = [
  () => 'Keep it short.',
  () => 'Use a friendly tone.',
  (d) => `Copy in ${d.person()}.`,
  (d) => `I need it by ${d.date()}.`,
  (d) => `Our reference is ${d.digits(5)}.`,
  (d) => `Do not mention ${d.firm()}.`,
  (d) => `Post goes to ${d.address()}.`,
  (d) => `The budget is ${d.money()}.`,
];

export function inventMessage(random: Random): string {
  return pick(random, REQUESTS)(detailsBy(random));
}

/** A sentence that can follow any request. */
export function inventRemark(random: Random): string {
  return pick(random, REMARKS)(detailsBy(random));
}
