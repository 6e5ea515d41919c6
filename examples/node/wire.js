import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as msgpack from "@msgpack/msgpack";
import { Dealer } from "zeromq";

const VERSION = 1;

export function encode(message) {
  return msgpack.encode([VERSION, message]);
}

export function decode(frame) {
  const [version, message] = msgpack.decode(frame);
  if (version !== VERSION) throw new Error(`unknown protocol version ${version}`);
  return message;
}

function readKey(path, name) {
  const match = readFileSync(path, "utf8").match(new RegExp(`^\\s*${name} = "(.{40})"`, "m"));
  if (!match) throw new Error(`no ${name} in ${path}`);
  return match[1];
}

function readKeys(folder) {
  const own = join(folder, "client.key_secret");
  return {
    curvePublicKey: readKey(own, "public-key"),
    curveSecretKey: readKey(own, "secret-key"),
    curveServerKey: readKey(join(folder, "server.key"), "public-key"),
  };
}

export function connect(address, keysDir) {
  if (address.startsWith("tcp://") && !keysDir) throw new Error("a tcp:// address needs KEYS_DIR");
  // Linger long enough to deliver a last message, but don't hang on exit if the server is gone.
  const socket = new Dealer({ linger: 200, ...(keysDir && readKeys(keysDir)) });
  socket.connect(address);
  return socket;
}
