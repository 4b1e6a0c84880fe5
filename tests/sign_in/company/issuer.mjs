// `oidc-provider` as the issuer, behind nginx. A person who signs in is always Ada, and allows everything.
//
// usage: node issuer.mjs NODE_MODULES ISSUER RESOURCE
// It prints its own port, and runs until its input closes.

import { createServer } from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [modules, issuer, resource] = process.argv.slice(2);
// Its advice for production would get in the way of the port.
console.info = console.warn = () => {};
const library = createRequire(`${modules}/`).resolve("oidc-provider");
const { default: Provider, errors } = await import(pathToFileURL(library));

const provider = new Provider(issuer, {
  clients: [
    { client_id: "backend", client_secret: "backend-secret", redirect_uris: [], response_types: [], grant_types: [] },
  ],
  scopes: ["openid", "offline_access", "read"],
  findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    revocation: { enabled: true },
    introspection: { enabled: true, allowedPolicy: (_, client) => client.clientId === "backend" },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo(_, asked) {
        if (asked !== resource) throw new errors.InvalidTarget();
        return { scope: "read", audience: resource, accessTokenFormat: "opaque" };
      },
    },
  },
});
provider.proxy = true;

async function allow(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "ada", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(resource, "read");
  const result = { login: { accountId: "ada" }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

// The test learns the tokens here, and can end the access tokens early.
const issued = { access: [], refresh: [] };
provider.on("access_token.saved", (token) => issued.access.push(token.jti));
provider.on("refresh_token.saved", (token) => issued.refresh.push(token.jti));

async function expire(response) {
  for (const token of issued.access) await (await provider.AccessToken.find(token))?.destroy();
  response.end("{}");
}

const serve = provider.callback();
const server = createServer((request, response) => {
  if (request.url.startsWith("/interaction/")) return allow(request, response);
  if (request.url === "/test/issued") return response.end(JSON.stringify(issued));
  if (request.url === "/test/expire") return expire(response);
  return serve(request, response);
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.on("end", () => process.exit()).resume();
