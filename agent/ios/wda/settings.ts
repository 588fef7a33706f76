// With no bundleId the session follows the app in front, and ending it stops nothing. An app that
// is never idle, such as one that plays video, would cost WDA's default of 10 s at every touch.
export const capabilities = { alwaysMatch: { waitForIdleTimeout: 1 }, firstMatch: [{}] };

/** WDA silently drops what lies deeper. React Native passes its default, and 62 is the most it takes. */
export const maxDepths = { usual: 50, own: 62 };

export const framesPerSecond = 20;

/** On screen whichever way the phone is turned, and below where a notification's banner lands. */
export const detectionPoint = "160,300";

/** WDA's defaults for what a new session leaves as the last one set it, and we do not use. */
const lastingDefaults = {
  mjpegServerScreenshotQuality: 25,
  mjpegFixOrientation: false,
  respectSystemAlerts: false,
  enforceCustomSnapshots: false,
  includeHittableInPageSource: false,
  includeNativeFrameInPageSource: false,
  includeNativeAccessibilityElementInPageSource: false,
  includeMinMaxValueInPageSource: false,
  includeCustomActionsInPageSource: false,
};

/** Every session that the agent makes gets these. */
export const ownSettings = {
  ...lastingDefaults,
  snapshotMaxDepth: maxDepths.own,
  // The observer judges stillness. WDA's own waits last to their limit while a spinner turns.
  waitForIdleTimeout: 0,
  animationCoolOffTimeout: 0,
  activeAppDetectionPoint: detectionPoint,
  shouldUseCompactResponses: false,
  elementResponseAttributes: "type,label,rect",
  // Twice the frames at a quarter of the pixels, which is less on the cable than WDA's default.
  mjpegServerFramerate: framesPerSecond,
  mjpegScalingFactor: 50,
};

/** What a holder's own WebDriver commands get in the agent's session. */
export const holdersSettings = {
  waitForIdleTimeout: capabilities.alwaysMatch.waitForIdleTimeout,
  animationCoolOffTimeout: 2,
  activeAppDetectionPoint: "64,64",
  shouldUseCompactResponses: true,
  elementResponseAttributes: "type,label",
  mjpegServerFramerate: 10,
  mjpegScalingFactor: 100,
};
