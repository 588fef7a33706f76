import { randomInt } from "node:crypto";
import { type InputRandomStep, RandomText } from "../../../gen/tapfleet/v1/flow_pb.js";

const defaultLength = 8;
const letters = "abcdefghijklmnopqrstuvwxyz";
const digits = "0123456789";

const givenNames = [
  "Amara",
  "Bruno",
  "Chloe",
  "Dev",
  "Elif",
  "Femi",
  "Hana",
  "Ivan",
  "Lena",
  "Omar",
];
const familyNames = [
  "Adler",
  "Costa",
  "Haddad",
  "Ito",
  "Khan",
  "Moreau",
  "Novak",
  "Okafor",
  "Reyes",
];
const cities = ["Accra", "Bergen", "Denver", "Hanoi", "Leeds", "Lima", "Osaka", "Perth", "Porto"];
const countries = ["Brazil", "Canada", "Egypt", "France", "India", "Japan", "Kenya", "Norway"];
const colors = ["amber", "blue", "green", "indigo", "olive", "orange", "red", "teal", "violet"];

const generators: Record<RandomText, (length: number) => string> = {
  [RandomText.UNSPECIFIED]: () => "",
  [RandomText.LETTERS]: (length) => draw(letters, length),
  // A number field would drop a leading zero.
  [RandomText.DIGITS]: (length) => (pick(digits.slice(1)) + draw(digits, length)).slice(0, length),
  // The domain is reserved, so no stranger gets the app's mail.
  [RandomText.EMAIL]: () => `${draw(letters, 12)}@example.com`,
  [RandomText.PERSON_NAME]: () => `${pick(givenNames)} ${pick(familyNames)}`,
  [RandomText.CITY_NAME]: () => pick(cities),
  [RandomText.COUNTRY_NAME]: () => pick(countries),
  [RandomText.COLOR_NAME]: () => pick(colors),
};

export function randomText({ kind, length = defaultLength }: InputRandomStep): string {
  return generators[kind](length);
}

function pick(choices: ArrayLike<string>): string {
  return choices[randomInt(choices.length)] ?? "";
}

function draw(characters: string, length: number): string {
  return Array.from({ length }, () => pick(characters)).join("");
}
