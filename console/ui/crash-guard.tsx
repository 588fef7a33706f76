import { RefreshCw } from "lucide-react";
import { Component, type ReactNode } from "react";
import { Empty } from "./states.js";

/** After an upgrade, the files that an open tab has yet to load are gone. */
export class CrashGuard extends Component<{ children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  override render(): ReactNode {
    if (!this.state.failed) return this.props.children;
    const reload = <button onClick={() => location.reload()}>Reload</button>;
    return (
      <Empty icon={RefreshCw} title="This page could not be shown" action={reload}>
        The server may be away, or may have been upgraded.
      </Empty>
    );
  }
}
