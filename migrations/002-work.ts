import type { Knex } from "knex";
import { dropTables, id, numbers, optional, optionalNumbers, required } from "./columns.js";

/**
 * What hosts report, and the work that they do. These tables are written for every task, and have
 * no foreign keys: on PostgreSQL each would share-lock the same few tenant and site rows.
 */
export async function up(knex: Knex): Promise<void> {
  await knex.schema
    .createTable("host_reports", (table) => {
      id(table);
      required(table, "phase");
      numbers(table, "beat", "reported_at");
    })
    .createTable("device_reports", (table) => {
      id(table);
      required(table, "epoch_id", "health", "health_reason", "vitals", "sample_key");
      numbers(table, "probing", "restartable", "beat", "sample_count", "reported_at");
      optional(table, "restart_id");
    })
    .createTable("device_samples", (table) => {
      required(table, "id", "device_id", "tenant_id", "site_id", "epoch_id");
      required(table, "facts", "vitals", "health");
      numbers(table, "slot", "sampled_at");
      table.primary(["device_id", "slot"]);
    })
    .createTable("runs", (table) => {
      id(table);
      required(table, "tenant_id", "caller_id", "caller_name", "name");
      required(table, "variables", "secret_names", "skips");
      numbers(table, "created_at");
      table.index(["tenant_id", "id"]);
    })
    .createTable("flows", (table) => {
      id(table);
      required(table, "run_id");
      table.binary("body").notNullable();
      table.index(["run_id"]);
    })
    .createTable("tasks", (table) => {
      id(table);
      required(table, "run_id", "flow_id", "tenant_id", "caller_id", "caller_name");
      required(table, "name", "path", "selector", "state", "message", "last_step");
      optional(table, "site_id", "secrets", "sequence_id", "last_outcome");
      optional(table, "device_id", "device_name", "host_id", "host_name");
      numbers(table, "priority", "retries", "retry_lost", "queue_timeout_ms", "run_timeout_ms");
      numbers(table, "attempt_count", "retries_used", "free_requeues", "cancel_requested");
      numbers(table, "awaits_turn", "bound", "continue_on_failure");
      numbers(table, "steps_done", "revision", "created_at");
      optionalNumbers(table, "held_until", "started_at", "ended_at");
      table.index(["run_id", "id"]).index(["tenant_id", "id"]).index(["state", "id"]);
    })
    .raw("create index tasks_device on tasks (device_id, id) where device_id is not null")
    .raw("create index tasks_sequence on tasks (sequence_id, id) where sequence_id is not null")
    .raw("create index tasks_held on tasks (held_until) where held_until is not null")
    .createTable("queue", (table) => {
      id(table);
      required(table, "kind", "tenant_id", "caller_id", "anchor", "lane", "selector");
      numbers(table, "rank", "deadline_at");
      table.index(["anchor", "lane", "id"]).index(["deadline_at"]);
    })
    .createTable("leases", (table) => {
      table.bigIncrements("fence");
      table.text("id").notNullable().unique();
      required(table, "kind", "work_id", "holder_id", "lane", "selector", "claim_id");
      required(table, "tenant_id", "site_id", "host_id", "device_id", "device_name", "epoch_id");
      required(table, "caller_id", "caller_name", "end_reason");
      numbers(table, "process_number", "stops_on_expiry");
      numbers(table, "started_at", "expires_at", "deadline_at");
      optionalNumbers(table, "ended_at");
      table.unique(["host_id", "claim_id"]);
      table.index(["device_id", "id"]).index(["lane", "fence"]).index(["caller_id", "fence"]);
    })
    .raw("create unique index leases_one_holder on leases (device_id) where ended_at is null")
    .raw("create index leases_open on leases (host_id) where ended_at is null")
    .raw("create index leases_open_in_order on leases (id) where ended_at is null")
    .createTable("attempts", (table) => {
      id(table);
      required(table, "task_id", "run_id", "lease_id", "state", "message");
      required(table, "tenant_id", "site_id", "host_id", "device_id", "device_name", "epoch_id");
      table.binary("steps");
      numbers(table, "number", "reported", "stale", "requeued", "started_at");
      optionalNumbers(table, "ended_at");
      table.unique(["task_id", "number"]);
    })
    .createTable("attempt_progress", (table) => {
      required(table, "attempt_id");
      numbers(table, "position");
      table.binary("steps").notNullable();
      table.primary(["attempt_id", "position"]);
    })
    .createTable("artifacts", (table) => {
      id(table);
      required(table, "tenant_id", "site_id", "run_id", "task_id", "attempt_id");
      required(table, "name", "content_type", "sha256");
      numbers(table, "size_bytes", "created_at", "expires_at");
      table.unique(["attempt_id", "name"]);
      table.index(["run_id"]).index(["task_id"]).index(["expires_at"]);
    });
}

export async function down(knex: Knex): Promise<void> {
  await dropTables(knex, "artifacts", "attempt_progress", "attempts", "leases", "queue", "tasks");
  await dropTables(knex, "flows", "runs", "device_samples", "device_reports", "host_reports");
}
