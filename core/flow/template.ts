export type TemplatePart = { kind: "text" | "expression"; source: string };

/** Splits a template into its text and its `${...}` expressions. `\${` stands for `${`. */
export function parseTemplate(template: string): TemplatePart[] {
  const parts: TemplatePart[] = [];
  let position = 0;
  // Once one expression has run to the end of the template, scanning again would be quadratic.
  let balanced = true;
  for (;;) {
    const start = template.indexOf("${", position);
    if (start === -1) break;
    if (template[start - 1] === "\\") {
      parts.push({ kind: "text", source: `${template.slice(position, start - 1)}\${` });
      position = start + 2;
      continue;
    }
    let end: number = balanced ? findBalancedEnd(template, start + 2) : -1;
    balanced = end !== -1;
    if (!balanced) end = findLastBrace(template, start + 2);
    if (end === -1) {
      parts.push({ kind: "text", source: template.slice(position, start + 2) });
      position = start + 2;
      continue;
    }
    parts.push({ kind: "text", source: template.slice(position, start) });
    parts.push({ kind: "expression", source: template.slice(start + 2, end) });
    position = end + 1;
  }
  parts.push({ kind: "text", source: template.slice(position) });
  return parts.filter((part) => part.source !== "");
}

/** Whether the value is known only when its step runs. */
export function hasExpression(template: string): boolean {
  return parseTemplate(template).some((part) => part.kind === "expression");
}

function findBalancedEnd(template: string, from: number): number {
  let depth = 0;
  let openQuote = "";
  for (let position = from; position < template.length; position++) {
    const character = template.charAt(position);
    if (character === "\\") position++;
    else if (openQuote !== "") openQuote = character === openQuote ? "" : openQuote;
    else if ("'\"`".includes(character)) openQuote = character;
    else if (character === "{") depth++;
    else if (character === "}" && depth-- === 0) return position;
  }
  return -1;
}

/** Maestro's rule, which also copes with a lone quote in a regular expression or a comment. */
function findLastBrace(template: string, from: number): number {
  const nextDollar = template.indexOf("$", from);
  const offset = template.slice(from, nextDollar === -1 ? undefined : nextDollar).lastIndexOf("}");
  return offset === -1 ? -1 : from + offset;
}
