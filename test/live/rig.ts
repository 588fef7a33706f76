import { expect } from "vitest";
import { addDevice, type AgentOptions } from "../../agent/index.js";
import { enumName } from "../../core/enum-names.js";
import { Role } from "../../gen/tapfleet/v1/access_service_pb.js";
import { StepOutcomeSchema } from "../../gen/tapfleet/v1/flow_pb.js";
import { SessionState } from "../../gen/tapfleet/v1/session_pb.js";
import type { SimulatedPhoneOptions } from "../../simulator/index.js";
import { startAgent, startPhone, untilIdle } from "../support/agent.js";
import { briskTiming, startControlPlane } from "../support/control-plane.js";
import { scratchFolder } from "../support/databases.js";

interface FleetOptions {
  phones?: SimulatedPhoneOptions[];
  video?: boolean;
  agent?: Partial<AgentOptions>;
}

/** A server, and a host's folder with phones called phone-1, phone-2 and so on. */
export async function prepareFleet({ phones: specs = [{}], video }: FleetOptions = {}) {
  const plane = await startControlPlane("sqlite", briskTiming);
  const stateDir = await scratchFolder();
  const phones = await Promise.all(specs.map((spec) => startPhone(spec)));
  for (const [index, { url, mjpegUrl }] of phones.entries()) {
    await addDevice(stateDir, {
      name: `phone-${index + 1}`,
      wdaUrl: url,
      mjpegUrl: video ? mjpegUrl : undefined,
      labels: {},
    });
  }
  const { admin } = plane;
  const sessionOf = async (sessionId: string) => {
    const { session = expect.unreachable(), log } = await admin.sessions.getSession({ sessionId });
    return {
      ...session,
      log,
      lines: log.map((entry) => `${entry.text}: ${enumName(StepOutcomeSchema, entry.outcome)}`),
    };
  };
  return {
    plane,
    admin,
    stateDir,
    phones,
    phone: phones[0] ?? expect.unreachable(),
    agentEnv: {
      HOST_AGENT_STATE_DIR: stateDir,
      HOST_AGENT_ENROLLMENT_TOKEN: await plane.joinString(),
    },
    callerEnv: { TAPFLEET_URL: plane.url, TAPFLEET_TOKEN: plane.adminToken },
    sessionOf,
    endOf: async (sessionId: string) => {
      await expect.poll(async () => (await sessionOf(sessionId)).state).toBe(SessionState.ENDED);
      return (await sessionOf(sessionId)).message;
    },
    caller: async (name: string) => {
      const access = { role: Role.SITE_OPERATOR, allSites: true };
      return plane.as((await admin.access.createApiKey({ name, access })).token);
    },
    wda: async (sessionId: string, method: string, path: string, body?: object) => {
      const request = { method, path, body: body && Buffer.from(JSON.stringify(body)) };
      const { response = expect.unreachable() } = await admin.sessions.callWda({
        sessionId,
        request,
      });
      return {
        status: response.status,
        value: JSON.parse(Buffer.from(response.body).toString()).value,
      };
    },
  };
}

export async function startFleet(options: FleetOptions = {}) {
  const fleet = await prepareFleet(options);
  const agent = startAgent(fleet.agentEnv, options.agent);
  await untilIdle(fleet.admin, fleet.phones.length);
  return { ...fleet, agent };
}

export function countOf(phone: { requests: { command: string }[] }, command: string) {
  return phone.requests.filter((request) => request.command === command).length;
}
