import { expect, test } from "vitest";
import { createNode, type Role, Screen, type ScreenNode } from "../../agent/device/index.js";
import {
  harmlessRowsOf,
  inertPointOf,
  isFirstPage,
  searchFieldOf,
  textsWithin,
} from "../../agent/doctor/contract/settings-screen.js";

function node(role: Role, [x, y, width, height]: number[], more: Partial<ScreenNode> = {}) {
  const rect = { x: x ?? 0, y: y ?? 0, width: width ?? 0, height: height ?? 0 };
  return createNode({ role, rect, ...more });
}

/** Rows that touch each other. `+` marks one with a switch, and `#` precedes an identifier. */
function group(top: number, height: number, ...rows: string[]) {
  return rows.map((row, index) => {
    const [label, id = ""] = row.replace("+", "").split("#");
    const frame = [16, top + index * height, 370, height + 1];
    const inner = node(row.includes("+") ? "switch" : "button", frame, { label, id });
    return node("row", frame, { children: [inner] });
  });
}

function settings(rows: ScreenNode[][], inBar: ScreenNode[] = [], below: ScreenNode[] = []) {
  const whole = [0, 0, 402, 874];
  const bar = node("bar", [0, 62, 402, 106], { children: inBar });
  const list = node("scroller", whole, { children: rows.flat() });
  return new Screen(node("group", whole, { children: [bar, list, ...below] }));
}

const chosenOn = (screen: Screen) =>
  harmlessRowsOf(screen).flatMap(({ node }) => textsWithin(node));

const account = group(168, 90, "山田 花子");
const offers = group(275, 44, "iPhoneの設定を完了する");
const networks = group(340, 44, "機内モード+", "Wi-Fi", "Bluetooth", "モバイル通信");

test("it prefers General, which it knows by its identifier, in any language", () => {
  const general = group(550, 52, "アクセシビリティ", "一般#com.apple.settings.general", "カメラ");
  expect(chosenOn(settings([account, offers, networks, general]))[0]).toBe("一般");
});

test("without identifiers it keeps off the account, the offers and every switch", () => {
  const plain = group(550, 44, "通知", "サウンド+", "集中モード");
  const threeOffers = group(190, 44, "設定を完了", "保証を追加", "アップデート");
  const safest = ["通知", "集中モード", "Wi-Fi", "Bluetooth", "モバイル通信"];
  expect(chosenOn(settings([account, offers, networks, plain]))).toEqual(safest);
  expect(chosenOn(settings([threeOffers, networks, plain]))).toEqual(safest);
  expect(chosenOn(settings([account, offers]))).toEqual([]);
});

test("it finds iOS 26's search field at the bottom, and leaves the rows under it alone", () => {
  const field = node("field", [33, 803, 336, 38]);
  const toolbar = node("bar", [0, 788, 402, 86], { children: [field] });
  const screen = settings([group(680, 52, "Allgemein", "Kamera", "Siri")], [], [toolbar]);
  expect(searchFieldOf(screen)?.node).toBe(field);
  expect(chosenOn(screen)).toEqual(["Allgemein"]);
});

test("a back button on either side marks a later page, and the search field's button does not", () => {
  const withButton = (frame: number[]) => settings([networks], [node("button", frame)]);
  expect(isFirstPage(withButton([0, 62, 90, 44]))).toBe(false);
  expect(isFirstPage(withButton([312, 62, 90, 44]))).toBe(false);
  expect(isFirstPage(withButton([360, 125, 20, 22]))).toBe(true);
  expect(inertPointOf(withButton([0, 62, 90, 44]))).toEqual({ x: 201, y: 84 });
  expect(inertPointOf(withButton([150, 62, 100, 44]))).toBeUndefined();
});
