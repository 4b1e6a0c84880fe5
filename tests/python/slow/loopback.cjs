// Loaded ahead of a Node server: it listens on a free loopback port, prints its URL and exits when stdin closes.
// LOOPBACK_PORT names the port, for a server that is restarted.

const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  const port = Number(process.env.LOOPBACK_PORT ?? 0);
  return listen.call(this, port, "127.0.0.1", () => process.stdout.write(`http://127.0.0.1:${this.address().port}\n`));
};
console.log = console.error = () => {};
process.stdin.on("end", () => process.exit()).resume();
