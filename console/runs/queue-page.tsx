import type { ReactNode } from "react";
import { SessionStateSchema } from "../../gen/tapfleet/v1/session_pb.js";
import { TaskState } from "../../gen/tapfleet/v1/task_pb.js";
import { api } from "../api/clients.js";
import { useListing } from "../api/queries.js";
import { LinkTo } from "../ui/links.js";
import { Card, Page, Stacked } from "../ui/page.js";
import { Status } from "../ui/status.js";
import { Table } from "../ui/table.js";
import { When } from "../ui/time.js";
import { RunFlowLink } from "./run-flow-link.js";
import { TaskTable } from "./task-table.js";

export function QueuePage(): ReactNode {
  const sessions = useListing(
    ["sessions"],
    (cursor) => api.sessions.listSessions({ cursor, limit: 20 }),
    (page) => page.sessions,
  );
  return (
    <Page
      title="Queue"
      about="Sessions go first, then tasks by priority. Callers with equal priority take turns."
      actions={<RunFlowLink />}
    >
      <Card title="Waiting">
        <TaskTable filter={{ state: TaskState.QUEUED }} empty="No task is waiting for a phone." />
      </Card>
      <Card title="Running">
        <TaskTable filter={{ state: TaskState.RUNNING }} empty="No task is running." />
      </Card>
      <Card title="Live sessions">
        <Table
          listing={sessions}
          empty="Nobody is driving a phone. Open one in the fleet to take it."
          columns={{
            Session: (session) => <b>{session.name || session.id}</b>,
            State: (session) => (
              <Stacked detail={session.message}>
                <Status of={SessionStateSchema} value={session.state} />
              </Stacked>
            ),
            Phone: (session) => <LinkTo kind="device" of={session.device} />,
            By: (session) => session.caller?.name,
            "Ends by": (session) => <When at={session.deadlineAt} />,
          }}
        />
      </Card>
    </Page>
  );
}
