import type { Knex } from "knex";
import { dropTables, id, numbers, optional, optionalNumbers, required } from "./columns.js";

/** Live sessions, and which server holds each relay. */
export async function up(knex: Knex): Promise<void> {
  await knex.schema
    .createTable("sessions", (table) => {
      id(table);
      required(table, "tenant_id", "caller_id", "caller_name", "name", "selector");
      required(table, "state", "message", "endpoint_state");
      optional(table, "site_id", "lease_id", "epoch_id", "facts");
      optional(table, "device_id", "device_name", "host_id", "host_name");
      table.binary("log");
      numbers(table, "idle_timeout_ms", "max_age_ms", "created_at");
      optionalNumbers(table, "started_at", "deadline_at", "ended_at");
      table.index(["tenant_id", "id"]).index(["device_id", "id"]);
    })
    .raw("create index sessions_open on sessions (caller_id) where ended_at is null")
    .raw("create index sessions_open_in_order on sessions (id) where ended_at is null")
    .createTable("session_tokens", (table) => {
      id(table);
      required(table, "session_id", "credential_id", "purpose");
      table.index(["session_id"]);
    })
    .createTable("relays", (table) => {
      id(table);
      required(table, "host_id", "server_id", "stream_key");
      numbers(table, "wanted_until");
      table.index(["host_id"]);
    })
    .createTable("servers", (table) => {
      id(table);
      table.text("digest").notNullable().unique();
      required(table, "url", "certificate");
      numbers(table, "seen_at");
    });
}

export async function down(knex: Knex): Promise<void> {
  await dropTables(knex, "servers", "relays", "session_tokens", "sessions");
}
