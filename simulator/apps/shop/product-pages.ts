import { text } from "../../screen/controls.js";
import type { View } from "../../screen/view.js";
import { type PageBuilder, nested } from "./page-builder.js";
import { type Product, products } from "./products.js";
import type { Size } from "./state.js";

const sizes = { S: "Small", M: "Medium", L: "Large" };
const relatedCount = 18;
const reviewCount = 10;

export function productPage(builder: PageBuilder, choice: { product: Product; size: Size }): View {
  const { store } = builder;
  const { data } = store;
  const { product } = choice;
  builder.row(140, (frame) => ({
    type: "Image",
    id: "product-image",
    rect: frame,
    style: { fill: product.color },
  }));
  builder.heading(product.name, "product-name");
  builder.line(`$${product.price}`, "product-price");
  const sizeButtons = (Object.keys(sizes) as Size[]).map((size) =>
    builder.button(`size-${size.toLowerCase()}`, sizes[size], () => (choice.size = size), {
      selected: size === choice.size,
    }),
  );
  builder.row(40, ...sizeButtons);
  builder.row(
    48,
    builder.button("add-to-cart", "Add to cart", () => store.addToCart(product, choice.size)),
  );

  const isFavorite = data.favorites.includes(product.name);
  const toggleFavorite = (): void => {
    const others = data.favorites.filter((name) => name !== product.name);
    data.favorites = isFavorite ? others : [...others, product.name];
  };
  builder.row(
    44,
    builder.button("favorite", isFavorite ? "Saved" : "Save", toggleFavorite, { visible: false }),
    builder.button("share", "Share", () => store.shareSheet.setShown(true)),
    builder.button("reviews", "Reviews", () => store.open({ name: "reviews", product })),
  );
  const inCart = data.cart.find(({ id }) => id === product.id);
  builder.line(inCart ? `In your cart: ${inCart.quantity}` : "In stock", "product-status");
  builder.link("website", "Visit the maker", `https://example.com/products/${product.id}`);
  builder.heading("Related", "related");
  builder.products(
    "related",
    [...products, ...products].slice(product.id, product.id + relatedCount),
  );
  return builder.finish("Product");
}

/** One button lies below WDA's default depth of 50, and another below its ceiling of 62. */
export function reviewsPage(builder: PageBuilder, product: Product): View {
  builder.heading(`Reviews of ${product.name}`, "reviews-title");
  const { events } = builder.store.data;
  const helpful = builder.button("helpful", "Helpful");
  const report = builder.button("report", "Report");
  builder.row(
    44,
    (frame) => nested(helpful(frame), 41),
    (frame) => nested(report(frame), 55),
  );
  builder.line(`Helpful votes: ${events.filter((event) => event === "helpful").length}`, "votes");
  builder.nesting = 14;
  for (let number = 1; number <= reviewCount; number++) {
    const label = `Review ${number}: ${5 - (number % 3)} stars`;
    builder.row(56, (frame) => text(label, frame, { id: `review-${number}` }));
  }
  return builder.finish("Reviews");
}
