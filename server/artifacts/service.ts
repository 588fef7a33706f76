import type { ServiceImpl } from "@connectrpc/connect";
import type { ArtifactService } from "../../gen/tapfleet/v1/artifact_service_pb.js";
import { principalOf } from "../rpc/call.js";
import { createHandlers } from "../rpc/handlers.js";
import type { Database } from "../storage/database.js";
import { findArtifact, listArtifacts, toArtifact } from "./read.js";
import type { ArtifactStore } from "./store.js";

export function createArtifactService(
  database: Database,
  store: ArtifactStore,
): ServiceImpl<typeof ArtifactService> {
  const { read } = createHandlers(database);
  return {
    listArtifacts: read(listArtifacts),
    getArtifact: read(async (db, caller, request) => ({
      artifact: toArtifact(await findArtifact(db, caller, request.artifactId)),
    })),
    async *downloadArtifact(request, context) {
      const { id } = await findArtifact(database.read(), principalOf(context), request.artifactId);
      for await (const chunk of store.read(id)) yield { chunk };
    },
  };
}
