import type { Command } from "commander";
import { AccessService, type Tenant } from "../../gen/tapfleet/v1/access_service_pb.js";
import { defineCall, defineList } from "../calls.js";
import { named, utcTime } from "../format.js";
import { printFields } from "../output.js";

const rpc = AccessService.method;

export function define(tenant: Command): void {
  defineCall(
    tenant.command("create <name>").description("make a tenant, with a site called default"),
    rpc.createTenant,
    ({ access }, given) => access.createTenant(given),
    printTenant,
  );
  defineList(tenant.command("list").description("list tenants"), rpc.listTenants, {
    call: ({ access }, given) => access.listTenants(given),
    rowsOf: (reply) => reply.tenants,
    columns: {
      NAME: (row) => row.name,
      ID: (row) => row.id,
      CREATED: (row) => utcTime(row.createdAt),
    },
    empty: "No tenants.",
  });
  defineCall(
    tenant.command("get <tenant>").description("show a tenant"),
    rpc.getTenant,
    ({ access }, given) => access.getTenant(given),
    printTenant,
  );
}

function printTenant({ tenant }: { tenant?: Tenant }): void {
  printFields({ Tenant: named(tenant), Created: utcTime(tenant?.createdAt) });
}
