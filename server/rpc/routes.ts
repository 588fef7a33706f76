import type { ConnectRouter } from "@connectrpc/connect";
import { limits } from "../../core/limits.js";
import { ServerReflection } from "../../gen/grpc/reflection/v1/reflection_pb.js";
import { Health } from "../../gen/health/v1/health_pb.js";
import { AccessService } from "../../gen/tapfleet/v1/access_service_pb.js";
import { AppService } from "../../gen/tapfleet/v1/app_service_pb.js";
import { ArtifactService } from "../../gen/tapfleet/v1/artifact_service_pb.js";
import { ConsoleService } from "../../gen/tapfleet/v1/console_service_pb.js";
import { EnrollmentService } from "../../gen/tapfleet/v1/enrollment_service_pb.js";
import { EventService } from "../../gen/tapfleet/v1/event_service_pb.js";
import { FleetService } from "../../gen/tapfleet/v1/fleet_service_pb.js";
import { HostService } from "../../gen/tapfleet/v1/host_service_pb.js";
import { PeerService } from "../../gen/tapfleet/v1/peer_service_pb.js";
import { SessionService } from "../../gen/tapfleet/v1/session_service_pb.js";
import { TaskService } from "../../gen/tapfleet/v1/task_service_pb.js";
import { createAccessService } from "../access/service.js";
import { createAppService } from "../apps/service.js";
import { createArtifactService } from "../artifacts/service.js";
import type { ArtifactStore } from "../artifacts/store.js";
import { createConsoleService } from "../console/service.js";
import type { Dispatcher } from "../dispatch/dispatcher.js";
import { createEnrollmentService } from "../enrollment/service.js";
import { createEventService } from "../events/service.js";
import { createFleetService, type JoinAddress } from "../fleet/service.js";
import { createHostService } from "../hosts/service.js";
import type { Metrics } from "../operations/metrics.js";
import type { Readiness } from "../operations/readiness.js";
import type { Relays } from "../relay/relays.js";
import { createPeerService } from "../relay/service.js";
import { createSessionService } from "../sessions/service.js";
import type { Database } from "../storage/database.js";
import { createTaskService } from "../tasks/service.js";
import { createHealthService, createReflectionService } from "./standard-services.js";

export interface Parts {
  database: Database;
  dispatcher: Dispatcher;
  relays: Relays;
  artifacts: ArtifactStore;
  authorityPem: string;
  readiness: Readiness;
  metrics: Metrics;
  /** Known only once the server listens. */
  joinAddress: () => JoinAddress;
}

export function addRoutes(router: ConnectRouter, parts: Parts): void {
  const { database, dispatcher, relays, artifacts } = parts;
  const small = { readMaxBytes: limits.messageBytes };
  const bulk = { readMaxBytes: limits.bulkMessageBytes };
  // Screenshots, frames and builds are compressed already, and gRPC clients ask for gzip by default.
  const uncompressed = { compressMinBytes: Infinity };
  router
    .service(EnrollmentService, createEnrollmentService(database), small)
    .service(HostService, createHostService(relays, dispatcher, artifacts), {
      readMaxBytes: limits.relayMessageBytes,
      ...uncompressed,
    })
    .service(TaskService, createTaskService(database), bulk)
    .service(
      SessionService,
      createSessionService(relays, () => parts.joinAddress().url),
      { ...bulk, ...uncompressed },
    )
    .service(PeerService, createPeerService(relays), bulk)
    .service(FleetService, createFleetService(database, parts.joinAddress), small)
    .service(AccessService, createAccessService(database, parts.authorityPem), small)
    .service(
      ConsoleService,
      createConsoleService(database, () => parts.joinAddress().url),
      small,
    )
    .service(AppService, createAppService(database, artifacts), bulk)
    .service(EventService, createEventService(database), small)
    .service(ArtifactService, createArtifactService(database, artifacts), {
      ...small,
      ...uncompressed,
    });

  const services = [
    ...new Set(router.handlers.map((handler) => handler.service)),
    Health,
    ServerReflection,
  ];
  const isReady = async (): Promise<boolean> => !(await parts.readiness.problem());
  router
    .service(Health, createHealthService(services, isReady), small)
    .service(ServerReflection, createReflectionService(services), small);
}
