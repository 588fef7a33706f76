export { readArtifact, saveArtifacts, type SavedArtifacts } from "./downloads.js";
export { type FollowOptions, followRun } from "./follow.js";
export { Persistence, type PersistenceOptions } from "./persistence.js";
export {
  type CollectOptions,
  collectResults,
  type RunResults,
  type TaskResult,
} from "./results.js";
export { type Verdict, verdictOf } from "./verdict.js";
