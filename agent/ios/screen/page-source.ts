import { z } from "zod";
import { createNode, type Point, type Rect, type ScreenNode } from "../../device/index.js";
import { unavailable } from "../wda/connection.js";
import { markKeyboard } from "./keyboard.js";
import { roleOf } from "./roles.js";

/** Far past WDA's own limit. A deeper tree is not WDA's. */
const maxNesting = 200;
/** iOS 26 draws a floating sheet a little smaller than its content believes itself to be. */
const sheetSizeTolerance = 0.05;

const text = z.string().nullish();
export const rectShape = z.object({
  x: z.number(),
  y: z.number(),
  width: z.number(),
  height: z.number(),
});

/** Older builds of WDA lack the newer keys, so all but the type and the rect are optional. */
const nodeShape = z.object({
  type: z.string(),
  rect: rectShape,
  rawIdentifier: text,
  label: text,
  value: z.union([z.string(), z.number(), z.boolean()]).nullish(),
  placeholderValue: text,
  traits: text,
  isVisible: z.coerce.string().optional(),
  isEnabled: z.coerce.string().optional(),
  isFocused: z.coerce.string().optional(),
  children: z.array(z.unknown()).nullish(),
});

/** WDA's JSON page source, as the port's nodes. */
export class PageSource {
  readonly root: ScreenNode;
  /** The app's name. It is kept off the root, since no screen shows it. */
  readonly appName: string;
  /** Each node's frame as WDA gave it, by which WDA can be asked about the node again. */
  readonly reportedFrames = new Map<ScreenNode, Rect>();
  /** Empty unless the source was asked for with `visible`. */
  readonly flaggedAsShown: ScreenNode[] = [];
  readonly #maxDepth: number;
  readonly #screen: Rect;

  constructor(json: unknown, maxDepth: number) {
    this.#maxDepth = maxDepth;
    this.#screen = parseNode(json).rect;
    this.root = this.#convert(json, 0, this.#screen, { x: 0, y: 0 });
    this.appName = this.root.label;
    Object.assign(this.root, { role: "group", id: "", label: "", value: "" });
    markKeyboard(this.root);
  }

  #convert(json: unknown, depth: number, parentFrame: Rect, outerOrigin: Point): ScreenNode {
    if (depth > maxNesting) throw malformed(`it nests over ${maxNesting} levels deep`);
    const given = parseNode(json);
    const { type, rect } = given;
    const children = given.children ?? [];
    const origin = this.#startsAnotherProcess(rect, parentFrame)
      ? { x: outerOrigin.x + parentFrame.x, y: outerOrigin.y + parentFrame.y }
      : outerOrigin;
    const [id, label] = [given.rawIdentifier ?? "", given.label ?? ""];
    const value = String(given.value ?? "");
    const traits = given.traits?.split(", ");
    // WDA gives a selected button the value "1", which is no text of the button's.
    const isSelectedButton = type === "Button" && value === "1" && label !== "1";
    const selected = traits?.includes("Selected") ?? isSelectedButton;
    const isLeaf = children.length === 0;
    const heightShare = rect.height / this.#screen.height;
    const role = roleOf({ type, id, label, value, traits: traits ?? [], isLeaf, heightShare });
    const node = createNode({
      role,
      type,
      id,
      label,
      value: isSelectedButton && selected && traits ? "" : value,
      placeholder: given.placeholderValue ?? "",
      rect: { ...rect, x: rect.x + origin.x, y: rect.y + origin.y },
      enabled: given.isEnabled !== "0",
      focused: given.isFocused === "1",
      selected,
      checked: role === "switch" && value === "1",
      isCutOff: isLeaf && depth === this.#maxDepth && ["group", "scroller", "row"].includes(role),
      children: children.map((child) => this.#convert(child, depth + 1, rect, origin)),
    });
    this.reportedFrames.set(node, rect);
    if (given.isVisible === "1") this.flaggedAsShown.push(node);
    return node;
  }

  /**
   * The content of a share sheet or a picker has frames relative to the sheet. WDA gives no process
   * id, so it is known by its root: a view of its parent's size that claims to be at 0,0.
   */
  #startsAnotherProcess(frame: Rect, parent: Rect): boolean {
    if (frame.x !== 0 || frame.y !== 0 || (parent.x === 0 && parent.y === 0)) return false;
    if (frame.width === parent.width && frame.height === parent.height) return frame.height > 0;
    const isNear = (one: number, other: number): boolean =>
      Math.abs(one - other) < other * sheetSizeTolerance;
    // A view that fills the screen from inside the safe area really is at 0,0.
    const fillsScreen = frame.height >= this.#screen.height;
    return !fillsScreen && isNear(frame.width, parent.width) && isNear(frame.height, parent.height);
  }
}

function parseNode(json: unknown): z.infer<typeof nodeShape> {
  const { data, error } = nodeShape.safeParse(json);
  if (data) return data;
  const key = error?.issues[0]?.path.join(".");
  throw malformed(key ? `an element's "${key}" is missing or of the wrong type` : "it is no tree");
}

function malformed(reason: string): Error {
  return unavailable(`gave a malformed page source: ${reason}. Check its version, or restart it`);
}
