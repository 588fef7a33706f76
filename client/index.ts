export * from "../gen/tapfleet/v1/access_service_pb.js";
export * from "../gen/tapfleet/v1/error_pb.js";
export * from "../gen/tapfleet/v1/event_service_pb.js";
export * from "../gen/tapfleet/v1/fleet_pb.js";
export * from "../gen/tapfleet/v1/task_pb.js";
export { type ErrorCode, TapfleetError } from "../core/error.js";
export { type CallOptions, type ClientOptions, type TapfleetClient } from "./client.js";
export { createTapfleetClient } from "./client.js";
export { pages } from "./pages.js";
