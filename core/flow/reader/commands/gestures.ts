import { Direction } from "../../../../gen/tapfleet/v1/flow_pb.js";
import { type CommandReader, type CommandReaders, withoutArguments } from "../command-reader.js";
import { matchingKeys, readSelector, selectorFrom, selectorKeys, stepKeys } from "../selector.js";

const directions = {
  UP: Direction.UP,
  DOWN: Direction.DOWN,
  LEFT: Direction.LEFT,
  RIGHT: Direction.RIGHT,
};

function tap(options: { count?: number; longPress?: boolean }): CommandReader {
  return {
    keys: [...selectorKeys, "point", "repeat", "delay"],
    shorthand: "text",
    read: (fields) => ({
      case: "tap",
      value: {
        element: matchingKeys.some((key) => fields.get(key)) ? selectorFrom(fields) : undefined,
        point: fields.get("point")?.text(),
        longPress: options.longPress,
        count: options.count ?? fields.get("repeat")?.number(),
        delayMs: fields.get("delay")?.number(),
        retryIfNoChange: fields.get("retryTapIfNoChange")?.flag(),
        settleTimeoutMs: fields.get("waitToSettleTimeoutMs")?.number(),
      },
    }),
  };
}

export const gestureCommands: CommandReaders = {
  tapOn: tap({}),
  doubleTapOn: tap({ count: 2 }),
  longPressOn: tap({ longPress: true }),
  scroll: withoutArguments(() => ({ case: "scroll", value: {} })),
  swipe: {
    keys: ["direction", "from", "start", "end", "duration", "waitToSettleTimeoutMs"],
    read(fields) {
      const from = fields.get("from")?.fields([...selectorKeys, ...stepKeys, "point"], "text");
      return {
        case: "swipe",
        value: {
          direction: fields.get("direction")?.choice(directions),
          from: from && selectorFrom(from),
          start: (from?.get("point") ?? fields.get("start"))?.text(),
          end: fields.get("end")?.text(),
          durationMs: fields.get("duration")?.number(),
          settleTimeoutMs: fields.get("waitToSettleTimeoutMs")?.number(),
        },
      };
    },
  },
  scrollUntilVisible: {
    keys: [
      "element",
      "direction",
      "timeout",
      "speed",
      "visibilityPercentage",
      "centerElement",
      "waitToSettleTimeoutMs",
    ],
    read: (fields) => ({
      case: "scrollUntilVisible",
      value: {
        element: readSelector(fields.required("element")),
        direction: fields.get("direction")?.choice(directions),
        timeoutMs: fields.get("timeout")?.text(),
        speed: fields.get("speed")?.text(),
        visibilityPercentage: fields.get("visibilityPercentage")?.number(),
        centerElement: fields.get("centerElement")?.flag(),
        settleTimeoutMs: fields.get("waitToSettleTimeoutMs")?.number(),
      },
    }),
  },
};
