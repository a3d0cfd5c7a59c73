// The server draws every view. These modules keep it live, and carry the hands' work back.
import "./approvals.js";
import "./board.js";
import "./forms.js";
import "./viewport.js";
import { start } from "./live.js";

start();
