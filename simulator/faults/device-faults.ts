import type { Device } from "../device/device.js";
import type { Alert } from "../screen/alert.js";
import type { Banner } from "../screen/banner.js";
import type { Recover } from "./interceptors.js";

/** What iOS and the hardware do by themselves. */
export interface DeviceFaults {
  /** The phone locks itself. Recovery is a person unlocking it. */
  lock(options?: { passcode?: boolean }): Recover;
  /** SpringBoard shows an alert, which takes every touch and is not in the app's tree. */
  showSystemAlert(alert?: Partial<Alert>): void;
  /** A banner covers the top of the screen for `ms` of phone time, by default 6 s. */
  showBanner(banner?: Partial<Banner> & { ms?: number }): void;
  /** `state` is 1 unplugged, which is the default, 2 charging or 3 full. */
  setBattery(level: number, state?: number): void;
  /** From 0, nominal, to 3, critical. */
  setThermalState(state: number): void;
}

export function createDeviceFaults(device: Device): DeviceFaults {
  return {
    lock({ passcode = false } = {}) {
      device.hasPasscode = passcode;
      device.setLocked(true);
      return () => device.setLocked(false);
    },
    showSystemAlert(alert) {
      device.springboard.alert = {
        title: "Software Update",
        buttons: ["Later", "Install Now"],
        ...alert,
      };
    },
    showBanner({ title = "Messages", text = "See you at six", ms = 6000 } = {}) {
      device.showBanner({ title, text }, ms);
    },
    setBattery(level, state = 1) {
      device.battery = { level, state };
    },
    setThermalState(state) {
      device.thermalState = state;
    },
  };
}
