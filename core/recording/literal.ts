/** A template that comes to exactly this text. */
export function literalTemplate(text: string): string {
  return text.replaceAll("${", () => "\\${");
}

/** A pattern that matches only this text. With `$` and `{` escaped, it holds no expression either. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.|?*+()[\]{}]/g, "\\$&");
}
