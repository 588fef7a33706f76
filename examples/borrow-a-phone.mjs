// Signs in on any phone of the fleet. Set TAPFLEET_URL, TAPFLEET_TOKEN and, if needed, TAPFLEET_CA.
import { createTapfleetClient, screenLines, withPhone } from "tapfleet";

const { TAPFLEET_URL: url, TAPFLEET_TOKEN: token, TAPFLEET_CA: ca } = process.env;
const client = createTapfleetClient({ url, token, ca });

await withPhone(client, { selector: { ios: ">=17" }, name: "example" }, async (phone) => {
  await phone.openApp("dev.tapfleet.signin");
  await phone.tap({ id: "email" });
  await phone.type("ada@example.com");
  await phone.tap({ id: "password" });
  await phone.type("correct-horse");
  await phone.tap("Sign in");
  await phone.waitFor("Signed in as ada@example.com");
  console.log(screenLines(await phone.screen()).join("\n"));
});
client.close();
