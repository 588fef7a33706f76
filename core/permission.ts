/** What a role comes to. The server checks these, and `GetCaller` lists those of the caller. */
export type Permission =
  | "read"
  | "run"
  | "enroll"
  | "operate"
  | "lifecycle"
  | "administer"
  | "platform";
