import type { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
import { isAppFile } from "../../core/apps.js";
import { plainText } from "../../core/plain-text.js";
import { referToApp } from "../apps/upload.js";
import type { TapfleetClient } from "../client.js";
import type { Folder } from "./folder.js";
import type { Holder } from "./holder.js";
import { textReply } from "./replies.js";

export function addAppTools(
  server: McpServer,
  client: TapfleetClient,
  holder: Holder,
  folder: Folder,
): void {
  server.registerTool(
    "install_app",
    {
      description: "Install a build on the phone that you hold, unless it has that build already.",
      inputSchema: {
        app: z
          .string()
          .min(1)
          .describe("An .ipa within the server's working folder, or an upload's id or bundle id"),
        clear_state: z.boolean().default(false).describe("Remove the app and its data first"),
      },
    },
    ({ app, clear_state: clearState }, { signal }) =>
      holder.use(async (phone) => {
        const written = isAppFile(app) ? folder.locate(app) : app;
        const tenant = phone.session.tenantId;
        const reference = await referToApp(client, written, { tenant, signal });
        const { bundleId, version } = await phone.installApp(reference, { clearState, signal });
        return textReply(plainText(`The phone has ${bundleId} ${version}.`));
      }),
  );
}
