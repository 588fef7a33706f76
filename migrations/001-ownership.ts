import type { Knex } from "knex";
import {
  dropTables,
  id,
  numbers,
  optional,
  optionalNumbers,
  owned,
  reference,
  required,
} from "./columns.js";

/** Who owns what, who may call, and the audit log. `server/storage/rows.ts` explains the columns. */
export async function up(knex: Knex): Promise<void> {
  await knex.schema
    .createTable("counters", (table) => {
      id(table);
      numbers(table, "value");
    })
    .createTable("tenants", (table) => {
      id(table);
      table.text("name").notNullable().unique();
      numbers(table, "created_at");
    })
    .createTable("sites", (table) => {
      id(table);
      reference(table, "tenant_id", "tenants").notNullable();
      required(table, "name");
      numbers(table, "isolated", "created_at");
      optionalNumbers(table, "removed_at");
    })
    .raw("create unique index sites_name on sites (tenant_id, name) where removed_at is null")
    .createTable("principals", (table) => {
      id(table);
      reference(table, "tenant_id", "tenants").notNullable();
      required(table, "kind", "name", "role");
      optional(table, "site_ids", "selector", "password_hash");
      numbers(table, "manage_lifecycle", "max_devices", "created_at");
      optionalNumbers(table, "expires_at", "disabled_at");
      table.index(["tenant_id", "kind", "name"]);
    })
    .raw("create unique index users_name on principals (tenant_id, name) where kind = 'user'")
    .createTable("hosts", (table) => {
      id(table);
      owned(table);
      required(table, "name", "agent_name", "lifecycle", "enrollment_method", "process_key");
      optional(table, "epoch_id");
      table.text("instance_id").unique();
      numbers(table, "rotation_required", "process_number", "stream_number", "created_at");
      required(table, "agent_version", "platform", "takeovers");
      numbers(table, "contested_until");
      table.index(["site_id"]).index(["name"]);
    })
    .createTable("devices", (table) => {
      id(table);
      owned(table);
      reference(table, "host_id", "hosts").notNullable();
      required(table, "name", "local_name", "driver", "lifecycle", "enrollment_method");
      required(table, "facts", "agent_labels", "label_changes", "labels");
      optional(table, "epoch_id");
      numbers(table, "maintenance", "unpaired_with_host", "created_at");
      table.index(["tenant_id", "id"]).index(["site_id"]).index(["host_id"]).index(["name"]);
    })
    .createTable("local_names", (table) => {
      reference(table, "host_id", "hosts").notNullable();
      required(table, "local_name");
      reference(table, "device_id", "devices").notNullable();
      table.primary(["host_id", "local_name"]);
    })
    .createTable("epochs", (table) => {
      id(table);
      owned(table);
      reference(table, "host_id", "hosts").notNullable();
      reference(table, "device_id", "devices");
      required(table, "enrollment_method");
      optional(table, "ended_by");
      numbers(table, "started_at");
      optionalNumbers(table, "ended_at");
      table.index(["host_id"]).index(["device_id"]);
    })
    .createTable("credentials", (table) => {
      id(table);
      table.text("digest").notNullable().unique();
      reference(table, "principal_id", "principals");
      reference(table, "host_id", "hosts");
      numbers(table, "from_settings", "pending", "created_at");
      optionalNumbers(table, "expires_at", "rotated_at", "revoked_at");
      table.index(["principal_id"]).index(["host_id"]);
    })
    .createTable("enrollment_tokens", (table) => {
      id(table);
      owned(table);
      table.text("digest").notNullable().unique();
      reference(table, "host_id", "hosts");
      optional(table, "created_by", "used_by_instance");
      required(table, "expected_machine");
      numbers(table, "from_settings", "created_at", "expires_at");
      optionalNumbers(table, "used_at", "revoked_at");
      table.index(["host_id"]);
    })
    .createTable("throttles", (table) => {
      id(table);
      numbers(table, "count", "ends_at");
    })
    .createTable("idempotency_keys", (table) => {
      id(table);
      required(table, "request_digest");
      table.binary("reply").notNullable();
      numbers(table, "created_at");
      table.index(["created_at"]);
    })
    .createTable("events", (table) => {
      table.bigIncrements("serial");
      optionalNumbers(table, "position");
      numbers(table, "occurred_at");
      required(table, "tenant_id", "type", "subject_id", "actor_id", "actor_name", "source");
      optional(table, "site_id", "host_id", "device_id", "epoch_id");
      required(table, "old_state", "new_state", "reason", "correlation_id");
    })
    .raw("create index events_unplaced on events (serial) where position is null")
    .raw("create unique index events_position on events (position) where position is not null");

  // From the widest to the narrowest: of those that fit a query, SQLite takes the last that was made.
  const filters = ["tenant_id", "type", "host_id", "device_id", "subject_id", "correlation_id"];
  for (const column of filters) {
    await knex.raw(
      `create index events_${column} on events (${column}, position)
       where position is not null and ${column} is not null`,
    );
  }
  const counters = ["event_position", "serving_at", "grace_until"];
  await knex("counters").insert(counters.map((name) => ({ id: name, value: 0 })));
}

export async function down(knex: Knex): Promise<void> {
  await dropTables(knex, "events", "idempotency_keys", "throttles", "enrollment_tokens");
  await dropTables(knex, "credentials", "epochs", "local_names", "devices", "hosts");
  await dropTables(knex, "principals", "sites", "tenants", "counters");
}
