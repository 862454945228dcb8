// bethink's plugin for OpenCode. 1.x calls `server` and 2.x `setup`.
import { server } from "./v1.js";
import { setup } from "./v2.js";

export default { id: "bethink", server, setup };
