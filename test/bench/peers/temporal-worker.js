import { fileURLToPath } from "node:url";
import { NativeConnection, Worker } from "@temporalio/worker";
import { pressHome } from "./wda-call.js";

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS }),
  taskQueue: "phones",
  workflowsPath: fileURLToPath(new URL("temporal-workflow.js", import.meta.url)),
  activities: { pressHome },
  maxConcurrentActivityTaskExecutions: 64,
  maxConcurrentWorkflowTaskPolls: 16,
  maxConcurrentActivityTaskPolls: 16,
});
console.log("polling");
await worker.run();
