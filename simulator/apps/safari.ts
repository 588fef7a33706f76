import { page, text, windowOf } from "../screen/controls.js";
import { rect } from "../screen/geometry.js";
import type { View } from "../screen/view.js";
import type { App, Stage } from "./app.js";

export interface SafariState {
  url: string | undefined;
}

/** Shows the address that it was given. It fetches nothing. */
export class SafariApp implements App {
  readonly bundleId = "com.apple.mobilesafari";
  readonly name = "Safari";
  readonly schemes = ["http", "https"];
  readonly state: SafariState = { url: undefined };

  openUrl(url: string): void {
    this.state.url = url;
  }

  render({ size, top }: Stage): View[] {
    const address = text(this.state.url ?? "Start Page", rect(16, top + 8, size.width - 32, 44), {
      id: "URL",
      style: { centered: true },
    });
    const webView: View = {
      type: "WebView",
      rect: rect(0, top + 60, size.width, size.height - top - 60),
      style: { fill: "#f4f4f7" },
    };
    return [windowOf("main", size, [page("browser", size, [address, webView])])];
  }
}
