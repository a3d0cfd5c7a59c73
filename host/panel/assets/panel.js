// The server draws every view. These modules keep the page up to date, and send the user's actions
// back.
import "./approvals.js";
import "./board.js";
import "./forms.js";
import "./mentions.js";
import "./review.js";
import "./viewport.js";
import { start } from "./live.js";

start();
