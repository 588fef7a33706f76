import { PhoneKey, RandomText } from "../../../../gen/tapfleet/v1/flow_pb.js";
import { type CommandReader, type CommandReaders, withoutArguments } from "../command-reader.js";
import { selectorFrom, selectorKeys } from "../selector.js";

const keys = {
  Enter: PhoneKey.ENTER,
  Backspace: PhoneKey.BACKSPACE,
  Tab: PhoneKey.TAB,
  Home: PhoneKey.HOME,
  Lock: PhoneKey.LOCK,
  "Volume Up": PhoneKey.VOLUME_UP,
  "Volume Down": PhoneKey.VOLUME_DOWN,
};

const keysOfOtherDevices = /^(back|escape|power|remote .+|tv input.*)$/i;

function random(kind: RandomText, keys: string[] = []): CommandReader {
  return {
    keys,
    shorthand: keys[0],
    read: (fields) => ({
      case: "inputRandom",
      value: { kind, length: fields.get("length")?.number() },
    }),
  };
}

export const typingCommands: CommandReaders = {
  inputText: {
    keys: ["text"],
    shorthand: "text",
    read: (fields) => ({ case: "inputText", value: { text: fields.required("text").text() } }),
  },
  inputRandomText: random(RandomText.LETTERS, ["length"]),
  inputRandomNumber: random(RandomText.DIGITS, ["length"]),
  inputRandomEmail: random(RandomText.EMAIL),
  inputRandomPersonName: random(RandomText.PERSON_NAME),
  inputRandomCityName: random(RandomText.CITY_NAME),
  inputRandomCountryName: random(RandomText.COUNTRY_NAME),
  inputRandomColorName: random(RandomText.COLOR_NAME),
  eraseText: {
    keys: ["charactersToErase"],
    shorthand: "charactersToErase",
    read: (fields) => ({
      case: "eraseText",
      value: { characters: fields.get("charactersToErase")?.number() },
    }),
  },
  pressKey: {
    keys: ["key"],
    shorthand: "key",
    read(fields) {
      const key = fields.required("key");
      return keysOfOtherDevices.test(key.text())
        ? { case: "unsupported", value: { name: "pressKey" } }
        : { case: "pressKey", value: { key: key.choice(keys) } };
    },
  },
  hideKeyboard: withoutArguments(() => ({ case: "hideKeyboard", value: {} })),
  copyTextFrom: {
    keys: selectorKeys,
    shorthand: "text",
    read: (fields) => ({ case: "copyText", value: { element: selectorFrom(fields) } }),
  },
  setClipboard: {
    keys: ["text"],
    shorthand: "text",
    read: (fields) => ({ case: "setClipboard", value: { text: fields.required("text").text() } }),
  },
  pasteText: withoutArguments(() => ({ case: "pasteText", value: {} })),
};
