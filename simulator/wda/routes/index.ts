import type { Route } from "../route.js";
import { alertRoutes } from "./alerts.js";
import { appRoutes } from "./apps.js";
import { deviceRoutes } from "./device.js";
import { gestureRoutes } from "./gestures.js";
import { keyboardRoutes } from "./keyboard.js";
import { screenRoutes } from "./screen.js";
import { sessionRoutes } from "./session.js";

export const routes: Route[] = [
  ...sessionRoutes,
  ...screenRoutes,
  ...gestureRoutes,
  ...keyboardRoutes,
  ...alertRoutes,
  ...appRoutes,
  ...deviceRoutes,
];
