import { createInterface } from "node:readline";
import { connect, decode, encode } from "./wire.js";

const DEADLINE_MS = 2000;
const MAX_HISTORY = 8;
const SYSTEM = "system: ";

async function request(socket, message, replyType) {
  // A dead server, or one that doesn't allow our key, says nothing at all.
  const deadline = performance.now() + DEADLINE_MS;
  await socket.send(encode(message));
  for (;;) {
    socket.receiveTimeout = Math.max(0, Math.ceil(deadline - performance.now()));
    const [frame] = await socket.receive().catch((error) => {
      throw error.code === "EAGAIN" ? new Error(`no reply within ${DEADLINE_MS} ms`) : error;
    });
    const reply = decode(frame);
    // Only one request is out at a time, so even an error without an id is about this one.
    if (reply.type === "error") throw new Error(`${reply.code}: ${reply.message}`);
    if (reply.type === replyType && reply.id === message.id) return reply;
  }
}

async function main(address, keysDir) {
  if (!address) throw new Error("usage: node client.js ADDRESS [KEYS_DIR]");
  const socket = connect(address, keysDir);
  const { model } = await request(socket, { type: "hello" }, "info");
  let history = [];
  let id = 0;
  for await (const text of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    if (text.startsWith(SYSTEM)) {
      history.push({ text: text.slice(SYSTEM.length), speaker: "system", given: true });
    } else {
      const utterance = { text, speaker: "user" };
      const tag = { type: "tag", id: id++, utterance, history, time_left: 1, model };
      const { act, confidence, takes_floor, votes, tags } = await request(socket, tag, "decision");
      const agents = votes.map((vote) => vote.agent);
      console.log(JSON.stringify({ text, act, confidence, takes_floor, votes: agents }));
      history = [...history, utterance].map((turn, i) => ({ ...turn, act: tags[i], guessed: true }));
    }
    history = history.slice(-MAX_HISTORY);
  }
  socket.close();
}

main(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
