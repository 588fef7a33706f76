import type { ConnectRouter } from "@connectrpc/connect";
import { limits } from "../../core/limits.js";
import { AccessService } from "../../gen/tapfleet/v1/access_service_pb.js";
import { ArtifactService } from "../../gen/tapfleet/v1/artifact_service_pb.js";
import { EnrollmentService } from "../../gen/tapfleet/v1/enrollment_service_pb.js";
import { EventService } from "../../gen/tapfleet/v1/event_service_pb.js";
import { FleetService } from "../../gen/tapfleet/v1/fleet_service_pb.js";
import { HostService } from "../../gen/tapfleet/v1/host_service_pb.js";
import { TaskService } from "../../gen/tapfleet/v1/task_service_pb.js";
import { createAccessService } from "../access/service.js";
import { createArtifactService } from "../artifacts/service.js";
import type { ArtifactStore } from "../artifacts/store.js";
import type { Dispatcher } from "../dispatch/dispatcher.js";
import { createEnrollmentService } from "../enrollment/service.js";
import { createEventService } from "../events/service.js";
import { createFleetService, type JoinAddress } from "../fleet/service.js";
import { createHostService } from "../hosts/service.js";
import type { Database } from "../storage/database.js";
import { createTaskService } from "../tasks/service.js";

export interface Parts {
  database: Database;
  dispatcher: Dispatcher;
  artifacts: ArtifactStore;
  authorityPem: string;
  /** Known only once the server listens. */
  joinAddress: () => JoinAddress;
}

export function addRoutes(router: ConnectRouter, parts: Parts): void {
  const { database, dispatcher, artifacts } = parts;
  const small = { readMaxBytes: limits.messageBytes };
  const bulk = { readMaxBytes: limits.bulkMessageBytes };
  router
    .service(EnrollmentService, createEnrollmentService(database), small)
    .service(HostService, createHostService(database, dispatcher, artifacts), bulk)
    .service(TaskService, createTaskService(database), bulk)
    .service(FleetService, createFleetService(database, parts.joinAddress), small)
    .service(AccessService, createAccessService(database, parts.authorityPem), small)
    .service(EventService, createEventService(database), small)
    .service(ArtifactService, createArtifactService(database, artifacts), small);
}
