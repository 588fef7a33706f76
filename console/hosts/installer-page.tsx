import type { ReactNode } from "react";
import { useCaller } from "../account/caller.js";
import { SiteGrants } from "../manage/roles.js";
import { Copyable } from "../ui/copy.js";
import { Page } from "../ui/page.js";
import { firstPhoneCommands } from "./add-host-page.js";

/** An installer may enroll hosts and see nothing else. */
export function InstallerPage(): ReactNode {
  const setUp = `tapfleet login --url ${location.origin}\ntapfleet agent setup --site SITE`;
  return (
    <Page
      title="Enroll a host"
      about={
        <>
          You may enroll hosts into: <SiteGrants access={useCaller().access} />
        </>
      }
      narrow
    >
      <div className="card padded form">
        <h2>On the host, sign in and enroll</h2>
        <Copyable label="the commands" text={setUp} />
        <h2>Then add a phone, and start the agent</h2>
        <Copyable label="the next commands" text={firstPhoneCommands} />
      </div>
    </Page>
  );
}
