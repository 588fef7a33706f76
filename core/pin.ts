import { X509Certificate } from "node:crypto";
import { digestOf } from "./secrets.js";

export function pinOf(certificatePem: string): string {
  return `sha256:${digestOf(new X509Certificate(certificatePem).raw)}`;
}
