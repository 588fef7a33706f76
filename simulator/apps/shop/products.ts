export interface Product {
  /** From 1 to 120. */
  id: number;
  name: string;
  /** In whole dollars. */
  price: number;
  color: string;
}

const colors = {
  Amber: "#f0a830",
  Azure: "#3a8fe0",
  Coral: "#f07860",
  Ebony: "#3c3c40",
  Indigo: "#4b4bb0",
  Ivory: "#e8e2cc",
  Jade: "#30a878",
  Lilac: "#b898d8",
  Olive: "#88903c",
  Ruby: "#c02848",
  Slate: "#708090",
  Teal: "#209098",
};

const things = [
  "Lamp",
  "Mug",
  "Chair",
  "Clock",
  "Vase",
  "Rug",
  "Kettle",
  "Basket",
  "Mirror",
  "Towel",
];

/** Each thing in each color: Amber Lamp, Amber Mug, up to Teal Towel. No two cost the same. */
export const products: Product[] = Object.entries(colors).flatMap(([colorName, color], row) =>
  things.map((thing, column) => {
    const id = row * things.length + column + 1;
    return { id, name: `${colorName} ${thing}`, price: 10 + ((id * 37) % 120), color };
  }),
);

export const sortOrders = {
  Newest: products,
  "Lowest price": products.toSorted((a, b) => a.price - b.price),
  "Highest price": products.toSorted((a, b) => b.price - a.price),
};

export type SortOrder = keyof typeof sortOrders;

export function searchProducts(query: string): Product[] {
  const wanted = query.trim().toLowerCase();
  return products.filter(({ name }) => name.toLowerCase().includes(wanted));
}
