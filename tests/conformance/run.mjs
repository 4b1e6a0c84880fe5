// Runs every client scenario of the official suite's requirement sets. Each must pass at least one check.
// They run one at a time, and then each set runs with the suite's own `--requirements`, which starts them all at once.
//
// usage: node run.mjs NODE_MODULES CLIENT [SCENARIO_PART]

import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const REVISIONS = ["2025-03-26", "2025-11-25", "2026-07-28"];
// That revision has no requirement set, but it has two ways to sign in that later ones dropped.
const OLD_SIGN_IN = ["auth/2025-03-26-oauth-metadata-backcompat", "auth/2025-03-26-oauth-endpoint-fallback"];
const LEFT_OUT = ["client-credentials-jwt", "enterprise-managed-authorization", "wif-jwt-bearer", "dpop", "dpop-nonce"];

const [modules, client, part = ""] = process.argv.slice(2);
const suite = resolve(modules, "@modelcontextprotocol/conformance");
const program = resolve(suite, "dist/index.js");
const yaml = createRequire(program)("yaml");

function scenarios(revision) {
  if (revision === "2025-03-26") return OLD_SIGN_IN;
  const listed = yaml.parse(readFileSync(resolve(suite, `requirements/${revision}.yaml`), "utf8"));
  const unscored = listed.not_scored.filter(({ leg }) => leg === "client").map(({ scenario }) => scenario);
  return [...listed.client, ...unscored].filter((name) => !LEFT_OUT.includes(name.replace("auth/", "")));
}

for (const revision of REVISIONS) {
  const total = { scenarios: 0, checks: 0, failures: 0 };
  for (const scenario of scenarios(revision).filter((name) => name.includes(part))) {
    const options = ["--command", client, "--scenario", scenario, "--spec-version", revision, "--force"];
    const run = spawnSync(process.execPath, [program, "client", ...options], { encoding: "utf8" });
    const checks = Number(/^Passed: (\d+)\//m.exec(run.stderr)?.[1] ?? 0);
    if (run.status === 0 && checks > 0) {
      total.scenarios += 1;
      total.checks += checks;
    } else {
      console.log(`${run.stdout}${run.stderr}\nFAILED ${revision} ${scenario} (${checks} checks passed)`);
      total.failures += 1;
      process.exitCode = 1;
    }
  }
  console.log(`${revision}: ${total.scenarios} scenarios passed with ${total.checks} checks, ${total.failures} failed`);
}

// Here the exit code is the suite's verdict on the scenarios that a revision requires.
for (const revision of part === "" ? REVISIONS.slice(1) : []) {
  const options = ["--command", client, "--requirements", revision];
  const run = spawnSync(process.execPath, [program, "client", ...options], { encoding: "utf8", maxBuffer: 2 ** 26 });
  if (run.status !== 0) {
    console.log(`${run.stdout}${run.stderr}`);
    process.exitCode = 1;
  }
  console.log(`${revision} with --requirements: ${run.status === 0 ? "passed" : "FAILED"}`);
}
