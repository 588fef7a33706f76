/** The parts of an ESTree node, and of one of acorn's tokens, that are read here. */
interface Syntax {
  type: unknown;
  start: number;
  end: number;
  async?: boolean;
  generator?: boolean;
  body?: Syntax;
  value?: unknown;
}

export interface Parser {
  parse(source: string, options: object): Syntax;
  tokTypes: { parenL: unknown };
}

/**
 * Rewrites a script so that each call of an async function hands its promise to `watch`, a global
 * function's name. QuickJS reports no unhandled rejection, and makes these promises out of a
 * script's sight. Lines keep their numbers.
 *
 *     async function f(a) { … }
 *     function f(...$args) { return watch((async (a) => { … })(...$args)) }
 *
 * It is sent to the script's thread as source text, so it may use nothing but its parameters.
 */
export function watchAsyncFunctions(source: string, watch: string, parser: Parser): string {
  const tokens: Syntax[] = [];
  const program = parser.parse(source, {
    ecmaVersion: "latest",
    preserveParens: true,
    onToken: tokens,
  });
  const indexByStart = new Map(tokens.map((token, index) => [token.start, index]));
  const tokenBefore = ({ start }: Syntax): Syntax | undefined =>
    tokens[(indexByStart.get(start) ?? 0) - 1];
  const findToken = (from: Syntax, isWanted: (token: Syntax) => boolean): Syntax => {
    let index = indexByStart.get(from.start) ?? 0;
    while (!isWanted(tokens[index] as Syntax)) index++;
    return tokens[index] as Syntax;
  };

  const edits: { start: number; end: number; text: string }[] = [];
  const insert = (at: number, text: string): void => void edits.push({ start: at, end: at, text });

  function visit(node: Syntax, parent: Syntax): void {
    const isWatched = node.async && !node.generator;
    const isArrow = node.type === "ArrowFunctionExpression";
    if (isWatched && isArrow) insert(node.start, `(...$args) => { return ${watch}((`);
    if (isWatched && !isArrow) {
      // A method's function starts at its parameters, so its `async` belongs to the parent.
      const isMethod = source[node.start] === "(";
      const keyword = findToken(isMethod ? parent : node, (token) => token.value === "async");
      const parameters = findToken(node, (token) => token.type === parser.tokTypes.parenL);
      // The semicolon ends any class field before the method, as the keyword did.
      const startsMember = parent.type === "MethodDefinition" && keyword.start === parent.start;
      edits.push({ start: keyword.start, end: keyword.end, text: startsMember ? ";" : "" });
      insert(parameters.start, `(...$args) { return ${watch}((async `);
      insert(tokenBefore(node.body as Syntax)?.end ?? 0, " =>");
    }
    for (const child of Object.values(node).flat() as (Syntax | null)[]) {
      if (typeof child?.type === "string") visit(child, node);
    }
    if (isWatched) insert(node.end, ")(...$args)) }");
  }

  visit(program, program);
  let result = "";
  let position = 0;
  for (const { start, end, text } of edits.sort((one, other) => one.start - other.start)) {
    result += source.slice(position, start) + text;
    position = end;
  }
  return result + source.slice(position);
}
