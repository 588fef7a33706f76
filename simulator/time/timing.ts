/**
 * How long a phone takes. It is a model fitted to the few figures that others have published,
 * and no phone was timed for it.
 */
export const timingModel = {
  /** The fixed part of a snapshot, which every find and page source takes. */
  snapshotMs: 80,
  snapshotPerNodeMs: 0.5,
  /** Writing a page source, on top of its snapshot. */
  sourcePerNodeMs: 0.3,
  /** `visible`, `accessible` or `hittable`, for each element, wherever it is computed. */
  costlyAttributeMs: 5,
  /** The attributes given with a find's results, for each element. */
  findResultMs: 2,
  /** One element's attribute, or the active element. */
  attributeMs: 75,
  /** Reading or answering an alert, present or not. An answer adds a click. */
  alertMs: 400,
  /** `/actions`, before its gesture. */
  actionsMs: 430,
  /** An element click, or one of WDA's own gestures, before the gesture. */
  clickMs: 600,
  /** Typing, before the first character. */
  typingMs: 430,
  screenshotMs: 200,
  windowSizeMs: 170,
  /** The active app, the list of active apps, or an app's state. */
  appStateMs: 40,
  launchMs: 1200,
  terminateMs: 350,
  /** A screen or a sheet sliding, or an app coming to the front. */
  transitionMs: 350,
  keyboardMs: 250,
  /** How far a video frame is behind the screen. */
  videoDelayMs: 100,
  statusMs: 5,
  /** Settings, the lock state and other calls that WDA answers from memory. */
  simpleMs: 10,
  /** Creating a session, without the launch of its app. */
  sessionMs: 100,
};

export type Timing = typeof timingModel;
