// Loaded ahead of a Node server: it listens on a free loopback port, prints its URL and exits when stdin closes.

const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => process.stdout.write(`http://127.0.0.1:${this.address().port}\n`));
};
console.log = console.error = () => {};
process.stdin.on("end", () => process.exit()).resume();
