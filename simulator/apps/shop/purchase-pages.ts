import { secureField, text, textField } from "../../screen/controls.js";
import { type Rect, rect } from "../../screen/geometry.js";
import type { View } from "../../screen/view.js";
import type { PageBuilder } from "./page-builder.js";
import { products } from "./products.js";
import type { CartLine } from "./state.js";

/** The answer to a payment comes this long after the tap on Pay. */
const paymentMs = 1200;

const placeholders = { name: "Full name", email: "Email", phone: "Phone", card: "Card number" };

export function cartPage(builder: PageBuilder): View {
  const { store } = builder;
  const { cart } = store.data;
  if (cart.length === 0) builder.line("Your cart is empty", "cart-empty");
  for (const line of cart) builder.row(80, (frame) => cartCell(builder, line, frame));
  builder.toggle("gift-wrap", "Gift wrap");
  builder.toggle("express", "Express delivery");
  builder.line(`Total: $${store.total}`, "total");
  const checkOut = (): void => store.open({ name: "checkout" });
  builder.row(48, builder.button("checkout", "Check out", checkOut, { enabled: cart.length > 0 }));
  suggest(builder, 20);
  return builder.finish("Cart");
}

function cartCell(builder: PageBuilder, line: CartLine, frame: Rect): View {
  const { stage, store } = builder;
  const { x, y, width } = frame;
  const { id, name, size, quantity } = line;
  const confirmRemoval = (): void =>
    stage.showAlert({
      title: `Remove ${name}?`,
      buttons: ["Keep", "Remove item"],
      onAnswer: (answer) => {
        store.record(`alert:${answer}`);
        if (answer !== "Keep") store.data.cart = store.data.cart.filter((other) => other !== line);
      },
    });
  const decrement = builder.button(`decrement-${id}`, "Decrement", () => line.quantity--, {
    enabled: quantity > 1,
  });
  const increment = builder.button(`increment-${id}`, "Increment", () => line.quantity++);
  const stepper: View = {
    type: "Stepper",
    id: `stepper-${id}`,
    value: String(quantity),
    rect: rect(x + width - 128, y + 4, 128, 32),
    children: [
      decrement(rect(x + width - 128, y + 4, 64, 32)),
      increment(rect(x + width - 64, y + 4, 64, 32)),
    ],
  };
  const children = [
    text(`${name}, ${size}`, rect(x, y + 8, width - 136, 24)),
    text(`Quantity: ${quantity}`, rect(x, y + 46, width - 136, 24), { id: `quantity-${id}` }),
    stepper,
    builder.button(
      `remove-${id}`,
      "Remove",
      confirmRemoval,
    )(rect(x + width - 128, y + 42, 128, 32)),
  ];
  return { type: "Cell", id: `cart-${id}`, rect: frame, children };
}

export function checkoutPage(builder: PageBuilder): View {
  const { stage, store } = builder;
  const { fields } = store;
  builder.nesting = 22;
  for (const name of ["name", "email", "phone", "card"] as const) {
    builder.row(44, (frame) =>
      textField(fields[name], frame, { id: name, placeholder: placeholders[name] }),
    );
  }
  builder.row(44, (frame) =>
    secureField(fields.code, frame, { id: "code", placeholder: "Security code" }),
  );
  builder.heading("Summary", "summary");
  builder.line(
    `Items: ${store.data.cart.reduce((count, { quantity }) => count + quantity, 0)}`,
    "item-count",
  );
  builder.line(
    store.data.switches.express ? "Arrives tomorrow" : "Arrives in five days",
    "delivery",
  );
  builder.line(`Total: $${store.total}`, "total");
  builder.line(
    store.isFormRefused ? "Fill in every field" : "Returns are free for 30 days",
    "form-note",
  );
  builder.line("Your card is charged when you tap Pay", "terms");
  const pay = (): void => {
    stage.hideKeyboard();
    store.pay();
  };
  builder.row(48, builder.button("pay", "Pay", pay));
  return builder.finish("Checkout");
}

export function paymentPage(builder: PageBuilder, isPaid: boolean): View {
  const { store, page } = builder;
  const answerAtMs = page.openedAtMs + paymentMs;
  if (store.clock.now() < answerAtMs) {
    builder.row(40, (frame) => spinner("processing", frame, answerAtMs));
  } else if (isPaid) {
    builder.heading("Order placed", "payment-result");
    builder.line(`Order ${store.data.orders.length}`, "order-number");
    builder.row(
      48,
      builder.button("track-order", "Track order", () => store.open({ name: "tracking" })),
      builder.button("keep-shopping", "Keep shopping", () => store.pages.popToRoot()),
    );
  } else {
    builder.line("Payment failed", "payment-result", { visible: false });
    builder.row(
      48,
      builder.button("try-again", "Try again", () => store.pages.pop(), { visible: false }),
    );
  }
  suggest(builder, 22);
  return builder.finish("Payment");
}

export function spinner(id: string, frame: Rect, movesUntilMs: number): View {
  const square = rect(
    frame.x + (frame.width - frame.height) / 2,
    frame.y,
    frame.height,
    frame.height,
  );
  return { type: "ActivityIndicator", id, label: "In progress", rect: square, movesUntilMs };
}

export function suggest(builder: PageBuilder, count: number): void {
  builder.heading("You may also like", "suggestions");
  builder.products("suggested", products.slice(-count));
}
