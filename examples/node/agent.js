import { connect, decode, encode } from "./wire.js";

const NAME = "wh-words";
const HEARTBEAT_MS = 500;
const WH_WORD = /^\s*(who|what|when|where|why|how|which)\b/i;

function vote({ text }) {
  return WH_WORD.test(text) ? { open_question: 0.9, statement: 0.1 } : { statement: 1 };
}

function fail(error) {
  console.error(error.message);
  process.exit(1);
}

async function main(address, keysDir) {
  if (!address) throw new Error("usage: node agent.js ADDRESS [KEYS_DIR]");
  const socket = connect(address, keysDir);
  // A socket allows only one waiting send, so drop messages once a long outage fills its queue.
  socket.sendTimeout = 0;
  const send = (message) =>
    socket.send(encode(message)).catch((error) => error.code === "EAGAIN" || fail(error));

  const join = () => send({ type: "join", name: NAME });
  const heartbeat = setInterval(join, HEARTBEAT_MS);
  const leave = () => {
    if (socket.closed) return;
    clearInterval(heartbeat);
    send({ type: "leave" });
    // Closing ends the loop below. process.exit() could cut off the leave before it is sent.
    socket.close();
  };
  process.on("SIGINT", leave).on("SIGTERM", leave);
  await join();

  for await (const [frame] of socket) {
    if (socket.closed) break;
    const message = decode(frame);
    if (message.type === "ask") {
      await send({ type: "vote", id: message.id, probabilities: vote(message.utterance) });
    } else if (message.type === "error") {
      if (message.id == null) throw new Error(`refused: ${message.message}`);
      console.error(`vote ${message.id} was rejected: ${message.message}`);
    }
  }
}

main(...process.argv.slice(2)).catch(fail);
