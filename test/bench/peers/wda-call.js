import { Agent, request } from "node:http";

const agent = new Agent({ keepAlive: true });
const urls = (process.env.WDA_URLS ?? "").split(",");
let calls = 0;

/** A peer's whole job: one request to a phone, by the cheapest client there is. */
export function pressHome() {
  return new Promise((resolve, reject) => {
    const url = `${urls[calls++ % urls.length]}/wda/homescreen`;
    const options = { method: "POST", agent, headers: { "content-length": 0 } };
    request(url, options, (response) => response.resume().on("end", resolve))
      .on("error", reject)
      .end();
  });
}
