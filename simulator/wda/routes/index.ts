import type { Route } from "../route.js";
import { alertRoutes } from "./alerts.js";
import { appRoutes } from "./apps.js";
import { deviceRoutes } from "./device.js";
import { elementRoutes } from "./elements.js";
import { findRoutes } from "./find.js";
import { gestureRoutes } from "./gestures.js";
import { keyboardRoutes } from "./keyboard.js";
import { notSimulatedRoutes } from "./not-simulated.js";
import { screenRoutes } from "./screen.js";
import { scrollRoutes } from "./scroll.js";
import { sessionRoutes } from "./session.js";

export const routes: Route[] = [
  ...sessionRoutes,
  ...screenRoutes,
  ...findRoutes,
  ...elementRoutes,
  ...gestureRoutes,
  ...scrollRoutes,
  ...keyboardRoutes,
  ...alertRoutes,
  ...appRoutes,
  ...deviceRoutes,
  ...notSimulatedRoutes,
];
